/**
 * For authors of stores and connectors: makes a wait on an outside system known. Its cause is logged, shows in the run's
 * status and metrics, and ends the run if that has been asked to stop.
 */
import * as Effect from "effect/Effect"
import { type Cause, CurrentWaits, type OpenWait } from "./internal/waits.ts"

export type { Cause }

/** A shorter wait is not worth a line. */
const QUIET_MILLIS = 2000
/** How often a cause is logged again, and how soon another one may be. */
const REPEAT_MILLIS = 60_000
const CHANGE_MILLIS = 5000

/**
 * Runs `body`, which calls `waiting` every few seconds for as long as it is held up. The wait ends with `body`.
 *
 * @example
 * Waits.track((waiting) => Effect.retry(Effect.tapError(send, waiting), Schedule.spaced("1 second")))
 */
export const track = <A, E, R>(
  body: (waiting: (cause: Cause) => Effect.Effect<void>) => Effect.Effect<A, E, R>,
): Effect.Effect<A, E, R> =>
  Effect.clockWith((clock) => {
    const startedAt = clock.currentTimeMillisUnsafe()
    const owner = {}
    let registry: Map<object, OpenWait> | undefined
    let logged = { at: -Infinity, message: "" }
    const waiting = (cause: Cause): Effect.Effect<void> =>
      Effect.withFiber((fiber) => {
        const now = clock.currentTimeMillisUnsafe()
        if (now - startedAt < QUIET_MILLIS) return Effect.void
        registry = fiber.getRef(CurrentWaits)
        registry?.set(owner, { cause, startedAt })
        if (now - logged.at < (cause.message === logged.message ? REPEAT_MILLIS : CHANGE_MILLIS)) return Effect.void
        logged = { at: now, message: cause.message }
        return Effect.logWarning(`Waiting for ${Math.round((now - startedAt) / 1000)} s now. ${cause.message}`)
      })
    return Effect.ensuring(
      body(waiting),
      Effect.sync(() => registry?.delete(owner)),
    )
  })
