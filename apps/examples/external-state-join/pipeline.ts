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

export const Event = FlowStreams.typed("event", { key: Column.Uint64 })
export const Enriched = FlowStreams.typed("enriched", { key: Column.Uint64, name: Column.String })

/** Another program writes this table. */
export const Reference = StateDescriptors.externalReadOnly("/reference", { name: Column.String })

export const lookupJoin = Computation.make("lookup_join", {
  inputs: [Event],
  outputs: [Enriched],
  states: [Reference],

  onMessage: Effect.fnUntraced(function* (message) {
    const reference = yield* RuntimeContext.getState(Reference, message)
    const { name } = yield* reference.getOrDefault
    if (name !== null) yield* OutputCollector.addMessage(Enriched, { key: message.payload.key, name })
  }),
})

export default Pipeline.make("external-state-join", { computations: [lookupJoin] })
