// Sessions: an entry for each, by its start. A key always has a timer at or before the end of its earliest open one.
import * as Effect from "effect/Effect"
import type * as Cell from "../../Cell.ts"
import * as Column from "../../Column.ts"
import type * as Sorted from "../../unstable/Sorted.ts"
import { DistinctValues } from "./DistinctValues.ts"
import { CORRECTIONS_ON_FLOW, foldState, MILLIS, type Windowing } from "./Fold.ts"
import type { Span } from "./grids.ts"
import { isRefusedAsLate, type Operator } from "./Operator.ts"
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
    allowedLateness > 0 ? [end, wasEmitted, isClosed, ...cells] : [end, ...cells]

  function* close(call: OperatorCall, session: Session): Effect.gen.Return<void> {
    const { start, end, cells, wasEmitted } = session
    emit(call, yield* distinct.count(call, cells, start, end), { start, end }, end - 1, wasEmitted)
    if (allowedLateness === 0) return
    call.sorted(sessions).put([start], valuesOf({ ...session, wasEmitted: true, isClosed: true }))
    call.setTimer(end + allowedLateness)
  }

  const onMessage: Operator["onMessage"] = Effect.fnUntraced(function* (call, message) {
    const { time } = call
    const state = call.sorted(sessions)
    // No session is shorter than the gap, so a row touches at most two. The later one comes first here.
    const near = yield* state.read({ to: [time + gap], reverse: true, limit: 2 })
    const touched = near.map(sessionOf).filter(({ end }) => end > time)
    const [later, earliest] = [touched.at(0), touched.at(-1)]
    // Outside a stored session, a row behind the watermark may belong to one that is gone.
    const isInside = earliest !== undefined && earliest.start <= time
    if (!isInside && isRefusedAsLate(call, late, time + allowedLateness + 1)) return
    const gathered = touched.length === 2 ? fold.merge(earliest!.cells, later!.cells) : (later?.cells ?? null)
    const session = {
      start: isInside ? earliest.start : time,
      end: Math.max(time + gap, later?.end ?? 0),
      wasEmitted: touched.some(({ wasEmitted }) => wasEmitted),
      isClosed: false,
      cells: fold.add(gathered, message, time),
    }
    if (later !== undefined && later.start !== session.start) state.put([later.start], null)
    state.put([session.start], valuesOf(session))
    if (fold.distinct.length > 0) yield* distinct.add(call, session.start, message.payload)
    if (allowedLateness > 0 && session.end <= call.watermark) yield* close(call, session)
    else if (
      call.mayRearm && allowedLateness === 0 ? later === undefined : later?.end !== session.end || later.isClosed
    ) {
      // Without a timer that sets the next one, each new end needs its own, and whole seconds keep those few.
      call.setTimer(call.mayRearm ? session.end : ceilSecond(session.end), session.end - 1)
    }
  })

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
