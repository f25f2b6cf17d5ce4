// Joins of two streams. Each side keeps its rows in a list by time, and a row reads the range of the other that it matches.
import * as Effect from "effect/Effect"
import type * as Cell from "../../Cell.ts"
import * as Column from "../../Column.ts"
import * as TableSchema from "../../TableSchema.ts"
import type * as Sorted from "../../unstable/Sorted.ts"
import { after } from "../batch/SortedState.ts"
import { type SortedDescriptor, sortedState } from "../sortedStates.ts"
import { MILLIS } from "./Fold.ts"
import type { Grid } from "./grids.ts"
import type { KeyedRows } from "./KeyedRows.ts"
import { type Emit, isRefusedAsLate, type Late, type Operator } from "./Operator.ts"
import { ceilSecond, type OperatorCall } from "./OperatorCall.ts"

interface JoinSide {
  readonly rows: KeyedRows
  readonly streamIds: ReadonlyArray<string>
  /** Whether its rows that match nothing are emitted too. */
  readonly isOuter: boolean
  readonly late: Late
}

export interface Joining {
  /** The names of the two states start with this. */
  readonly state: string
  readonly left: JoinSide
  readonly right: JoinSide
  /** Takes `{ left, right }`. */
  readonly emit: Emit
}

/** Which rows of the other side a row matches, by its time. */
interface Reach {
  readonly partners: (time: number) => Sorted.Range
  /** Once the watermark is here, no partner can come. It never falls as the time rises. */
  readonly expiry: (time: number) => number
  /** Once the watermark is here, a partner may be gone, so the row is late. */
  readonly deadline: (time: number) => number
  /** The event time of a match whose later row has this time. */
  readonly outputTime: (time: number) => number
}

interface Side extends JoinSide {
  readonly state: SortedDescriptor
  readonly pair: (own: unknown, other: unknown) => object
}

const sidesOf = ({ state, left, right }: Joining): [Side, Side] => {
  const stateOf = (suffix: string, { rows }: JoinSide): SortedDescriptor =>
    sortedState(state + suffix, {
      position: Column.toSchema({ event_millis: MILLIS }),
      values: TableSchema.make([...Column.toSchema({ is_matched: Column.Boolean }).columns, ...rows.rest.columns]),
      isList: true,
    })
  return [
    { ...left, state: stateOf("_left", left), pair: (own, other) => ({ left: own, right: other }) },
    { ...right, state: stateOf("_right", right), pair: (own, other) => ({ left: other, right: own }) },
  ]
}

/** Where a row that has many partners goes on. The row itself is in its side's state by then. */
interface Matching {
  readonly side: number
  readonly own: Cell.Row
  /** The last partner that it has been emitted with. */
  readonly partner: Cell.Row
}

type Partners = Pick<Reach, "partners" | "outputTime">

const timeOf = ({ position }: Sorted.Entry): number => position[0] as number

const rowOf = (call: OperatorCall, { rows }: Side, { values }: Sorted.Entry): unknown =>
  rows.join(call.input.key.plain, values, 1)

/** Emits a row of one side with a page of its partners, and keeps it. `time` is the row's place in its side. */
function* match(
  call: OperatorCall,
  sides: ReadonlyArray<Side>,
  side: number,
  row: unknown,
  time: number,
  { partners, outputTime }: Partners,
  emit: Emit,
): Effect.gen.Return<void> {
  const [own, other] = [sides[side], sides[1 - side]]
  const cursor = call.cursor as Matching | undefined
  const others = call.sorted(other.state)
  const { from, to } = partners(time)
  const found = yield* others.read({ from: cursor ? after(cursor.partner) : from, to, limit: call.pageSize })
  for (const entry of found) {
    emit(call, own.pair(row, rowOf(call, other, entry)), outputTime(Math.max(time, timeOf(entry))))
    if (other.isOuter && entry.values[0] !== true) others.put(entry.position, entry.values.with(0, true))
  }
  const position =
    cursor?.own ??
    call.sorted(own.state).append([time], [own.isOuter ? found.length > 0 : null, ...own.rows.restOf(row)])
  if (found.length < call.pageSize) return
  call.resume({ side, own: position, partner: found.at(-1)!.position } satisfies Matching)
}

