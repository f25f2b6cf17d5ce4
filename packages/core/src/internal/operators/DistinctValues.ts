import type * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import type * as Cell from "../../Cell.ts"
import * as Column from "../../Column.ts"
import { DISTINCT_SUFFIX } from "../../unstable/Plan.ts"
import type * as Sorted from "../../unstable/Sorted.ts"
import type { Input, Message } from "../batch/data.ts"
import { after } from "../batch/SortedState.ts"
import { type SortedDescriptor, sortedState } from "../sortedStates.ts"
import { type Distinct, type Fold, MILLIS } from "./Fold.ts"
import type { OperatorCall } from "./OperatorCall.ts"

/** The pane of the values that count toward a running total. It is before all real ones. */
export const TOTAL = -1

/** The values behind a fold's distinct counts: one entry for each value in each pane, so that no set is ever rewritten. */
export class DistinctValues {
  /** Empty if the fold counts none. */
  readonly states: ReadonlyArray<SortedDescriptor>
  readonly #aggregates: ReadonlyArray<Distinct>

  constructor(state: string, { distinct }: Fold) {
    const text = Column.String.required
    const position = Column.toSchema({ distinct_pane: MILLIS, distinct_aggregate: text, distinct_value: text })
    const values = Column.toSchema({ distinct_panes: Column.Int64Number })
    this.states =
      distinct.length === 0 ? [] : [sortedState(state + DISTINCT_SUFFIX, { position, values, isList: false })]
    this.#aggregates = distinct
  }

  get isUsed(): boolean {
    return this.states.length > 0
  }

  /** Adds the row's values to a pane. Gives the cells with those that are new to it counted in. */
  *add(call: OperatorCall, pane: number, row: unknown, cells: Cell.Row): Effect.gen.Return<Cell.Row> {
    const state = call.sorted(this.states[0])
    const counted = [...cells]
    const ahead = (inputs: ReadonlyArray<Input>): Array<Cell.Row> => this.#positionsOf(call, pane, inputs)
    for (const { name, at, textOf } of this.#aggregates) {
      const text = textOf(row)
      const isNew = text !== undefined && (yield* state.get([pane, name, text], ahead)) === null
      if (isNew) state.put([pane, name, text], [1])
      counted[at] = Number(cells[at]) + Number(isNew)
    }
    return counted
  }

  /** Gives the cells with the counts over the panes from `from` on and before `to`. It reads all their values. */
  *count(call: OperatorCall, cells: Cell.Row, from: number, to: number): Effect.gen.Return<Cell.Row> {
    const seen = new Map(this.#aggregates.map(({ name }) => [name as Cell.Cell, new Set<Cell.Cell>()]))
    const range = { from: [from], to: [to] }
    yield* call.sorted(this.states[0]).forEach(range, ({ position: [, name, text] }) => seen.get(name)?.add(text))
    const counted = [...cells]
    for (const { name, at } of this.#aggregates) counted[at] = seen.get(name)!.size
    return counted
  }

  /** How many values a pane with these counts has. */
  sizeOf(counts: Cell.Row): number {
    return this.#aggregates.reduce((size, { at }) => size + Number(counts[at]), 0)
  }

  /** Moves one pane's values into another, whose counts are given. Gives that one's new counts. */
  *merge(call: OperatorCall, from: number, into: number, counts: Cell.Row): Effect.gen.Return<Cell.Row> {
    const state = call.sorted(this.states[0])
    const merged = [...counts]
    for (const { position } of yield* state.read({ from: [from], to: [from + 1] })) {
      const target = position.with(0, into)
      state.put(position, null)
      if ((yield* state.get(target)) !== null) continue
      state.put(target, [1])
      this.#change(merged, position, 1)
    }
    return merged
  }

  /** Removes a page of a pane's values, and gives whether that was the last. */
  *remove(call: OperatorCall, pane: number): Effect.gen.Return<boolean> {
    return !this.isUsed || (yield* call.removePage(this.states[0], { from: [pane], to: [pane + 1] }))
  }

  /**
   * For a total over moving panes: counts a page of the values before the pane `to` in or out, and changes `counts` to
   * match. Gives where to go on, unless that was the last page.
   */
  *moveTotal(
    call: OperatorCall,
    counts: Array<Cell.Cell>,
    from: Cell.Row,
    to: number,
    by: 1 | -1,
  ): Effect.gen.Return<Cell.Row | undefined> {
    const state = call.sorted(this.states[0])
    const { pageSize: limit } = call
    const page = yield* state.read({ from: from.length > 1 ? after(from) : from, to: [to], limit })
    for (const { position } of page) {
      const total = position.with(0, TOTAL)
      const found = yield* state.get(total, (inputs, peek) => [
        ...peek({ from: position, limit }).map((entry) => entry.position.with(0, TOTAL)),
        ...this.#positionsOf(call, TOTAL, inputs),
      ])
      const before = Number(found?.[0] ?? 0)
      state.put(total, before + by === 0 ? null : [before + by])
      if (before === 0 || before + by === 0) this.#change(counts, position, by)
      if (by < 0) state.put(position, null)
    }
    return page.length < limit ? undefined : page.at(-1)!.position
  }

  /** Gives `cells` with the distinct counts of `counts`. */
  withCounts(cells: Cell.Row, counts: Cell.Row): Cell.Row {
    if (!this.isUsed) return cells
    const counted = [...cells]
    for (const { at } of this.#aggregates) counted[at] = Number(counts[at])
    return counted
  }

  #change(counts: Array<Cell.Cell>, [, name]: Sorted.Entry["position"], by: number): void {
    const at = this.#aggregates.find((each) => each.name === name)?.at
    if (at !== undefined) counts[at] = Number(counts[at]) + by
  }

  /** Where these inputs' values would be in a pane. A row that cannot be read is left to fail in its own call. */
  #positionsOf({ call }: OperatorCall, pane: number, inputs: ReadonlyArray<Input>): Array<Cell.Row> {
    const positionsOf = ({ streamId, row }: Message): Array<Cell.Row> => {
      const payload = call.bindings.input(streamId).decode(row)
      const positions = this.#aggregates.map(({ name, textOf }) => [pane, name, textOf(payload) ?? null])
      return positions.filter((position) => position[2] !== null)
    }
    return inputs.flatMap((input) =>
      "row" in input
        ? Result.getOrElse(
            Result.try(() => positionsOf(input as Message)),
            () => [],
          )
        : [],
    )
  }
}
