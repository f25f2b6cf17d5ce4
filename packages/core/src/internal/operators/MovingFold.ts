import type * as Effect from "effect/Effect"
import type * as Cell from "../../Cell.ts"
import * as Column from "../../Column.ts"
import type * as StateDescriptors from "../../StateDescriptors.ts"
import * as TableSchema from "../../TableSchema.ts"
import { nullableSchema, type SortedDescriptor } from "../sortedStates.ts"
import { DistinctValues } from "./DistinctValues.ts"
import { type Fold, foldState, MILLIS, type Windowing } from "./Fold.ts"
import type { AnyMessage } from "./Operator.ts"
import { type CellState, cellState, type OperatorCall } from "./OperatorCall.ts"

const TOTAL = Column.toSchema({ emitted_until: MILLIS, has_total: Column.Boolean })

/**
 * The fold over a window that moves forward, in constant time for each pane however many windows share it. A pane's place
 * is a time, or a number of rows.
 *
 * The places are cut into blocks of the window's size, so a window is the end of one block and the start of the next. The
 * start of the present block is a running total. When a block is complete, each of its panes is replaced by the fold of
 * all from there to the block's end. A result then takes a single merge, and no aggregate has to be able to subtract.
 */
export class MovingFold {
  readonly states: ReadonlyArray<StateDescriptors.Any>
  readonly #size: number
  readonly #fold: Fold
  readonly #panes: SortedDescriptor
  /** It has a row while some pane that has been in a window is still stored. Its distinct counts are the window's. */
  readonly #total: CellState
  readonly #distinct: DistinctValues

  /** `place` names the column of a pane's place. */
  constructor(size: number, windowing: Windowing, place: string) {
    const { state, fold } = windowing
    this.#size = size
    this.#fold = fold
    this.#panes = foldState(windowing, { [place]: MILLIS }, {})
    this.#total = cellState(
      `${state}_total`,
      nullableSchema(TableSchema.make([...TOTAL.columns, ...fold.schema.columns])),
    )
    this.#distinct = new DistinctValues(state, fold)
    this.states = [this.#panes, this.#total, ...this.#distinct.states]
  }

  /** The end of the last window, or 0 if nothing is left of it. */
  emittedUntil(call: OperatorCall): number {
    return Number(call.get(this.#total)?.[0] ?? 0)
  }

  /** The place of the first pane from `from` on, or `Infinity`. */
  *firstPane(call: OperatorCall, from: number): Effect.gen.Return<number> {
    const [first] = yield* call.sorted(this.#panes).read({ from: [from], limit: 1 })
    return first === undefined ? Infinity : (first.position[0] as number)
  }

  /** The pane must not have been in a window yet. Gives whether it is new. */
  *add(call: OperatorCall, pane: number, message: AnyMessage): Effect.gen.Return<boolean> {
    const panes = call.sorted(this.#panes)
    const old = yield* panes.get([pane])
    panes.put([pane], this.#fold.add(old, message, call.time))
    if (this.#fold.distinct.length > 0) yield* this.#distinct.add(call, pane, message.payload)
    return old === null
  }

  /** Moves the window on to end before this place, and gives its result. It must have a pane. */
  *advance(call: OperatorCall, end: number): Effect.gen.Return<Cell.Row> {
    const { merge, schema } = this.#fold
    const panes = call.sorted(this.#panes)
    yield* this.expire(call, end - this.#size)
    const stored = call.get(this.#total)
    const until = Number(stored?.[0] ?? 0)
    const counts = stored?.slice(2) ?? schema.columns.map((): Cell.Cell => null)
    const block = Math.floor((end - 1) / this.#size) * this.#size
    let running: Cell.Row | undefined = until > block && stored![1] ? stored!.slice(2) : undefined
    if (until <= block) {
      let rest: Cell.Row | undefined
      for (const { position, values } of yield* panes.read({ to: [block], reverse: true })) {
        panes.put(position, (rest = rest === undefined ? values : merge(values, rest)))
      }
    }
    for (const { values } of yield* panes.read({ from: [Math.max(until, block)], to: [end] })) {
      running = running === undefined ? values : merge(running, values)
    }
    yield* this.#distinct.moveTotal(call, counts, until, end, 1)
    call.set(this.#total, [end, running !== undefined, ...this.#distinct.withCounts(running ?? counts, counts)])
    const [earlier] = yield* panes.read({ to: [block], limit: 1 })
    const cells =
      earlier === undefined ? running! : running === undefined ? earlier.values : merge(earlier.values, running)
    return this.#distinct.withCounts(cells, counts)
  }

  /** Removes the panes before this place, which no later window may have. */
  *expire(call: OperatorCall, before: number): Effect.gen.Return<void> {
    const stored = call.get(this.#total)
    if (stored === null || (yield* this.firstPane(call, 0)) >= before) return
    const counts = stored.slice(2)
    yield* call.sorted(this.#panes).remove({ to: [before] })
    yield* this.#distinct.moveTotal(call, counts, 0, before, -1)
    const isEmpty = (yield* this.firstPane(call, 0)) >= Number(stored[0])
    call.set(this.#total, isEmpty ? null : [stored[0], stored[1], ...counts])
  }
}