const isMatching = ({ cursor }: OperatorCall): boolean => cursor !== undefined && "partner" in cursor

function* resumeMatch(
  call: OperatorCall,
  sides: ReadonlyArray<Side>,
  reaches: ReadonlyArray<Partners>,
  emit: Emit,
): Effect.gen.Return<void> {
  const { side, own: position } = call.cursor as Matching
  const entry = { position, values: (yield* call.sorted(sides[side].state).get(position))! }
  yield* match(call, sides, side, rowOf(call, sides[side], entry), timeOf(entry), reaches[side], emit)
}

const boundedJoin = (
  joining: Joining,
  reaches: readonly [Reach, Reach],
  roundTrigger: (time: number) => number,
): Operator => {
  const { emit } = joining
  const sides = sidesOf(joining)

  const onMessage: Operator["onMessage"] = Effect.fnUntracedEager(function* (call, { streamId, payload }) {
    const index = sides[0].streamIds.includes(streamId) ? 0 : 1
    const [own, reach, { time }] = [sides[index], reaches[index], call]
    if (isRefusedAsLate(call, own.late, reach.deadline(time))) return
    if (call.hasNullKey) return own.isOuter ? emit(call, own.pair(payload, null), reach.expiry(time) - 1) : undefined
    yield* match(call, sides, index, payload, time, reach, emit)
    const expiry = reach.expiry(time)
    if (own.isOuter) call.setTimer(roundTrigger(expiry), expiry - 1)
    else call.setCleanupTimer(roundTrigger(expiry), expiry - 1)
  })

  const onTimer: Operator["onTimer"] = Effect.fnUntracedEager(function* (call) {
    if (isMatching(call)) return yield* resumeMatch(call, sides, reaches, emit)
    for (const [index, side] of sides.entries()) {
      const { expiry } = reaches[index]
      const state = call.sorted(side.state)
      // Most timers find one row or none, so the reads start small.
      for (let limit = 1, left = call.pageSize; ; limit = Math.min(8 * limit, left)) {
        const expired = (yield* state.read({ limit })).filter((entry) => expiry(timeOf(entry)) <= call.trigger)
        for (const entry of expired) {
          if (entry.values[0] === false)
            emit(call, side.pair(rowOf(call, side, entry), null), expiry(timeOf(entry)) - 1)
          state.put(entry.position, null)
        }
        if (expired.length < limit) break
        left -= limit
        if (left === 0) return call.resume()
      }
    }
  })

  return { states: sides.map(({ state }) => state), onMessage, onTimer, late: sides.map(({ late }) => late) }
}

/** A left row at the time `t` matches the right rows from `t + from` through `t + to`. */
export const intervalJoin = (from: number, to: number, joining: Joining): Operator => {
  const reach = (least: number, most: number): Reach => ({
    partners: (time) => ({ from: [time + least], to: [time + most + 1] }),
    expiry: (time) => time + Math.max(most, 0) + 1,
    deadline: (time) => time + 1,
    outputTime: (time) => time,
  })
  // Rows that expire within one second share a timer.
  return boundedJoin(joining, [reach(from, to), reach(-to, -from)], ceilSecond)
}

/** Rows match if they are in one window. The windows must not overlap. */
export const windowJoin = (grid: Grid, joining: Joining): Operator => {
  const endOf = (time: number): number => grid.paneOf(time).end
  const reach: Reach = {
    partners: (time) => ({ from: [grid.paneOf(time).start], to: [endOf(time)] }),
    expiry: endOf,
    deadline: endOf,
    outputTime: (time) => endOf(time) - 1,
  }
  return boundedJoin(joining, [reach, reach], (time) => time)
}

const EVERYTHING: Partners = { partners: () => ({}), outputTime: (time) => time }

