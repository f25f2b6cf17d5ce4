import { Column, Computation, FlowStreams, Joins, Pipeline, RuntimeContext, StateDescriptors } from "@weir/core"
import * as Effect from "effect/Effect"

export const Reference = FlowStreams.typed("reference", { key: Column.Uint64, name: Column.String })
export const Event = FlowStreams.typed("event", { key: Column.Uint64 })
export const Enriched = FlowStreams.typed("enriched", { key: Column.Uint64, name: Column.String })

// One table, as its writer and its readers see it.
const columns = { normalized_name: Column.String }
export const ReferenceState = StateDescriptors.external("/reference_state", columns)
export const JoinedReference = StateDescriptors.externalReadOnly("/reference_state", columns)

export const referenceLoader = Computation.make("reference_loader", {
  inputs: [Reference],
  states: [ReferenceState],

  onMessage: Effect.fnUntraced(function* (message) {
    const state = yield* RuntimeContext.getState(ReferenceState, message)
    yield* state.set({ normalized_name: message.payload.name?.trim().toLowerCase() ?? null })
  }),
})

export const enricher = Joins.lookup("enricher", {
  input: Event,
  output: Enriched,
  table: JoinedReference,
  enrich: ({ key }, { normalized_name: name }) => (name === null ? undefined : { key, name }),
})

export default Pipeline.make("static-table-join", { computations: [referenceLoader, enricher] })
