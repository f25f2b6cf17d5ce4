// The waits on outside systems that a run has at the moment.
import * as Context from "effect/Context"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { InputError, OutputError, StoreError } from "../Errors.ts"

/** Its message names the system and what holds it up. A run that is stopped during the wait fails with it. */
export type Cause = StoreError | InputError | OutputError

export interface OpenWait {
  readonly cause: Cause
  readonly startedAt: number
}

/** Outside a run there is none, and a wait is only logged. */
export const CurrentWaits = Context.Reference<Map<object, OpenWait> | undefined>("@weir/runtime/CurrentWaits", {
  defaultValue: () => undefined,
})

export const withOwnWaits = <A, E, R>(run: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  Effect.suspend(() => Effect.provideService(run, CurrentWaits, new Map()))

/** How long a run that is stopping may still wait, in the hope of committing its work. */
const GRACE = "5 seconds"

/** Interrupts a run that still waits some time after `stop`. That is as safe as a crash. */
export const givingUpAfter = Effect.fnUntraced(function* <A, E, R>(
  stop: Effect.Effect<unknown>,
  run: (stop: Effect.Effect<void>) => Effect.Effect<A, E, R>,
): Effect.fn.Return<A, E | Cause, R | Scope.Scope> {
  const waits = yield* CurrentWaits
  // `stop` may consume something, such as an item of a queue, so it runs only once.
  const stopping = yield* Deferred.make<void>()
  yield* Effect.forkScoped(Effect.andThen(stop, Deferred.succeed(stopping, undefined)), { startImmediately: true })
  const giveUp = Effect.gen(function* () {
    yield* Deferred.await(stopping)
    yield* Effect.sleep(GRACE)
    while (!waits?.size) yield* Effect.sleep("250 millis")
    const [{ cause }] = waits.values()
    yield* Effect.logWarning("Stopping without waiting any longer. The next run goes on from the last commit.")
    return yield* Effect.fail(cause)
  })
  return yield* Effect.raceFirst(run(Deferred.await(stopping)), giveUp)
})
