import { InputError, OutputError, StoreError } from "@weir/runtime"
import type { YtError } from "@weir/yt-client"
import * as Data from "effect/Data"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Schedule from "effect/Schedule"
import { toStoreError } from "../failures.ts"

/** What is on the cluster does not fit the spec, or what was read before. */
export class Unfit extends Data.TaggedError("Unfit")<{ readonly message: string }> {}

export type Fault = Unfit | YtError

export const unfit = (message: string): Effect.Effect<never, Unfit> => Effect.fail(new Unfit({ message }))

export const asInput = <A, R>(effect: Effect.Effect<A, Fault, R>): Effect.Effect<A, InputError, R> =>
  Effect.mapError(effect, (cause) => new InputError({ message: cause.message, cause }))

export const asOutput = <A, R>(effect: Effect.Effect<A, Fault, R>): Effect.Effect<A, OutputError, R> =>
  Effect.mapError(effect, (cause) => new OutputError({ message: cause.message, cause }))

/** For a write that rides in the store's commit, and so fails as the commit does. */
export const asRiding = (effect: Effect.Effect<void, Fault>): Effect.Effect<void, StoreError> =>
  Effect.mapError(effect, (cause) =>
    cause._tag === "Unfit" ? new StoreError({ reason: "Invalid", message: cause.message }) : toStoreError(cause),
  )

export const PATIENCE_MILLIS = 60_000

const pauses = Schedule.min([Schedule.exponential("50 millis"), Schedule.spaced("2 seconds")]).pipe(Schedule.jittered)

/** For a call that is safe to repeat. It outlasts the client's own retries, as a tablet that moves can. */
export const patiently = <A>(call: Effect.Effect<A, YtError>, millis = PATIENCE_MILLIS): Effect.Effect<A, YtError> =>
  Effect.retry(call, {
    while: (error) => error.isRetryable || error.reason === "UnknownOutcome",
    schedule: Schedule.upTo(pauses, { duration: Duration.millis(millis) }),
  })
