// The best rows of each key, or of each key and window, in a list that is sorted by their score.
import * as BigDecimal from "effect/BigDecimal"
import * as Effect from "effect/Effect"
import type * as Cell from "../../Cell.ts"
import * as Column from "../../Column.ts"
import type * as Sorted from "../../unstable/Sorted.ts"
import * as TaggedTypes from "../../unstable/TaggedTypes.ts"
import { after, type SortedState } from "../batch/SortedState.ts"
import { cellOrder } from "../order.ts"
import { sortedState } from "../sortedStates.ts"
import { MILLIS } from "./Fold.ts"
import type { Grid, Span } from "./grids.ts"
import { type KeyedRows, type KeyField, valueAt } from "./KeyedRows.ts"
import { isRefusedAsLate, type Late, type Operator } from "./Operator.ts"
import type { OperatorCall } from "./OperatorCall.ts"

export interface Ranking {
  readonly state: string
  readonly rows: KeyedRows
  readonly by: KeyField
  readonly count: number
  readonly isAscending: boolean
  /** Whether rows that tie with the last of the `count` are kept too. Tied rows then share a rank. */
  readonly keepsTies: boolean
  readonly isTimed: boolean
  /** Without windows, a row is emitted when it enters the top. */
  readonly grid: Grid | undefined
  readonly late: Late
  readonly emit: (call: OperatorCall, row: unknown, rank: number, window: Span | undefined, time: number) => void
}

/** Either rows that have dropped out of this top are left to remove, or tied rows of this rank are left to emit. */
interface Cursor {
  readonly prefix?: Cell.Row
  readonly tiedRank?: number
}

/** Added to an exponent, it makes that positive, and gives all the same width. */
const EXPONENT_BIAS = 5e15

/** A text that sorts as the number does: its sign, its exponent, and its digits, all complemented if it is negative. */
const sortableText = (number: BigDecimal.BigDecimal): string => {
  const { value, scale } = BigDecimal.normalize(number)
  if (value === 0n) return "1"
  const digits = String(value < 0n ? -value : value)
  const size = `${EXPONENT_BIAS + digits.length - scale}${digits}`
  return value > 0n ? `2${size}` : `0${size.replace(/\d/g, (digit) => String(9 - Number(digit)))}~`
}

export const topRows = (ranking: Ranking): Operator => {
  const { rows, by, count, isAscending, keepsTies, isTimed, grid, late, emit } = ranking
  const isDecimal = TaggedTypes.tagOf(by.column.type) === "weir.decimal"
  const scoreColumn = isDecimal ? Column.String : by.column
  const position = Column.toSchema({
    ...(grid && { top_window_end: MILLIS }),
    top_score: scoreColumn,
    event_millis: MILLIS,
  })
  const kept = sortedState(ranking.state, { position, values: rows.rest, isList: true })
  const at = grid === undefined ? 0 : 1
  const orderCells = cellOrder(scoreColumn.type)
  const sign = isAscending ? 1 : -1

  const scoreOf = (row: unknown): Cell.Cell => {
    const cell = by.column.encode(valueAt(row, by.path))
    return isDecimal && cell !== null ? sortableText(BigDecimal.fromStringUnsafe(String(cell))) : cell
  }
  const rowOf = (call: OperatorCall, { values }: Sorted.Entry): unknown => rows.join(call.input.key.plain, values)
  const byScore = (one: Sorted.Entry, other: Sorted.Entry): number =>
    sign * orderCells(one.position[at], other.position[at])
  const byArrival = ({ position: one }: Sorted.Entry, { position: other }: Sorted.Entry): number =>
    Number(one[at + 1]) - Number(other[at + 1]) || Number(one[at + 2]) - Number(other[at + 2])

  /** The best first, and of equal ones the earliest. */
  const ranked = (entries: Array<Sorted.Entry>): Array<Sorted.Entry> =>
    entries.sort((one, other) => byScore(one, other) || byArrival(one, other))
  const readBest = (state: SortedState, prefix: Cell.Row, limit?: number): Effect.Effect<Array<Sorted.Entry>> =>
    state.read({ from: prefix, to: after(prefix), reverse: !isAscending, limit })

  /** A better row may push out any number of tied ones. */
  function* removeWorse(call: OperatorCall, prefix: Cell.Row, last: Sorted.Entry): Effect.gen.Return<void> {
    const least = [...prefix, last.position[at]]
    const worse = isAscending ? { from: after(least), to: after(prefix) } : { from: prefix, to: least }
    if (!(yield* call.removePage(kept, worse))) call.resume({ prefix } satisfies Cursor)
  }

  const onMessage: Operator["onMessage"] = Effect.fnUntracedEager(function* (call, { payload }) {
    const end = grid?.paneOf(call.time).end
    if (end !== undefined && isRefusedAsLate(call, late, end)) return
    const state = call.sorted(kept)
    const prefix = end === undefined ? [] : [end]
    const best = yield* readBest(state, prefix, count)
    const score = scoreOf(payload)
    if (best.length === count && sign * orderCells(score, best[count - 1].position[at]) > 0) return
    if (end !== undefined && best.length === 0) call.setTimer(end)
    const values = rows.restOf(payload)
    const added = { position: state.append([...prefix, score, isTimed ? call.time : 0], values), values }
    const all = ranked([...best, added])
    if (all.length > count && !keepsTies) state.put(all[count].position, null)
    else if (all.length > count) yield* removeWorse(call, prefix, all[count - 1])
    const rank = 1 + (keepsTies ? all.findIndex((each) => byScore(each, added) === 0) : all.indexOf(added))
    if (end === undefined && rank <= count) emit(call, payload, rank, undefined, call.time)
  })

  const onTimer: Operator["onTimer"] = Effect.fnUntracedEager(function* (call) {
    const state = call.sorted(kept)
    const { prefix, tiedRank }: Cursor = call.cursor ?? {}
    if (prefix !== undefined) return yield* removeWorse(call, prefix, (yield* readBest(state, prefix, count)).at(-1)!)
    const window = grid!.paneOf(call.trigger - 1)
    const release = (entry: Sorted.Entry, rank: number): void => {
      emit(call, rowOf(call, entry), rank, window, window.end - 1)
      state.put(entry.position, null)
    }
    const best = ranked(yield* readBest(state, [window.end], count))
    if (best.length === 0) return
    // Only the rows that tie with the last one can be more than `count`.
    const last = best.at(tiedRank === undefined ? -1 : 0)!
    const better = keepsTies ? best.filter((entry) => byScore(entry, last) < 0) : best
    let rank = 0
    better.forEach((entry, index) => {
      if (!keepsTies || index === 0 || byScore(better[index - 1], entry) !== 0) rank = index + 1
      release(entry, rank)
    })
    const score = [window.end, last.position[at]]
    const tied = keepsTies ? yield* state.read({ from: score, to: after(score), limit: call.pageSize }) : []
    rank = tiedRank ?? better.length + 1
    for (const entry of tied) release(entry, rank)
    if (tied.length === call.pageSize) call.resume({ tiedRank: rank } satisfies Cursor)
    // A store may hold worse rows from a run with a larger `count`.
    else yield* state.remove({ from: [window.end], to: after([window.end]) })
  })

  const notOnFlow = grid?.notOnFlow
  const needsArrivalOrder =
    grid === undefined ? "give it a `window` and `ties: true`" : keepsTies ? undefined : "give it `ties: true`"
  return {
    states: [kept],
    onMessage,
    ...((grid || keepsTies) && { onTimer }),
    onlyResumes: grid === undefined,
    late: grid && [late],
    notOnFlow,
    needsArrivalOrder,
  }
}
