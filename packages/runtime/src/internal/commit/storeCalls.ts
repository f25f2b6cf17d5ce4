// What every use of the store needs: retries while it is out of reach, and a check of what it gives back.
import * as Effect from "effect/Effect"
import * as Schedule from "effect/Schedule"
import * as Schema from "effect/Schema"
import { StoreError } from "../../Errors.ts"
import * as Waits from "../../Waits.ts"

/** Long enough for a cluster to move a tablet or to elect a leader. */
const RETRY_MILLIS = 60_000
/** A call is tried this often however long each try took to fail. */
const MIN_RETRIES = 3

const retrySchedule = Schedule.min([Schedule.exponential("100 millis"), Schedule.spaced("5 seconds")]).pipe(
  Schedule.jittered,
  Schedule.while(({ attempt, elapsed }) => attempt <= MIN_RETRIES || elapsed < RETRY_MILLIS),
)

/** Repeats a call to the store while that is `Unavailable`, for about a minute. */
export const retrying = <A>(call: Effect.Effect<A, StoreError>): Effect.Effect<A, StoreError> =>
  Waits.track((waiting) =>
    call.pipe(
      Effect.tapError((error) => (error.isRetryable ? waiting(error) : Effect.void)),
      Effect.retry({ while: (error) => error.isRetryable, schedule: retrySchedule }),
    ),
  )

export const damaged = (name: string, cause: unknown): StoreError =>
  cause instanceof StoreError
    ? cause
    : new StoreError({
        reason: "Invalid",
        message: `The engine's records in the store are damaged, at ${name}: ${cause instanceof Error ? cause.message : cause}`,
        cause,
      })

/** For code that reads the stored record of this name, and throws at what does not fit. */
export const decoding = <A>(name: string, decode: () => A): Effect.Effect<A, StoreError> =>
  Effect.try({ try: decode, catch: (cause) => damaged(name, cause) })

/** Makes the function that decodes a record's JSON text. That throws a `StoreError` which names the record. */
export const recordDecoder = <A>(schema: Schema.Decoder<A>): ((name: string, text: string) => A) => {
  const decode = Schema.decodeUnknownSync(schema)
  return (name, text) => {
    try {
      return decode(JSON.parse(text))
    } catch (cause) {
      throw damaged(name, cause)
    }
  }
}
