import * as Effect from "effect/Effect"
import * as Match from "effect/Match"
import { Computation, OutputCollector, RuntimeContext, StateDescriptors } from "../../src/index.ts"
import { Action, anyStreams, exactly, Hit, Joined, State } from "./support.ts"

exactly<"/state">()(State.name)
const untyped = StateDescriptors.external("/a")
exactly<"/a">()(untyped.name)

declare const lookUp: Effect.Effect<string, "unknown", "Users">
const branching = Computation.make("branching", {
  inputs: [Hit, Action],
  outputs: [Joined],
  onMessage: (message) => (message.streamId === "hit" ? lookUp : OutputCollector.addMessage(Joined, { id: "a" })),
})
exactly<Computation.Computation<"unknown", "Users">>()(anyStreams(branching))

Computation.make("matching", {
  inputs: [Hit, Action],
  outputs: [Joined],
  states: [State],
  onMessage: (message) =>
    Match.value(message).pipe(
      Match.when({ streamId: "hit" }, () => RuntimeContext.getState(State, message)),
      Match.orElse(() => OutputCollector.addMessage(Joined, { id: "a" })),
    ),
})

Computation.make("early-return", {
  inputs: [Hit],
  outputs: [Joined],
  onMessage: ({ payload }) => (payload.text === null ? Effect.void : OutputCollector.addMessage(Joined, { id: "a" })),
})
