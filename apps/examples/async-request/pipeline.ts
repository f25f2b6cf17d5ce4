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
import * as Random from "effect/Random"

const ids = { request_id: Column.Uint64.required, key: Column.Uint64 }

export const Event = FlowStreams.typed("event", { key: Column.Uint64, data: Column.String })
export const Request = FlowStreams.typed("request", { ...ids, request: Column.String })
export const Response = FlowStreams.typed("response", { ...ids, length: Column.Int64Number.withDefault(0) })

export const Totals = StateDescriptors.external("/state", { total_length: Column.Int64Number.withDefault(0) })

/** 63 random bits. */
const nextRequestId = Effect.zipWith(
  Random.nextIntBetween(0, 2 ** 31 - 1),
  Random.nextIntBetween(0, 2 ** 32 - 1),
  (high, low) => (BigInt(high) << 32n) | BigInt(low),
)

/** Sends a request for each event, and adds up the responses as they come back. */
export const stateKeeper = Computation.make("state", {
  inputs: [Event, Response],
  outputs: [Request],
  states: [Totals],

  onMessage: Effect.fnUntraced(function* (message) {
    if (message.streamId === "event") {
      const { key, data } = message.payload
      yield* OutputCollector.addMessage(Request, { request_id: yield* nextRequestId, key, request: data })
    } else {
      const state = yield* RuntimeContext.getState(Totals, message)
      yield* state.update(({ total_length }) => ({ total_length: total_length + message.payload.length }))
    }
  }),
})

export const processor = Computation.make("processor", {
  inputs: [Request],
  outputs: [Response],

  onMessage: ({ payload: { request_id, key, request } }) =>
    OutputCollector.addMessage(Response, { request_id, key, length: request?.length ?? 0 }),
})

export default Pipeline.make("async-request", { computations: [stateKeeper, processor] })
