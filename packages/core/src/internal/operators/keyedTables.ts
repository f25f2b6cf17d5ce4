// The operators that keep one row for each key.
import * as Effect from "effect/Effect"
import type * as Cell from "../../Cell.ts"
import * as Column from "../../Column.ts"
import * as LogicalType from "../../LogicalType.ts"
import type * as StateDescriptors from "../../StateDescriptors.ts"
import * as TableSchema from "../../TableSchema.ts"
import { nullableSchema } from "../sortedStates.ts"
import { DistinctValues, TOTAL } from "./DistinctValues.ts"
import { type Fold, orderNeedOf } from "./Fold.ts"
import { type Emit, isRefusedAsLate, type Late, type Operator, takingInOrder } from "./Operator.ts"
import { ceilSecond, cellState, type OperatorCall } from "./OperatorCall.ts"

/** Folds all rows of a key. `emit` gets the cells after each row. */
export const runningAggregate = (state: string, fold: Fold, emit: Emit | undefined): Operator => {
  const totals = cellState(state, nullableSchema(fold.schema))
  const distinct = new DistinctValues(state, fold)
  const onMessage: Operator["onMessage"] = Effect.fnUntracedEager(function* (call, message) {
    const added = fold.add(call.get(totals), message, call.time)
    const cells = distinct.isUsed ? yield* distinct.add(call, TOTAL, message.payload, added) : added
    call.set(totals, cells)
    emit?.(call, cells, call.time)
  })
  return {
    states: [totals, ...distinct.states],
    onMessage,
    needsArrivalOrder: emit
      ? "use only its table, since each total that it emits covers the rows so far"
      : orderNeedOf(fold),
  }
}

export interface Deduplication {
  readonly state: string
  /** `Infinity` for ever. */
  readonly within: number
  readonly isTimed: boolean
  readonly late: Late
  readonly emit: Emit
}

/** Passes a key's first row, and the next one that is at least `within` after the last that has passed. */
export const deduplication = ({ state, within, isTimed, late, emit }: Deduplication): Operator => {
  const passed = cellState(state, Column.toSchema({ event_millis: Column.Int64Number }))
  const onMessage: Operator["onMessage"] = (call, { payload }) => {
    const { time } = call
    // Rows with no id are not known to be the same, and dropping them would lose data.
    if (call.hasNullKey) return emit(call, payload, time)
    const last = call.get(passed)?.[0] as number | undefined
    if (last !== undefined && Math.abs(time - last) < within) return
    if (isTimed && isRefusedAsLate(call, late, time + 1)) return
    call.set(passed, [isTimed ? time : 0])
    if (within < Infinity) call.setCleanupTimer(ceilSecond(time + within))
    emit(call, payload, time)
  }
  const onTimer: Operator["onTimer"] = (call) => {
    if (Number(call.get(passed)?.[0]) + within <= call.trigger) call.set(passed, null)
  }
  const timing = takingInOrder(isTimed, late, "keep the earliest of duplicate rows", "a window with Aggregate.first")
  return { states: [passed], onMessage, ...timing, ...(within < Infinity && { onTimer }) }
}

export interface Upserting {
  readonly state: string
  readonly schema: TableSchema.TableSchema
  /** Gives the cells for a row, or `null` to delete the key. */
  readonly cellsOf: (call: OperatorCall, row: unknown) => Cell.Row | null
  readonly isTimed: boolean
  readonly late: Late
  readonly emit: Emit
}

/** Keeps each key's latest row. */
export const latestRows = ({ state, schema, cellsOf, isTimed, late, emit }: Upserting): Operator => {
  // A row of nulls counts as no row, so a table whose fields may all be empty gets a column that never is.
  const isCounted = schema.columns.every(({ type }) => LogicalType.isNullable(type))
  const version = isCounted ? Column.toSchema({ table_version: Column.Int64Number }).columns : []
  const table = cellState(state, nullableSchema(TableSchema.make([...schema.columns, ...version])))
  const onMessage: Operator["onMessage"] = (call, { payload }) => {
    if (isTimed && isRefusedAsLate(call, late, call.time + 1)) return
    const cells = cellsOf(call, payload)
    call.set(table, cells && isCounted ? [...cells, Number(call.get(table)?.at(-1) ?? 0) + 1] : cells)
    emit(call, payload, call.time)
  }
  return {
    states: [table],
    onMessage,
    ...takingInOrder(isTimed, late, "keep each key's latest row", "`aggregate` with Aggregate.last"),
  }
}

/** Looks each row's key up in a read-only state. `found` is `undefined` for a miss, which a null key always is. */
export const lookup = <Found>(
  table: StateDescriptors.Any,
  read: (call: OperatorCall) => Found | undefined,
  emit: (call: OperatorCall, row: unknown, found: Found | undefined) => void,
): Operator => ({
  states: [table],
  onMessage: (call, { payload }) => emit(call, payload, call.hasNullKey ? undefined : read(call)),
})
