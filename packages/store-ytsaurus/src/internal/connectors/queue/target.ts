// The queue that a sink writes to.
import type { TableSchema } from "@weir/core"
import * as Effect from "effect/Effect"
import type { Place } from "../../places.ts"
import { checkGiven, checkWritable, isRequired } from "../columns.ts"
import type { Fault } from "../faults.ts"
import { type DynamicTable, openDynamic } from "../nodes.ts"

export interface Target {
  readonly queue: Place
  readonly stream: TableSchema.TableSchema
  /** Those of the stream that are written. */
  readonly columns: ReadonlyArray<TableSchema.ColumnSchema>
  readonly requireSyncReplica: boolean | undefined
}

/** The cluster fills these in. */
const OWN_COLUMNS = ["$timestamp", "$cumulative_data_weight"]

export const openTarget: (target: Target) => Effect.Effect<DynamicTable, Fault> = Effect.fnUntraced(function* (target) {
  const queue = yield* openDynamic(target.queue, "queue")
  yield* checkWritable(target.columns, queue)
  yield* checkGiven(target.columns, requiredOf(queue), queue.label)
  return queue
})

export const requiredOf = ({ schema }: DynamicTable): ReadonlyArray<TableSchema.ColumnSchema> =>
  schema.columns.filter((column) => isRequired(column) && !OWN_COLUMNS.includes(column.name))
