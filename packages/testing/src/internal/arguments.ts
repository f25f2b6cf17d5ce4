// Reads what a test passes in. Each function throws `IllegalArgument` for what does not fit the pipeline.
import { fileURLToPath } from "node:url"
import {
  type Cell,
  type FlowStreams,
  IllegalArgument,
  Key,
  Payload,
  type StateDescriptors,
  type TableSchema,
} from "@weir/core"
import { Names, type Plan, RowCodec } from "@weir/core/unstable"
import { Config, type SpecError } from "@weir/spec"
import * as DateTime from "effect/DateTime"
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import * as Result from "effect/Result"

/** The key's columns that are not computed, such as `{ user: "u1" }`. */
export type KeyValues = Readonly<Record<string, unknown>>

/** A loaded config, the text of one, or the URL of its file. */
export type ConfigInput = Config.Config | string | URL

/** What follows the pipeline in a call. The config is left out, or unset, where the code declares the whole pipeline. */
export type WithConfig<Rest extends Array<unknown>> = [config: ConfigInput | undefined, ...rest: Rest] | Rest

/** For a call whose only other argument is an object of options. */
export const splitArguments = <Options extends object>(
  ...[first, second]: WithConfig<[options?: Options]>
): readonly [ConfigInput | undefined, Options | undefined] =>
  typeof first === "string" || first instanceof URL || (first !== undefined && "document" in first)
    ? [first, second]
    : [undefined, first ?? second]

export const loadConfig = (input: ConfigInput | undefined): Effect.Effect<Config.Config | undefined, SpecError> =>
  typeof input === "string"
    ? Config.parse(input)
    : input instanceof URL
      ? Config.load(fileURLToPath(input))
      : Effect.succeed(input)

export const refuse = (message: string): never => {
  throw new IllegalArgument({ message })
}

export const checked = <A>(run: () => A): Effect.Effect<A, IllegalArgument> =>
  Effect.suspend(() => {
    try {
      return Effect.succeed(run())
    } catch (error) {
      return error instanceof IllegalArgument ? Effect.fail(error) : Effect.die(error)
    }
  })

export const at = <A>(place: string, run: () => A): A => {
  try {
    return run()
  } catch (error) {
    throw error instanceof IllegalArgument ? new IllegalArgument({ message: `${place}: ${error.message}` }) : error
  }
}

export const named = <A>(what: string, name: string, known: ReadonlyMap<string, A>): A =>
  known.get(name) ?? refuse(`There is no ${what} ${JSON.stringify(name)}. ${Names.hint(name, known.keys())}`)

export const encodeRows = <A>(
  stream: FlowStreams.FlowStream<string, A>,
  schema: TableSchema.TableSchema,
  rows: ReadonlyArray<A>,
): Array<Cell.Row> => {
  const { encode } = at(`Stream "${stream.id}"`, () => RowCodec.make<A>(stream.columns, schema))
  return rows.map((row, index) => at(`Stream "${stream.id}", row ${index + 1}`, () => encode(row)))
}

export const decodeRows = <A>(
  stream: FlowStreams.FlowStream<string, A>,
  schema: TableSchema.TableSchema,
  rows: ReadonlyArray<Cell.Row>,
): Array<A> => {
  const { decode } = at(`Stream "${stream.id}"`, () => RowCodec.make<A>(stream.columns, schema))
  return rows.map((row) => decode(row))
}

const timeAsText = (value: unknown): unknown =>
  DateTime.isDateTime(value) ? DateTime.formatIso(value) : value instanceof Date ? value.toISOString() : value

export const keyFrom = (schema: TableSchema.TableSchema, values: KeyValues): Key.Key => {
  const layout = Result.getOrThrow(Key.layout(schema))
  const row = Payload.toRow(Payload.make(layout.plainSchema, Record.map(values, timeAsText)))
  const missing = layout.plainSchema.columns.find(({ name }) => !Object.hasOwn(values, name))
  return missing === undefined ? layout.fromPlain(row) : refuse(`The key column "${missing.name}" is missing.`)
}

export const keyValues = ({ layout, plain }: Key.Key): KeyValues =>
  Payload.fromRow(layout.plainSchema, plain).toRecord()

/** The table behind a descriptor. `computationId` is needed only where several have one name. */
export const tableOf = (
  steps: ReadonlyArray<Plan.Step>,
  { kind, name }: StateDescriptors.Any,
  computationId: string | undefined,
): Plan.Table => {
  if (computationId !== undefined) named("computation", computationId, new Map(steps.map((step) => [step.id, step])))
  const all = steps.filter(({ id }) => id === (computationId ?? id)).flatMap((step) => step.tables)
  const ofKind = all.filter((table) => table.kind === kind)
  const found = ofKind.filter((table) => table.stateName === name)
  if (new Set(found.map((table) => table.path)).size > 1) {
    refuse(
      `Several computations have a state "${name}": ${found.map((table) => table.computationId).join(", ")}. Name one in \`computation\`.`,
    )
  }
  return found[0] ?? named("such state as", name, new Map(ofKind.map((table) => [table.stateName, table])))
}
