import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"

/** A test's clock stands still or jumps by years, and neither suits the timeouts of a real connection. */
export const inRealTime = <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  Effect.provideService(effect, Clock.Clock, Clock.Clock.defaultValue())
