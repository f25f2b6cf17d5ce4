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

const user = Column.String.required
const count = Column.Int64Number.withDefault(0)

export const Visit = FlowStreams.typed("visit", { user })
export const Milestone = FlowStreams.typed("milestone", { user, count })
export const Counts = StateDescriptors.external("/counts", { count })

const isMilestone = (visits: number): boolean => visits > 1 && (visits & (visits - 1)) === 0

/** Counts each user's visits, and emits the count when it reaches 2, 4, 8 and so on. */
const counter = Computation.make("counter", {
  inputs: [Visit],
  outputs: [Milestone],
  states: [Counts],
  onMessage: Effect.fnUntraced(function* (message) {
    const state = yield* RuntimeContext.getState(Counts, message)
    const count = (yield* state.getOrDefault).count + 1
    yield* state.set({ count })
    if (isMilestone(count)) yield* OutputCollector.addMessage(Milestone, { user: message.payload.user, count })
  }),
})

export default Pipeline.make("counter", { computations: [counter] })
