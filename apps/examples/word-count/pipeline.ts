import { Column, Computation, FlowStreams, Pipeline, RuntimeContext, StateDescriptors } from "@weir/core"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"

export const Words = FlowStreams.typed("words", { word: Column.String })

export const WordState = StateDescriptors.yson(
  "word-state",
  Schema.Struct({ word: Schema.NullOr(Schema.String), count: Schema.Int }),
  () => ({ word: null, count: 0 }),
)

export const mapper = Computation.make("mapper", {
  inputs: [Words],
  states: [WordState],

  onMessage: Effect.fnUntraced(function* (message) {
    const state = yield* RuntimeContext.getState(WordState, message)
    yield* state.update(({ count }) => ({ word: message.payload.word, count: count + 1 }))
  }),
})

export default Pipeline.make("word-count", { computations: [mapper] })
