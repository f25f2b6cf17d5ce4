// Overlapping windows that take no corrections. A key with panes has a timer at the end of its next window.
import * as Effect from "effect/Effect"
import type { Windowing } from "./Fold.ts"
import type { Grid } from "./grids.ts"
import { MovingFold, type Progress } from "./MovingFold.ts"
import { isRefusedAsLate, type Operator } from "./Operator.ts"

export const hoppingWindows = (grid: Grid, windowing: Windowing, clock: Operator["clock"]): Operator => {
  const { late, emit } = windowing
  const { size, hop } = grid
  const moving = new MovingFold(size, windowing, "pane_start")

  const onMessage: Operator["onMessage"] = Effect.fnUntracedEager(function* (call, message) {
    // A wall clock that is set back must not reach into a window that has been emitted.
    const pane = grid.paneOf(clock === "wall" ? Math.max(call.time, moving.emittedUntil(call)) : call.time)
    // A row that only some of its windows took would be missing from the others in silence.
    if (clock === "event" && isRefusedAsLate(call, late, grid.firstEnd(pane))) return
    if (yield* moving.add(call, pane.start, message)) call.setTimer(grid.firstEnd(pane))
  })

  // Flow takes all due timers at once, so one that a timer has set may come after later ones, and find its work done.
  const onTimer: Operator["onTimer"] = Effect.fnUntracedEager(function* (call) {
    for (let progress: Progress = call.cursor ?? {}; ; progress = {}) {
      if (!(yield* moving.expire(call, moving.emittedUntil(call) + hop - size))) return call.resume()
      const until = moving.emittedUntil(call)
      let end = until + hop
      if (until === 0) {
        const first = yield* moving.firstPane(call, 0)
        if (first === Infinity) return
        end = grid.firstEnd(grid.paneOf(first))
      }
      if (end > call.trigger) return call.setTimer(end)
      const cells = yield* moving.advance(call, end, progress)
      if (cells === undefined) return call.resume(progress)
      emit(call, cells, { start: end - size, end }, end - 1, false)
    }
  })

  return {
    states: moving.states,
    onMessage,
    onTimer,
    clock,
    late: clock === "event" ? [late] : [],
    notOnFlow: grid.notOnFlow,
  }
}
