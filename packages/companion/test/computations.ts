// Computations that several tests use.
import { Column, Computation, OutputCollector, RuntimeContext, StateDescriptors } from "@weir/core"
import * as Effect from "effect/Effect"
import { In, Out, type Setting } from "./support.ts"

export const echo = Computation.make("echo", {
  inputs: [In],
  outputs: [Out],
  onMessage: ({ payload }) => OutputCollector.addMessage(Out, { text: payload.text }),
})

export const Count = StateDescriptors.external("/s", { count: Column.Int64Number.withDefault(0) })

/** Counts each user's messages, and forgets the user at the text `clear`. */
export const counter = Computation.make("counter", {
  inputs: [In],
  states: [Count],
  onMessage: Effect.fnUntraced(function* (message) {
    const state = yield* RuntimeContext.getState(Count, message)
    yield* message.payload.text === "clear" ? state.clear : state.update(({ count }) => ({ count: count + 1 }))
  }),
})

export const withTable = (columns = "{name = count; type = int64}"): Setting => ({
  spec: 'external_state_managers = {"/s" = {parameters = {path = "//s"}}}',
  tables: { "/s": `[${columns}]` },
})
