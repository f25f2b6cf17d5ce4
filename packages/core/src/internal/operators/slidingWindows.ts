// A window that ends at each row's time, in constant time for each row however many it holds.
//
// Time is cut into blocks of the window's size, so a window is the end of one block and the start of the next. The start
// of the present block is a running total. When a block is complete, each of its entries is replaced by the fold of all
// from there to the block's end. A result then takes a single merge, and no aggregate has to be able to subtract.
import * as Effect from "effect/Effect"
import type * as Cell from "../../Cell.ts"
import * as Column from "../../Column.ts"
import * as TableSchema from "../../TableSchema.ts"
import { nullableSchema } from "../sortedStates.ts"
import { DistinctValues } from "./DistinctValues.ts"
import { foldState, MILLIS, type Windowing } from "./Fold.ts"
import { isRefusedAsLate, type Operator } from "./Operator.ts"
import { cellState, type OperatorCall } from "./OperatorCall.ts"

export const slidingWindows = (size: number, windowing: Windowing): Operator => {
  const { fold, late, emit } = windowing
  const times = foldState(windowing, { event_millis: MILLIS }, {})
  const own = Column.toSchema({ emitted_through: MILLIS }).columns
  const total = cellState(
    `${windowing.state}_total`,
    nullableSchema(TableSchema.make([...own, ...fold.schema.columns])),
  )
  const distinct = new DistinctValues(windowing.state, fold)
  const blockOf = (time: number): number => Math.floor(time / size) * size

  /** Removes the rows that no window which ends at `end` or later holds. */
  function* expire(call: OperatorCall, counts: Array<Cell.Cell>, end: number): Effect.gen.Return<void> {
    yield* call.sorted(times).remove({ to: [end - size + 1] })
    if (end - size >= 1) yield* distinct.moveTotal(call, counts, 1, end - size + 1, -1)
  }

  function* completeBlock(call: OperatorCall, end: number): Effect.gen.Return<void> {
    const state = call.sorted(times)
    let rest: Cell.Row | undefined
    for (const { position, values } of yield* state.read({ to: [end], reverse: true })) {
      state.put(position, (rest = rest === undefined ? values : fold.merge(values, rest)))
    }
  }

  const onMessage: Operator["onMessage"] = Effect.fnUntraced(function* (call, message) {
    const { time } = call
    if (isRefusedAsLate(call, late, time + 1)) return
    const state = call.sorted(times)
    const old = yield* state.get([time])
    state.put([time], fold.add(old, message, time))
    yield* distinct.add(call, time, message.payload)
    if (old === null) call.setTimer(time + 1)
  })

  const onTimer: Operator["onTimer"] = Effect.fnUntraced(function* (call) {
    const state = call.sorted(times)
    const stored = call.get(total)
    let through = Number(stored?.[0] ?? 0)
    let running: Cell.Row | undefined = stored?.slice(1)
    const counts = fold.schema.columns.map((_, at) => running?.[at] ?? null)
    const due = yield* state.read({ from: [through + 1], to: [call.trigger] })
    for (const { position, values } of due) {
      const time = position[0] as number
      yield* expire(call, counts, time)
      yield* distinct.moveTotal(call, counts, time, time + 1, 1)
      if (blockOf(time) > through) yield* completeBlock(call, blockOf(time))
      running = running === undefined || blockOf(time) > through ? values : fold.merge(running, values)
      const [earlier] = yield* state.read({ to: [blockOf(time)], limit: 1 })
      const cells = earlier === undefined ? running : fold.merge(earlier.values, running)
      emit(call, distinct.withCounts(cells, counts), { start: time - size, end: time }, time, false)
      through = time
    }
    if (running === undefined) return
    if (through + size <= call.trigger) {
      yield* expire(call, counts, through + size)
      return call.set(total, null)
    }
    if (due.length === 0) return
    call.set(total, [through, ...distinct.withCounts(running, counts)])
    // The timer of a later row would clean up as well.
    if ((yield* state.read({ from: [through + 1], limit: 1 })).length === 0) call.setTimer(through + size)
  })

  return { states: [times, total, ...distinct.states], onMessage, onTimer, late: [late] }
}
