import type * as Effect from "effect/Effect"
import type * as Cell from "../../Cell.ts"
import * as Column from "../../Column.ts"
import { type SortedDescriptor, sortedState } from "../sortedStates.ts"
import { type Distinct, type Fold, MILLIS } from "./Fold.ts"
import type { OperatorCall } from "./OperatorCall.ts"

/** The pane of the values that count toward a running total. It is before all real ones. */
const TOTAL = -1

/** The values behind a fold's distinct counts: one entry for each value in each pane, so that no set is ever rewritten. */
export class DistinctValues {
  /** Empty if the fold counts none. */
  readonly states: ReadonlyArray<SortedDescriptor>
  readonly #aggregates: ReadonlyArray<Distinct>

  constructor(state: string, { distinct }: Fold) {
    const text = Column.String.required
    const position = Column.toSchema({ distinct_pane: MILLIS, distinct_aggregate: text, distinct_value: text })
    const values = Column.toSchema({ distinct_panes: Column.Int64Number })
    this.states = distinct.length === 0 ? [] : [sortedState(`${state}_distinct`, { position, values, isList: false })]
    this.#aggregates = distinct
  }

  *add(call: OperatorCall, pane: number, row: unknown): Effect.gen.Return<void> {
    for (const { name, textOf } of this.#aggregates) {
      const text = textOf(row)
      if (text === undefined) continue
      const state = call.sorted(this.states[0])
      if ((yield* state.get([pane, name, text])) === null) state.put([pane, name, text], [1])
    }
  }

  /** Gives the cells with the counts over the panes from `from` on and before `to`. */
  *count(call: OperatorCall, cells: Cell.Row, from: number, to: number): Effect.gen.Return<Cell.Row> {
    if (this.states.length === 0) return cells
    const seen = new Map(this.#aggregates.map(({ name }) => [name as Cell.Cell, new Set<Cell.Cell>()]))
    const range = { from: [from], to: [to] }
    yield* call.sorted(this.states[0]).forEach(range, ({ position: [, name, text] }) => seen.get(name)?.add(text))
    const counted = [...cells]
    for (const { name, at } of this.#aggregates) counted[at] = seen.get(name)!.size
    return counted
  }

  *remove(call: OperatorCall, from: number, to: number): Effect.gen.Return<void> {
    if (this.states.length > 0) yield* call.sorted(this.states[0]).remove({ from: [from], to: [to] })
  }

  /** For a total that only grows: gives the cells with the row's values counted in. */
  *addToTotal(call: OperatorCall, cells: Cell.Row, row: unknown): Effect.gen.Return<Cell.Row> {
    if (this.states.length === 0) return cells
    const counted = [...cells]
    for (const { name, at, textOf } of this.#aggregates) {
      const text = textOf(row)
      const isNew = text !== undefined && (yield* call.sorted(this.states[0]).get([TOTAL, name, text])) === null
      if (isNew) call.sorted(this.states[0]).put([TOTAL, name, text], [1])
      counted[at] = Number(cells[at]) + Number(isNew)
    }
    return counted
  }

  /** For a total over moving panes: counts those from `from` on and before `to` in or out, and changes `counts` to match. */
  *moveTotal(
    call: OperatorCall,
    counts: Array<Cell.Cell>,
    from: number,
    to: number,
    by: 1 | -1,
  ): Effect.gen.Return<void> {
    if (this.states.length === 0) return
    const state = call.sorted(this.states[0])
    for (const { position } of yield* state.read({ from: [from], to: [to] })) {
      const [, name, text] = position
      const before = Number((yield* state.get([TOTAL, name, text]))?.[0] ?? 0)
      state.put([TOTAL, name, text], before + by === 0 ? null : [before + by])
      const at = this.#aggregates.find((each) => each.name === name)?.at
      if (at !== undefined && (before === 0 || before + by === 0)) counts[at] = Number(counts[at]) + by
      if (by < 0) state.put(position, null)
    }
  }

  /** Gives `cells` with the distinct counts of `counts`. */
  withCounts(cells: Cell.Row, counts: Cell.Row): Cell.Row {
    if (this.states.length === 0) return cells
    const counted = [...cells]
    for (const { at } of this.#aggregates) counted[at] = Number(counts[at])
    return counted
  }
}
