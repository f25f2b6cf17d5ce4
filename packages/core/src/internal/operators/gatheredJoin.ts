// Gathers the rows of two streams by window, and hands over both sides when the window closes.
import * as Effect from "effect/Effect"
import * as Column from "../../Column.ts"
import type * as Sorted from "../../unstable/Sorted.ts"
import { after } from "../batch/SortedState.ts"
import { sortedState } from "../sortedStates.ts"
import { MILLIS } from "./Fold.ts"
import type { Span } from "./grids.ts"
import { type Emit, isRefusedAsLate, type Late, type Operator, refuseRow } from "./Operator.ts"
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
  readonly join: (call: OperatorCall, left: Array<unknown>, right: Array<unknown>, window: Span) => Iterable<unknown>
  readonly emit: Emit
}

/** How far the closing of a key's first window has come. */
interface Cursor {
  readonly emitted?: number
  /** Set once only its rows are left to remove. */
  readonly isJoined?: boolean
}

export const gatheredJoin = ({ state: name, sides, windowOf, join, emit }: Gathering): Operator => {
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

  const resultsOf = (call: OperatorCall, entries: ReadonlyArray<Sorted.Entry>, window: Span): Iterable<unknown> => {
    const rowsOf = (at: number, { decode }: Column.Column<unknown>): Array<unknown> =>
      entries.flatMap(({ values }) => (values[at] === null ? [] : [decode(values[at])]))
    return join(call, rowsOf(1, left), rowsOf(2, right), window)
  }

  /** By the step that is running: the results that its next call goes on with. After a restart they are made again. */
  const unfinished = new WeakMap<object, Iterator<unknown>>()

  /** Emits a page of a window's results, after the first `emitted`. Gives whether that was the last. */
  function* emitPage(call: OperatorCall, window: Span, emitted: number): Effect.gen.Return<boolean> {
    const { scope } = call.call
    let results = emitted > 0 ? unfinished.get(scope) : undefined
    unfinished.delete(scope)
    if (results === undefined) {
      const entries = yield* call.sorted(gathered).read({ to: after([window.start]) })
      results = resultsOf(call, entries, window)[Symbol.iterator]()
      for (let skipped = 0; skipped < emitted; skipped++) results.next()
    }
    for (let count = 0; count < call.pageSize; count++) {
      const { done, value } = results.next()
      if (done) return true
      emit(call, value, window.end - 1)
    }
    unfinished.set(scope, results)
    return false
  }

  const onTimer: Operator["onTimer"] = Effect.fnUntracedEager(function* (call) {
    const state = call.sorted(gathered)
    for (let cursor: Cursor = call.cursor ?? {}, count = 1; ; cursor = {}) {
      const [first] = yield* state.read({ limit: 1 })
      if (first === undefined || Number(first.values[0]) > call.trigger) return
      const window = { start: Number(first.position[0]), end: Number(first.values[0]) }
      // A null key matches nothing, so each such row is a group of its own.
      if (call.hasNullKey) {
        for (const row of resultsOf(call, [first], window)) emit(call, row, window.end - 1)
        state.put(first.position, null)
        if (count++ === call.pageSize) return call.resume()
        continue
      }
      const { emitted = 0, isJoined } = cursor
      if (!isJoined && !(yield* emitPage(call, window, emitted)))
        return call.resume({ emitted: emitted + call.pageSize })
      const range = { to: after([window.start]) }
      yield* call.removePage(gathered, range)
      if ((yield* state.read({ ...range, limit: 1 })).length > 0) return call.resume({ isJoined: true })
    }
  })

  return { states: [gathered], onMessage, onTimer, late: sides.map(({ late }) => late) }
}
