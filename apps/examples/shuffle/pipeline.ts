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
import * as Schema from "effect/Schema"

const key = Column.Uint64Number
const columns = { key_a: key, key_b: key, key_c: key, key_d: key, value: Column.String }

export const Queue = FlowStreams.typed("queue", { data: Column.String.required })
export const Event = FlowStreams.typed("event", columns)
/** The outputs of the passthroughs `shuffle_a` to `shuffle_d`, which are in the config alone. */
export const Shuffled = ["event_a", "event_b", "event_c", "event_d"].map((id) => FlowStreams.typed(id, columns))

export const ShuffleState = StateDescriptors.external("/shuffle-state", { count: Column.Int64Number.withDefault(0) })

const Key = Schema.Natural
const parseEvent = Schema.decodeEffect(
  Schema.fromJsonString(Schema.Struct({ key_a: Key, key_b: Key, key_c: Key, key_d: Key, value: Schema.String })),
)

/** A source function: its input is an entry of `source_streams`. */
export const reader = Computation.make("reader", {
  inputs: [Queue],
  outputs: [Event],

  onMessage: Effect.fnUntraced(function* (message) {
    yield* OutputCollector.addMessage(Event, yield* parseEvent(message.payload.data))
  }),
})

export const reducer = Computation.make("reducer", {
  inputs: Shuffled,
  states: [ShuffleState],

  onMessage: Effect.fnUntraced(function* (message) {
    const state = yield* RuntimeContext.getState(ShuffleState, message)
    yield* state.update(({ count }) => ({ count: count + 1 }))
  }),
})

export default Pipeline.make("shuffle", { computations: [reader, reducer] })
