// Tumbling and calendar windows, and hopping ones that take corrections and so must keep their panes as they are. There
// is an entry for each pane, and a timer at the end of each window that has rows.
import * as Effect from "effect/Effect"
import type * as Cell from "../../Cell.ts"
import type * as Sorted from "../../unstable/Sorted.ts"
import type { SortedState } from "../batch/SortedState.ts"
import { DistinctValues } from "./DistinctValues.ts"
import { CORRECTIONS_ON_FLOW, foldState, MILLIS, prepend, type Windowing } from "./Fold.ts"
import type { Grid, Span } from "./grids.ts"
import { isRefusedAsLate, type Operator } from "./Operator.ts"
import type { OperatorCall } from "./OperatorCall.ts"

const spanOf = ({ position, values }: Sorted.Entry): Span => ({
  start: position[0] as number,
  end: values[0] as number,
})

const cellsOf = ({ values }: Sorted.Entry): Cell.Row => values.slice(1)

export const gridWindows = (grid: Grid, windowing: Windowing, clock: Operator["clock"] = "event"): Operator => {
  const { fold, late, allowedLateness, emit } = windowing
  const panes = foldState(windowing, { window_start: MILLIS }, { window_end: MILLIS })
  const distinct = new DistinctValues(windowing.state, fold)

  /** Gives the window's panes. `emittedFrom` is how many it must have for an earlier result to exist. */
  function* emitWindow(
    call: OperatorCall,
    state: SortedState,
    end: number,
    emittedFrom: number,
  ): Effect.gen.Return<Array<Sorted.Entry>> {
    if (grid.hop < Infinity && (end - grid.size) % grid.hop !== 0) return []
    const found = yield* state.read(
      grid.hop === Infinity ? { to: [end], reverse: true, limit: 1 } : { from: [end - grid.size], to: [end] },
    )
    if (found.length === 0 || (grid.hop === Infinity && spanOf(found[0]).end !== end)) return []
    const start = grid.hop === Infinity ? spanOf(found[0]).start : end - grid.size
    const merged = found.map(cellsOf).reduce((earlier, later) => fold.merge(earlier, later))
    const cells = distinct.isUsed && found.length > 1 ? yield* distinct.count(call, merged, start, end) : merged
    emit(call, cells, { start, end }, end - 1, found.length >= emittedFrom)
    return found
  }

  const onMessage: Operator["onMessage"] = Effect.fnUntracedEager(function* (call, message) {
    const pane = grid.paneOf(call.time)
    let end = grid.firstEnd(pane)
    // A row that only some of its windows took would be missing from the others in silence.
    if (clock === "event" && isRefusedAsLate(call, late, end + allowedLateness)) return
    const state = call.sorted(panes)
    const position = [pane.start]
    const old = yield* state.get(position)
    const added = fold.add(old && old.slice(1), message, call.time)
    const cells = distinct.isUsed ? yield* distinct.add(call, pane.start, message.payload, added) : added
    state.put(position, prepend(old?.[0] ?? pane.end, cells))
    const lastEnd = grid.lastEnd(pane)
    if (allowedLateness > 0) {
      for (; end <= lastEnd && end <= call.watermark; end += grid.hop)
        yield* emitWindow(call, state, end, old === null ? 2 : 1)
      if (old === null) call.setCleanupTimer(lastEnd + allowedLateness)
    }
    if (old === null && end <= lastEnd) call.setTimer(end)
  })

  const onTimer: Operator["onTimer"] = Effect.fnUntracedEager(function* (call) {
    const { trigger } = call
    const state = call.sorted(panes)
    const last = call.cursor ? undefined : (yield* emitWindow(call, state, trigger, Infinity)).at(-1)
    if (last !== undefined && grid.lastEnd(spanOf(last)) > trigger) call.setTimer(trigger + grid.hop)
    while (true) {
      const [first] = yield* state.read({ limit: 1 })
      const pane = first && spanOf(first)
      if (pane === undefined || grid.lastEnd(pane) + allowedLateness > trigger) return
      if (!(yield* distinct.remove(call, pane.start))) return call.resume()
      state.put(first.position, null)
    }
  })

  return {
    states: [panes, ...distinct.states],
    onMessage,
    onTimer,
    clock,
    late: clock === "event" ? [late] : [],
    notOnFlow: allowedLateness > 0 ? CORRECTIONS_ON_FLOW : grid.notOnFlow,
  }
}
