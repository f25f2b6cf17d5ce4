// Sessions: an entry for each, by its start. A key always has a timer at or before the end of its earliest open one.
import * as Effect from "effect/Effect"
import type * as Cell from "../../Cell.ts"
import * as Column from "../../Column.ts"
import type * as Sorted from "../../unstable/Sorted.ts"
import { DistinctValues } from "./DistinctValues.ts"
import { CORRECTIONS_ON_FLOW, foldState, MILLIS, positionOf, prepend, type Windowing } from "./Fold.ts"
import type { Span } from "./grids.ts"
import { type AnyMessage, isRefusedAsLate, type Operator } from "./Operator.ts"
import { ceilSecond, type OperatorCall } from "./OperatorCall.ts"

interface Session extends Span {
  /** Whether a result has been given for it, or for a part of it. */
  readonly wasEmitted: boolean
  /** Whether that result is its present one. It then waits only for late rows. */
  readonly isClosed: boolean
  readonly cells: Cell.Row
}

export const sessionWindows = (gap: number, windowing: Windowing): Operator => {
  const { fold, late, allowedLateness, emit } = windowing
  const flags: Column.Columns = allowedLateness > 0 ? { was_emitted: Column.Boolean, is_closed: Column.Boolean } : {}
  const sessions = foldState(windowing, { window_start: MILLIS }, { window_end: MILLIS, ...flags })
  const distinct = new DistinctValues(windowing.state, fold)

  const sessionOf = ({ position, values }: Sorted.Entry): Session => ({
    start: position[0] as number,
    end: values[0] as number,
    wasEmitted: allowedLateness > 0 && values[1] === true,
    isClosed: allowedLateness > 0 && values[2] === true,
    cells: values.slice(allowedLateness > 0 ? 3 : 1),
  })
  const valuesOf = ({ end, wasEmitted, isClosed, cells }: Session): Cell.Row =>
    allowedLateness > 0 ? [end, wasEmitted, isClosed, ...cells] : prepend(end, cells)

  /** The session at this index, if there is one that ends after `time`. */
  const reaching = (entries: ReadonlyArray<Sorted.Entry>, index: number, time: number): Session | undefined =>
    index < entries.length && (entries[index].values[0] as number) > time ? sessionOf(entries[index]) : undefined

  function* close(call: OperatorCall, session: Session): Effect.gen.Return<void> {
    const { start, end, cells, wasEmitted } = session
    emit(call, yield* distinct.count(call, cells, start, end), { start, end }, end - 1, wasEmitted)
    if (allowedLateness === 0) return
    call.sorted(sessions).put([start], valuesOf({ ...session, wasEmitted: true, isClosed: true }))
    call.setTimer(end + allowedLateness)
  }

  /** Adds the row to the sessions that it touches, of which `later` may be the only one, and gives the result. */
  const add = (call: OperatorCall, message: AnyMessage, later?: Session, earlier?: Session): Session | undefined => {
    const { time } = call
    const start = Math.min(time, (earlier ?? later)?.start ?? Infinity)
    // Outside a stored session, a row behind the watermark may belong to one that is gone.
    if (start !== (earlier ?? later)?.start && isRefusedAsLate(call, late, time + allowedLateness + 1)) return undefined
    const gathered = earlier === undefined ? (later?.cells ?? null) : fold.merge(earlier.cells, later!.cells)
    const end = Math.max(time + gap, later?.end ?? 0)
    const wasEmitted = earlier?.wasEmitted === true || later?.wasEmitted === true
    return { start, end, wasEmitted, isClosed: false, cells: fold.add(gathered, message, time) }
  }

  const onMessage: Operator["onMessage"] = (call, message) => {
    const { time } = call
    const state = call.sorted(sessions)

    // No session is shorter than the gap, so a row touches at most two.
    return state.withRange({ to: positionOf(time + gap), reverse: true, limit: 2 }, (near) => {
      const later = reaching(near, 0, time)
      const session = add(call, message, later, reaching(near, 1, time))
      if (session === undefined) return
      const { start, end } = session
      if (later !== undefined && later.start !== start) state.put(near[0].position, null)
      state.put(later?.start === start ? near[0].position : positionOf(start), valuesOf(session))
      const isOver = allowedLateness > 0 && end <= call.watermark
      const hasNewEnd = later?.end !== end || later.isClosed
      if (!isOver && hasNewEnd && (later === undefined || allowedLateness > 0 || !call.mayRearm)) {
        // Without a timer that sets the next one, each new end needs its own, and whole seconds keep those few.
        call.setTimer(call.mayRearm ? end : ceilSecond(end), end - 1)
      }
      if (!isOver && fold.distinct.length === 0) return
      return Effect.gen(function* () {
        yield* distinct.add(call, start, message.payload)
        if (isOver) yield* close(call, session)
      })
    })
  }

  const onTimer: Operator["onTimer"] = Effect.fnUntraced(function* (call) {
    const { trigger } = call
    const state = call.sorted(sessions)
    for (const entry of yield* state.read({ to: [trigger] })) {
      const session = sessionOf(entry)
      const { start, end, isClosed } = session
      if (end > trigger) return call.mayRearm && allowedLateness === 0 ? call.setTimer(end) : undefined
      if (!isClosed) yield* close(call, session)
      if (end + allowedLateness > trigger) continue
      state.put(entry.position, null)
      yield* distinct.remove(call, start, end)
    }
  })

  const notOnFlow = allowedLateness > 0 ? CORRECTIONS_ON_FLOW : undefined
  return { states: [sessions, ...distinct.states], onMessage, onTimer, late: [late], notOnFlow }
}
