import {
  Column,
  Computation,
  FlowStreams,
  OutputCollector,
  Pipeline,
  RuntimeContext,
  StateDescriptors,
} from "@weir/core"
import * as Effect from "effect/Effect"

const number = Column.Int64Number.required
const count = Column.Int64Number.withDefault(0)

const Visit = FlowStreams.typed("visit", { sequence: number, user: Column.String.required })
const Counted = FlowStreams.typed("counted", { sequence: number, count })
const Counts = StateDescriptors.external("/counts", { count })

/** Answers every visit with its user's count so far. */
const counter = Computation.make("counter", {
  inputs: [Visit],
  outputs: [Counted],
  states: [Counts],
  onMessage: Effect.fnUntraced(function* (message) {
    const state = yield* RuntimeContext.getState(Counts, message)
    const count = (yield* state.getOrDefault).count + 1
    yield* state.set({ count })
    yield* OutputCollector.addMessage(Counted, { sequence: message.payload.sequence, count })
  }),
})

export default Pipeline.make("latency", { computations: [counter] })
