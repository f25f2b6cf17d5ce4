// Sessions: an entry for each, by its start. A key always has a timer at or before the end of its earliest open one.
import * as Effect from "effect/Effect"
import type * as Cell from "../../Cell.ts"
import * as Column from "../../Column.ts"
import type * as Sorted from "../../unstable/Sorted.ts"
import type { SortedState } from "../batch/SortedState.ts"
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
  /** Where its distinct values are: at the time of one of its rows, which stays the same when its start moves. */
  readonly pane: number
  readonly cells: Cell.Row
}

export const sessionWindows = (gap: number, windowing: Windowing): Operator => {
  const { fold, late, allowedLateness, emit } = windowing
  const flags: Column.Columns = allowedLateness > 0 ? { was_emitted: Column.Boolean, is_closed: Column.Boolean } : {}
  const distinct = new DistinctValues(windowing.state, fold)
  const own = { window_end: MILLIS, ...flags, ...(distinct.isUsed && { distinct_pane: MILLIS }) }
  const sessions = foldState(windowing, { window_start: MILLIS }, own)
  const width = Object.keys(own).length

  const sessionOf = ({ position, values }: Sorted.Entry): Session => ({
    start: position[0] as number,
    end: values[0] as number,
    wasEmitted: allowedLateness > 0 && values[1] === true,
    isClosed: allowedLateness > 0 && values[2] === true,
    // A session that began before `distinct` was added to the code has no pane stored, so its start serves.
    pane: distinct.isUsed ? ((values[width - 1] ?? position[0]) as number) : 0,
    cells: values.slice(width),
  })
  const valuesOf = ({ end, wasEmitted, isClosed, pane, cells }: Session): Cell.Row => {
    const rest = distinct.isUsed ? prepend(pane, cells) : cells
    return allowedLateness > 0 ? [end, wasEmitted, isClosed, ...rest] : prepend(end, rest)
  }

  /** The session at this index, if there is one that ends after `time`. */
  const reaching = (entries: ReadonlyArray<Sorted.Entry>, index: number, time: number): Session | undefined =>
    index < entries.length && (entries[index].values[0] as number) > time ? sessionOf(entries[index]) : undefined

  const close = (call: OperatorCall, session: Session): void => {
    const { start, end, cells, wasEmitted } = session
    emit(call, cells, { start, end }, end - 1, wasEmitted)
    if (allowedLateness === 0) return
    call.sorted(sessions).put([start], valuesOf({ ...session, wasEmitted: true, isClosed: true }))
    call.setCleanupTimer(end + allowedLateness)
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
    return {
      start,
      end,
      wasEmitted,
      isClosed: false,
      pane: later?.pane ?? time,
      cells: fold.add(gathered, message, time),
    }
  }

  /** Counts the row's values into its new session. Of two sessions that it has bridged, the smaller one's values move. */
  const countDistinct = Effect.fnUntracedEager(function* (
    call: OperatorCall,
    row: unknown,
    session: Session,
    parts: ReadonlyArray<Session | undefined>,
  ): Effect.fn.Return<Session> {
    const [kept = session, moved] = parts
      .filter((part) => part !== undefined)
      .sort((one, other) => distinct.sizeOf(other.cells) - distinct.sizeOf(one.cells))
    const counts = moved ? yield* distinct.merge(call, moved.pane, kept.pane, kept.cells) : kept.cells
    const cells = yield* distinct.add(call, kept.pane, row, distinct.withCounts(session.cells, counts))
    return { ...session, pane: kept.pane, cells }
  })

  const keep = (call: OperatorCall, state: SortedState, session: Session, later?: Session, at?: Cell.Row): void => {
    const { start, end } = session
    if (later !== undefined && later.start !== start) state.put(at!, null)
    state.put(later?.start === start ? at! : positionOf(start), valuesOf(session))
    if (allowedLateness > 0 && end <= call.watermark) return close(call, session)
    const hasNewEnd = later?.end !== end || later.isClosed
    if (hasNewEnd && (later === undefined || allowedLateness > 0 || !call.mayRearm)) {
      // Without a timer that sets the next one, each new end needs its own, and whole seconds keep those few.
      call.setTimer(call.mayRearm ? end : ceilSecond(end), end - 1)
    }
  }

  const onMessage: Operator["onMessage"] = (call, message) => {
    const { time } = call
    const state = call.sorted(sessions)

    // No session is shorter than the gap, so a row touches at most two.
    return state.withRange({ to: positionOf(time + gap), reverse: true, limit: 2 }, (near) => {
      const later = reaching(near, 0, time)
      const earlier = reaching(near, 1, time)
      const session = add(call, message, later, earlier)
      if (session === undefined) return
      if (!distinct.isUsed) return keep(call, state, session, later, later && near[0].position)
      return Effect.map(countDistinct(call, message.payload, session, [later, earlier]), (counted) =>
        keep(call, state, counted, later, later && near[0].position),
      )
    })
  }

  const onTimer: Operator["onTimer"] = Effect.fnUntracedEager(function* (call) {
    const { trigger } = call
    const state = call.sorted(sessions)
    const cursor = call.cursor as Pick<Session, "pane"> | undefined
    if (cursor && !(yield* distinct.remove(call, cursor.pane))) return call.resume(cursor)
    // Sessions that take late rows stay when they close, and have a timer for each end.
    if (allowedLateness > 0) {
      const [latest] = (yield* state.read({ to: [trigger], reverse: true, limit: 1 })).map(sessionOf)
      if (latest?.end === trigger && !latest.isClosed) close(call, latest)
    }
    while (true) {
      const [entry] = yield* state.read({ to: [trigger], limit: 1 })
      if (entry === undefined) return
      const session = sessionOf(entry)
      const { end, isClosed, pane } = session
      if (end + allowedLateness > trigger)
        return call.mayRearm && allowedLateness === 0 ? call.setTimer(end) : undefined
      if (!isClosed) close(call, session)
      state.put(entry.position, null)
      if (!(yield* distinct.remove(call, pane))) return call.resume({ pane })
    }
  })

  const notOnFlow = allowedLateness > 0 ? CORRECTIONS_ON_FLOW : undefined
  return { states: [sessions, ...distinct.states], onMessage, onTimer, late: [late], notOnFlow }
}
