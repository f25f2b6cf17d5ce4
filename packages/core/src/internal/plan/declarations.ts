// Checks and normalises what one computation declares. Nothing here needs the rest of the pipeline.
import { Yson } from "@weir/yson"
import * as Column from "../../Column.ts"
import type * as StateDescriptors from "../../StateDescriptors.ts"
import type { TableSchema } from "../../TableSchema.ts"
import * as Names from "../../unstable/Names.ts"
import type * as Plan from "../../unstable/Plan.ts"
import type * as Computation from "../computationModel.ts"
import { millisOf } from "../durations.ts"
import { at, expected, refuse } from "../failures.ts"
import { VISITOR_ROWS_PER_SCAN } from "./defaults.ts"
import { requireKnown } from "./options.ts"

/** What the code says about a state's table. Whatever it leaves out is unset. */
export interface DeclaredTable {
  readonly path: string | undefined
  readonly cluster: string | undefined
  readonly joinOn: TableSchema | undefined
  readonly ttl: Plan.Table["ttl"]
  readonly computation: string | undefined
}

export interface Declarations {
  /** By name, for each of the computation's states. */
  readonly tables: ReadonlyMap<string, DeclaredTable>
  /** The clock of each timer stream. Unset where the handlers and states imply them. */
  readonly timers: ReadonlyMap<string, Plan.TimerStream["timeType"]> | undefined
  readonly visitors: ReadonlyArray<Plan.Visitor>
  readonly dependsOn: ReadonlyMap<string, ReadonlyArray<string>>
  readonly parameters: Yson.Dictionary
  readonly dynamicParameters: Yson.Dictionary
}

const TABLE_OPTIONS: Record<StateDescriptors.Any["kind"], ReadonlyArray<keyof Computation.JoinedTable>> = {
  external: ["path"],
  internal: [],
  joined: ["path", "cluster", "joinOn", "cache", "cacheMisses"],
  joinedInternal: ["joinOn", "cache", "computation"],
}

const entriesOf = <A>(record: Readonly<Record<string, A | undefined>> | undefined): Array<[string, A]> =>
  Object.entries(record ?? {}).filter((entry): entry is [string, A] => entry[1] !== undefined)

const tableOf = ({ kind }: StateDescriptors.Any, given: string | Computation.JoinedTable = {}): DeclaredTable => {
  const options = typeof given === "string" ? { path: given } : given
  const { path, cluster, joinOn, cache, cacheMisses, computation }: Computation.JoinedTable = options
  const named = entriesOf<unknown>({ ...options }).map(([name]) => name)
  requireKnown("option", named, TABLE_OPTIONS[kind])
  if (path !== undefined && !(typeof path === "string" && /^\/\/./.test(path)))
    expected('a path such as "//shop/carts"', path)
  const rows = millisOf("`cache`", cache ?? 0)
  const ttl =
    (cache ?? cacheMisses) === undefined ? undefined : { rows, misses: millisOf("`cacheMisses`", cacheMisses ?? rows) }
  return { path, cluster, joinOn: joinOn && Column.toSchema(joinOn), ttl, computation }
}

const requireId = (id: string): string =>
  Names.isId(id) ? id : refuse(`the id ${JSON.stringify(id)} must consist of letters, digits, "_" and "-"`)

const timeTypeOf = (clock: Computation.Clock): Plan.TimerStream["timeType"] =>
  clock === "event" ? "event_time" : clock === "wall" ? "current_time" : expected('"event" or "wall"', clock)

const visitorOf = (code: Computation.Any, streamId: string, given: Computation.Visitor): Plan.Visitor => {
  requireKnown("option", Object.keys(given), ["every", "states", "finite", "fullFinalPass"])
  const written = code.states.filter(({ kind }) => kind === "external" || kind === "internal")
  const { every, states = written, finite = true, fullFinalPass = true } = given
  const stateNames = states.map(({ name }) => name)
  requireKnown(
    "state",
    stateNames,
    code.states.map(({ name }) => name),
  )
  if (stateNames.length === 0) refuse("it has no state whose keys it could visit")
  const periodMillis = millisOf("`every`", every) || refuse("`every` must be above 0")
  return { streamId, stateNames, periodMillis, rowsPerScan: VISITOR_ROWS_PER_SCAN, finite, fullFinalPass }
}

/** The inverse of `Parameters.toPlain`. */
const fromPlain = (value: unknown): Yson.Value => {
  if (value === null || typeof value === "string" || typeof value === "boolean") return value
  if (typeof value === "number") return Number.isSafeInteger(value) ? BigInt(value) : value
  if (typeof value === "bigint") {
    if (value < -(2n ** 63n) || value >= 2n ** 64n) return expected("an integer of at most 64 bits", value)
    return value < 2n ** 63n ? value : new Yson.Uint64(value)
  }
  if (Array.isArray(value)) return value.map(fromPlain)
  if (typeof value !== "object" || ![Object.prototype, null].includes(Object.getPrototypeOf(value))) {
    return expected('plain data, as a config would have it, such as "2s" for a duration', value)
  }
  return dictionaryOf(value as Record<string, unknown>)
}

const dictionaryOf = (values: Readonly<Record<string, unknown>> | undefined): Yson.Dictionary =>
  new Map(entriesOf(values).map(([name, value]) => [name, at(JSON.stringify(name), () => fromPlain(value))]))

/** Throws `IllegalArgument`, naming the option. */
export const declarationsOf = (code: Computation.Any): Declarations => {
  const { states, outputs, tables = {}, timers } = code
  const dependsOn = new Map(entriesOf(code.dependsOn))
  at("`tables`", () =>
    requireKnown(
      "state",
      Object.keys(tables),
      states.map(({ name }) => name),
    ),
  )
  at("`dependsOn`", () =>
    requireKnown(
      "output",
      dependsOn.keys(),
      outputs.map(({ id }) => id),
    ),
  )
  const given = new Map(entriesOf(tables))
  return {
    tables: new Map(
      states.map((state) => [
        state.name,
        at(`the table of "${state.name}"`, () => tableOf(state, given.get(state.name))),
      ]),
    ),
    timers:
      timers &&
      at("`timers`", () => new Map(entriesOf(timers).map(([id, clock]) => [requireId(id), timeTypeOf(clock)]))),
    visitors: entriesOf(code.visitors).map(([id, each]) =>
      at(`the visitor "${id}"`, () => visitorOf(code, requireId(id), each)),
    ),
    dependsOn,
    parameters: at("`parameterValues`", () => dictionaryOf(code.parameterValues)),
    dynamicParameters: at("`dynamicParameterValues`", () => dictionaryOf(code.dynamicParameterValues)),
  }
}
