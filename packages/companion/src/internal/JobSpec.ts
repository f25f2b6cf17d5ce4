// Reads the spec that a worker sends for one computation.
import { Column, type Computation, Key, LogicalType, Parameters, TableSchema } from "@weir/core"
import { Config } from "@weir/spec"
import { Classes, type Model } from "@weir/spec/unstable"
import { Yson } from "@weir/yson"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import { at, refuse } from "./refusal.ts"
import type * as Wire from "./wire/messages.ts"
import { RowLayout } from "./wire/RowLayout.ts"

export interface JobSpec {
  readonly spec: Model.ComputationSpec
  readonly dynamicParameters: Yson.Dictionary
  readonly keys: Key.Layout
  /** Unset for a source, whose keys name its partitions and have no schema. */
  readonly keyRows: RowLayout | undefined
  /** Whether each output must have exactly one parent. */
  readonly needsOneParent: boolean
  readonly timerStreams: ReadonlyArray<string>
  readonly internalStates: ReadonlyArray<string>
}

const PARTITION_KEY = Column.toSchema({ partition: Column.String })

const readMap = (what: string, bytes: Buffer): Yson.Dictionary => {
  const value = bytes.length === 0 ? new Map() : Yson.withoutAttributes(at(what, () => Yson.parseUnsafe(bytes)))
  return Yson.isMap(value) ? value : refuse(`${what} is not a YSON map`)
}

const NEVER_COMPUTED = { type: LogicalType.simple("uint64"), expression: "0u" }

/** The worker computes every key, so each expression is replaced by one that is sure to compile. */
export const computable = (schema: TableSchema.TableSchema): TableSchema.TableSchema =>
  TableSchema.make(schema.columns.map((column) => (column.expression ? { ...column, ...NEVER_COMPUTED } : column)))

/** For keys that come with all their cells. */
export const keyLayout = (schema: TableSchema.TableSchema): Key.Layout =>
  Result.getOrThrow(Key.layout(computable(schema)))

/** Refuses a state that the worker never sends, which would read as absent, and two states with one name. */
const checkStates = (
  code: Computation.Any,
  spec: Model.ComputationSpec,
  internal: ReadonlyArray<string>,
  isSwift: boolean,
): void => {
  for (const { kind, name } of code.states) {
    if (kind === "joinedInternal")
      refuse(`the state "${name}" is one of state_joiners, which Flow sends to no companion`)
    if (isSwift && name in spec.external_state_joiners)
      refuse(`the state "${name}" is joined, and Flow sends a Swift computation no state`)
  }
  const names = [
    ...new Set(internal),
    ...Object.keys(spec.external_state_managers),
    ...Object.keys(spec.external_state_joiners),
  ]
  const repeated = names.find((name, index) => names.indexOf(name) !== index)
  if (repeated !== undefined) refuse(`the state "${repeated}" is declared twice`)
}

/** A worker sends every field. A hand-written spec, as test harnesses send, may leave the streams to the code. */
const withStreams = (written: Yson.Dictionary, code: Computation.Any, isSource: boolean): Yson.Dictionary => {
  const inputs = code.inputs.map(({ id }) => id)
  const hasTimers = (code.onTimer ?? code.onTimers) !== undefined
  return new Map<string, Yson.Value>([
    isSource ? ["source_streams", new Map(inputs.map((id) => [id, new Map()]))] : ["input_stream_ids", inputs],
    ["output_stream_ids", code.outputs.map(({ id }) => id)],
    ["timer_streams", new Map(hasTimers ? [["timer", new Map()]] : [])],
    ...written,
  ])
}

/** Throws `IllegalArgument`. Fields that the companion does not need may hold anything. */
export const readJobSpec = (code: Computation.Any, info: Wire.JobInfo): JobSpec => {
  const written = readMap("the job's spec", info.spec)
  const dynamic = readMap("the job's dynamic spec", info.dynamicSpec)
  const family = Classes.computation(String(written.get("computation_class_name")))?.family
  const sources = Yson.withoutAttributes(written.get("source_streams") ?? null)
  const isSource = family === "swiftSource" || family === "transformSource" || (Yson.isMap(sources) && sources.size > 0)
  const document = new Map([["computations", new Map([[code.id, withStreams(written, code, isSource)]])]])
  const spec = Effect.runSync(Config.parse(Yson.toBinary(document))).value.spec.computations[code.id]

  const keyRows = isSource
    ? undefined
    : at("group_by_schema", () => RowLayout.fromYson(written.get("group_by_schema") ?? []))
  const isSwift = family === "swiftMap" || family === "swiftSource"
  const parameter = (name: string): unknown => Parameters.toPlain(spec.parameters.get(name) ?? null)
  const listed = parameter("internal_states")
  // A Swift computation's worker keeps no state.
  const internalStates = !isSwift && Array.isArray(listed) ? listed.map(String) : []
  checkStates(code, spec, internalStates, isSwift)
  const dynamicParameters = Yson.withoutAttributes(dynamic.get("parameters") ?? null)
  return {
    spec,
    dynamicParameters: Yson.isMap(dynamicParameters) ? dynamicParameters : new Map(),
    keys: keyLayout(keyRows?.schema ?? PARTITION_KEY),
    keyRows,
    needsOneParent:
      isSwift && !(family === "swiftMap" && String(parameter("allow_batching_with_relaxed_guarantees")) === "true"),
    // Only a transform's worker takes timers.
    timerStreams: isSwift || isSource ? [] : Object.keys(spec.timer_streams),
    internalStates,
  }
}
