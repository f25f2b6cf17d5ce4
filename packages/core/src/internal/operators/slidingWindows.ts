// A window that ends at each row's time. The rows of one millisecond are a pane.
import * as Effect from "effect/Effect"
import type { Windowing } from "./Fold.ts"
import { MovingFold, type Progress } from "./MovingFold.ts"
import { isRefusedAsLate, type Operator } from "./Operator.ts"

export const slidingWindows = (size: number, windowing: Windowing): Operator => {
  const { late, emit } = windowing
  const moving = new MovingFold(size, windowing, "event_millis")

  const onMessage: Operator["onMessage"] = Effect.fnUntracedEager(function* (call, message) {
    const { time } = call
    if (!isRefusedAsLate(call, late, time + 1) && (yield* moving.add(call, time, message))) call.setTimer(time + 1)
  })

  const onTimer: Operator["onTimer"] = Effect.fnUntracedEager(function* (call) {
    let progress: Progress = call.cursor ?? {}
    for (let time = yield* moving.firstPane(call, moving.emittedUntil(call)); time < call.trigger;) {
      const cells = yield* moving.advance(call, time + 1, progress)
      if (cells === undefined) return call.resume(progress)
      progress = {}
      emit(call, cells, { start: time - size, end: time }, time, false)
      const next = yield* moving.firstPane(call, time + 1)
      // The timer of a later row would clean up as well.
      if (next === Infinity && time + size > call.trigger) call.setCleanupTimer(time + size)
      time = next
    }
    if (!(yield* moving.expire(call, call.trigger + 1 - size))) call.resume()
  })

  return { states: moving.states, onMessage, onTimer, late: [late] }
}
