// Counts each key's events in a table, and emits the count of a key that comes again.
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
import { markFirstRecord } from "../firstRecord.ts"

const Event = FlowStreams.typed("event", { key: Column.String.required, time: Column.Uint64Number.required })
const Result = FlowStreams.typed("result", { key: Column.String, value: Column.Uint64Number })
const Seen = StateDescriptors.external("/seen", { count: Column.Uint64Number.withDefault(0) })

const work = Computation.make("work", {
  inputs: [Event],
  outputs: [Result],
  states: [Seen],
  onMessage: Effect.fnUntraced(function* (message) {
    markFirstRecord()
    const state = yield* RuntimeContext.getState(Seen, message)
    const count = (yield* state.getOrDefault).count + 1
    yield* state.set({ count })
    if (count > 1) yield* OutputCollector.addMessage(Result, { key: message.payload.key, value: count })
  }),
})

export default Pipeline.make("totals", { computations: [work] })
