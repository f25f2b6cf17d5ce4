// Adds up each user's payments, and raises an alert when a total passes the limit.
import { Column, Computation, FlowStreams, OutputCollector, Pipeline } from "@weir/core"
import { RuntimeContext, StateDescriptors } from "@weir/core"
import { Effect } from "effect"

const LIMIT = 100n

export const Payment = FlowStreams.typed("payment", { user: Column.String.required, amount: Column.Int64.required })
export const Alert = FlowStreams.typed("alert", { user: Column.String, total: Column.Int64 })

/** One row for each key. pipeline.yson says what the key is, and which table holds the rows. */
export const Spent = StateDescriptors.external("/spent", { total: Column.Int64.withDefault(0n) })

const watch = Computation.make("watch", {
  inputs: [Payment],
  outputs: [Alert],
  states: [Spent],
  onMessage: Effect.fnUntraced(function* (message) {
    const { user, amount } = message.payload
    const state = yield* RuntimeContext.getState(Spent, message)
    const before = (yield* state.getOrDefault).total
    const total = before + amount
    yield* state.set({ total })
    if (before <= LIMIT && total > LIMIT) yield* OutputCollector.addMessage(Alert, { user, total })
  }),
})

export default Pipeline.make("spending", { computations: [watch] })
