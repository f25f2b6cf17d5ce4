/**
 * Pipelines as chains of operators over typed rows. `Pipeline.make` turns the streams that it is given as `outputs` into
 * sources and computations.
 *
 * @example
 * const alerts = DataStream.input("payment", Payment, { time: "at", lateness: "1 minute" }).pipe(
 *   DataStream.keyBy("card"),
 *   DataStream.window("velocity", { sliding: "10 minutes" }, { count: Aggregate.count }),
 *   DataStream.filter(({ count }) => count > 5),
 *   DataStream.output("alert"),
 * )
 * export default Pipeline.make("fraud", { outputs: [alerts] })
 */
export {
  mapEffect,
  type MapEffectOptions,
  process,
  type ProcessContext,
  type ProcessOptions,
} from "./internal/dataStream/effectful.ts"
export { from, input, type Input, type InputOptions, output, type Output } from "./internal/dataStream/ends.ts"
export type { Field, FieldValue } from "./internal/dataStream/fields.ts"
export type { Any, DataStream } from "./internal/dataStream/graph.ts"
export { join, joinAsOf, type Joined, type JoinOptions, type JoinType } from "./internal/dataStream/joins.ts"
export {
  branch,
  filter,
  flatMap,
  keyBy,
  map,
  merge,
  select,
  type Selection,
  type Transform,
} from "./internal/dataStream/stateless.ts"
export {
  dedupe,
  type DedupeOptions,
  lookup,
  type LookupOptions,
  toTable,
  type ToTableOptions,
} from "./internal/dataStream/tables.ts"
export {
  aggregate,
  type Periods,
  top,
  type TopOptions,
  window,
  type WindowBounds,
  type WindowSpec,
} from "./internal/dataStream/windows.ts"
