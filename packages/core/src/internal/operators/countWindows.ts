// Windows of a number of rows. Rows are numbered for each key, and panes go by those numbers.
import * as Effect from "effect/Effect"
import * as Column from "../../Column.ts"
import { DistinctValues } from "./DistinctValues.ts"
import { foldState, type Windowing } from "./Fold.ts"
import { greatestDivisor } from "./grids.ts"
import { isRefusedAsLate, type Operator, takingInOrder } from "./Operator.ts"

/** After each `every` rows it emits the last `size`, or all so far. Rows that have times are taken in their order. */
export const countWindows = (size: number, every: number, isTimed: boolean, windowing: Windowing): Operator => {
  const { fold, late, emit } = windowing
  const count = Column.Int64Number.required
  const panes = foldState(windowing, { rows_before: count }, { rows_in_pane: count })
  const distinct = new DistinctValues(windowing.state, fold)
  const paneSize = greatestDivisor(size, every)

  const onMessage: Operator["onMessage"] = Effect.fnUntraced(function* (call, message) {
    if (isTimed && isRefusedAsLate(call, late, call.time + 1)) return
    const state = call.sorted(panes)
    const [last] = yield* state.read({ reverse: true, limit: 1 })
    const before = last === undefined ? 0 : Number(last.position[0]) + Number(last.values[0])
    const pane = before - (before % paneSize)
    const end = before + 1
    state.put([pane], [end - pane, ...fold.add(pane === before ? null : last.values.slice(1), message, call.time)])
    yield* distinct.add(call, pane, message.payload)
    if (end % every !== 0) return
    const merged = (yield* state.read({}))
      .map(({ values }) => values.slice(1))
      .reduce((earlier, later) => fold.merge(earlier, later) as Array<never>)
    emit(call, yield* distinct.count(call, merged, 0, end), { start: end - size, end }, call.time, false)
    yield* state.remove({ to: [end + every - size] })
    yield* distinct.remove(call, 0, Math.max(0, end + every - size))
  })

  const timing = takingInOrder(isTimed, late, "count them into windows", "windows of time")
  return { states: [panes, ...distinct.states], onMessage, ...timing }
}
