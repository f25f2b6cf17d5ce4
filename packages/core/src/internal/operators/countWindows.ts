// Windows of a number of rows. Rows are numbered for each key, and panes go by those numbers.
import * as Effect from "effect/Effect"
import * as Column from "../../Column.ts"
import type { Windowing } from "./Fold.ts"
import { greatestDivisor } from "./grids.ts"
import { MovingFold, type Progress } from "./MovingFold.ts"
import { isRefusedAsLate, type Operator, takingInOrder } from "./Operator.ts"
import { cellState, type OperatorCall } from "./OperatorCall.ts"

/** A window that is complete. */
interface Closing extends Progress {
  readonly end: number
  isEmitted?: boolean
}

/** After each `every` rows it emits the last `size`, or all so far. Rows that have times are taken in their order. */
export const countWindows = (size: number, every: number, isTimed: boolean, windowing: Windowing): Operator => {
  const { late, emit } = windowing
  const moving = new MovingFold(size, windowing, "rows_before")
  const counter = cellState(`${windowing.state}_count`, Column.toSchema({ rows_so_far: Column.Int64Number }))
  const paneSize = greatestDivisor(size, every)

  function* close(call: OperatorCall, closing: Closing): Effect.gen.Return<void> {
    const { end } = closing
    if (!closing.isEmitted) {
      const cells = yield* moving.advance(call, end, closing)
      if (cells === undefined) return call.resume(closing)
      emit(call, cells, { start: end - size, end }, call.time, false)
      closing.isEmitted = true
    }
    if (!(yield* moving.expire(call, end + every - size))) call.resume(closing)
  }

  const onMessage: Operator["onMessage"] = Effect.fnUntracedEager(function* (call, message) {
    if (isTimed && isRefusedAsLate(call, late, call.time + 1)) return
    const before = Number(call.get(counter)?.[0] ?? 0)
    const end = before + 1
    yield* moving.add(call, before - (before % paneSize), message)
    // Windows that do not overlap leave nothing behind, so their rows can be numbered anew.
    call.set(counter, every === size && end === size ? null : [end])
    if (end % every === 0) yield* close(call, { end })
  })

  const onTimer: Operator["onTimer"] = (call) => Effect.gen(() => close(call, call.cursor as Closing))

  const timing = takingInOrder(isTimed, late, "count them into windows", "windows of time")
  return { states: [...moving.states, counter], onMessage, onTimer, onlyResumes: true, ...timing }
}