/**
 * All rows of a key match, and are kept for good. A partner may always still come, so a row of an outer side is emitted
 * alone if it has none up to its own time.
 */
export const unboundedJoin = (isTimed: boolean, joining: Joining): Operator => {
  const sides = sidesOf(joining)
  const isOuter = sides.some((side) => side.isOuter)
  const emit: Emit = isTimed ? joining.emit : (call, row) => joining.emit(call, row, call.time)

  const onMessage: Operator["onMessage"] = Effect.fnUntracedEager(function* (call, { streamId, payload }) {
    const index = sides[0].streamIds.includes(streamId) ? 0 : 1
    const own = sides[index]
    if (isOuter && isRefusedAsLate(call, own.late, call.time + 1)) return
    if (call.hasNullKey) return own.isOuter ? emit(call, own.pair(payload, null), call.time) : undefined
    yield* match(call, sides, index, payload, isTimed ? call.time : 0, EVERYTHING, emit)
    if (own.isOuter) call.setTimer(call.time + 1)
  })

  const onTimer: Operator["onTimer"] = Effect.fnUntracedEager(function* (call) {
    if (isMatching(call)) return yield* resumeMatch(call, sides, [EVERYTHING, EVERYTHING], emit)
    const cursor = call.cursor as Pick<Matching, "side" | "own"> | undefined
    for (let side = cursor?.side ?? 0; side < sides.length; side++) {
      const own = sides[side]
      if (!own.isOuter) continue
      const [first] = yield* call.sorted(sides[1 - side].state).read({ limit: 1 })
      const to = Math.min(call.trigger, first === undefined ? Infinity : timeOf(first))
      const from = side === cursor?.side ? after(cursor.own) : [Math.min(to, call.trigger - call.resolution)]
      const alone = yield* call.sorted(own.state).read({ from, to: [to], limit: call.pageSize })
      for (const entry of alone) emit(call, own.pair(rowOf(call, own, entry), null), timeOf(entry))
      if (alone.length === call.pageSize) return call.resume({ side, own: alone.at(-1)!.position })
    }
  })

  return {
    states: sides.map(({ state }) => state),
    onMessage,
    onTimer,
    onlyResumes: !isOuter,
    late: isOuter ? sides.map(({ late }) => late) : [],
  }
}

/** A left row waits for the watermark, and then matches the latest right row that is not after it. */
export const asOfJoin = (joining: Joining): Operator => {
  const { emit } = joining
  const [waiting, versions] = sidesOf(joining)
  const latestBefore = (call: OperatorCall, time: number): Effect.Effect<Array<Sorted.Entry>> =>
    call.sorted(versions.state).read({ to: [time], reverse: true, limit: 1 })

  const onMessage: Operator["onMessage"] = (call, { streamId, payload }) => {
    const { time } = call
    const own = waiting.streamIds.includes(streamId) ? waiting : versions
    if (isRefusedAsLate(call, own.late, time + 1)) return
    if (call.hasNullKey) return own.isOuter ? emit(call, own.pair(payload, null), time) : undefined
    call.sorted(own.state).append([time], [null, ...own.rows.restOf(payload)])
    call.setTimer(time + 1)
  }

  const onTimer: Operator["onTimer"] = Effect.fnUntracedEager(function* (call) {
    const state = call.sorted(waiting.state)
    const due = yield* state.read({ to: [call.trigger], limit: call.pageSize })
    for (const entry of due) {
      const [version] = yield* latestBefore(call, timeOf(entry) + 1)
      const found = version === undefined ? null : rowOf(call, versions, version)
      if (found !== null || waiting.isOuter) emit(call, waiting.pair(rowOf(call, waiting, entry), found), timeOf(entry))
      state.put(entry.position, null)
    }
    if (due.length === call.pageSize) return call.resume()
    const [current] = yield* latestBefore(call, call.trigger)
    if (current !== undefined && !(yield* call.removePage(versions.state, { to: current.position }))) call.resume()
  })

  return { states: [waiting.state, versions.state], onMessage, onTimer, late: [waiting.late, versions.late] }
}
