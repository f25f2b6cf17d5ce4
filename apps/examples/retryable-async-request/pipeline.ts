import {
  Computation,
  type Keyed,
  OutputCollector,
  Parameters,
  Pipeline,
  RuntimeContext,
  StateDescriptors,
  UnixTime,
} from "@weir/core"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { Request, Response, stateKeeper } from "../async-request/pipeline.ts"

const Pending = Schema.Struct({
  request_id: Schema.BigInt,
  key: Schema.NullOr(Schema.BigInt),
  request: Schema.NullOr(Schema.String),
  failed_attempts: Schema.Int,
})

export const RequestState = StateDescriptors.yson("request-state", Pending)

/** Stands for a service that fails two calls in three. */
const succeeds = ({ request_id, failed_attempts }: typeof Pending.Type): boolean =>
  (request_id + BigInt(failed_attempts)) % 3n === 0n

const attempt = Effect.fnUntraced(function* (input: Keyed, pending: typeof Pending.Type, delay: Duration.Duration) {
  const state = yield* RuntimeContext.getState(RequestState, input)
  if (succeeds(pending)) {
    const { request_id, key, request } = pending
    yield* OutputCollector.addMessage(Response, { request_id, key, length: request?.length ?? 0 })
    yield* state.clear
  } else {
    yield* state.set({ ...pending, failed_attempts: pending.failed_attempts + 1 })
    yield* OutputCollector.addTimer({ trigger: UnixTime.add(yield* UnixTime.now, delay) })
  }
})

export const processor = Computation.make("processor", {
  inputs: [Request],
  outputs: [Response],
  states: [RequestState],
  parameters: Schema.Struct({ retry_delay: Parameters.withDefault(Parameters.Duration, "5s") }),

  onMessage: (message, { parameters }) =>
    attempt(message, { ...message.payload, failed_attempts: 0 }, parameters.retry_delay),

  onTimer: Effect.fnUntraced(function* (timer, { parameters }) {
    const state = yield* RuntimeContext.getState(RequestState, timer)
    const pending = yield* state.get
    if (Option.isSome(pending)) yield* attempt(timer, pending.value, parameters.retry_delay)
  }),
})

export default Pipeline.make("retryable-async-request", { computations: [stateKeeper, processor] })
