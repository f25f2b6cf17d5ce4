// Gathers the rows of two streams by window, and hands over both sides when the window closes.
import * as Effect from "effect/Effect"
import * as Column from "../../Column.ts"
import * as Sorted from "../../unstable/Sorted.ts"
import { sortedState } from "../sortedStates.ts"
import { MILLIS } from "./Fold.ts"
import type { Span } from "./grids.ts"
import { isRefusedAsLate, type Late, type Operator, refuseRow } from "./Operator.ts"
import type { OperatorCall } from "./OperatorCall.ts"
import { joinPacking } from "./windowRows.ts"

interface Side {
  readonly streamId: string
  readonly columns: Column.Columns
  readonly late: Late
}

export interface Gathering {
  readonly state: string
  readonly sides: readonly [Side, Side]
  /** All windows have one size. */
  readonly windowOf: (row: unknown, time: number) => Span
  readonly emit: (call: OperatorCall, left: Array<unknown>, right: Array<unknown>, window: Span) => void
}

export const gatheredJoin = ({ state: name, sides, windowOf, emit }: Gathering): Operator => {
  const [left, right] = sides.map(({ columns }) => Column.Struct(columns))
  const gathered = sortedState(name, {
    position: Column.toSchema({ window_start: MILLIS }),
    values: Column.toSchema({ window_end: MILLIS, left_row: left, right_row: right }),
    isList: true,
    packing: joinPacking(name, left.required.type, right.required.type),
  })

  const onMessage: Operator["onMessage"] = (call, { streamId, payload }) => {
    const isLeft = streamId === sides[0].streamId
    const { late } = sides[isLeft ? 0 : 1]
    const { start, end } = windowOf(payload, call.time)
    if (call.time < start || call.time >= end) {
      return refuseRow(call, late, "The row's event time is outside the window that `start` gives it.")
    }
    if (isRefusedAsLate(call, late, end)) return
    call
      .sorted(gathered)
      .append([start], isLeft ? [end, left.encode(payload), null] : [end, null, right.encode(payload)])
    call.setTimer(end)
  }

  const onTimer: Operator["onTimer"] = Effect.fnUntraced(function* (call) {
    const state = call.sorted(gathered)
    while (true) {
      const [first] = yield* state.read({ limit: 1 })
      if (first === undefined || Number(first.values[0]) > call.trigger) return
      const window = { start: Number(first.position[0]), end: Number(first.values[0]) }
      const entries = yield* state.read({ to: [window.start, Sorted.AFTER] })
      // A null key matches nothing, so each such row is a group of its own.
      for (const group of call.hasNullKey ? entries.map((entry) => [entry]) : [entries]) {
        const rowsOf = (at: number, { decode }: Column.Column<unknown>): Array<unknown> =>
          group.flatMap(({ values }) => (values[at] === null ? [] : [decode(values[at])]))
        emit(call, rowsOf(1, left), rowsOf(2, right), window)
      }
      for (const { position } of entries) state.put(position, null)
    }
  })

  return { states: [gathered], onMessage, onTimer, late: sides.map(({ late }) => late) }
}
