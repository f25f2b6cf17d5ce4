// Runs tests on a clock that moves only while every fiber waits, so that they never depend on the machine's speed.
import { it } from "@effect/vitest"
import { Effect, Fiber, Logger, type Scope } from "effect"
import { TestClock } from "effect/testing"

/** The wall clock at the start of each test, in Unix seconds. */
export const NOW = 1_000_000

const MAX_WAKINGS = 20_000

export const start = Effect.fnUntraced(function* <A, E>(effect: Effect.Effect<A, E>) {
  // The clock waits only for fibers that it has woken itself.
  const fiber = yield* Effect.forkChild(Effect.delay(effect, 1), { startImmediately: true })
  yield* TestClock.adjust(1)
  return fiber
})

/** Moves the clock from one sleep to the next, until the fiber ends. */
export const complete = Effect.fnUntraced(function* <A, E>(fiber: Fiber.Fiber<A, E>) {
  const clock = yield* TestClock.testClockWith(Effect.succeed)
  for (let wakings = 0; fiber.pollUnsafe() === undefined; wakings++) {
    const [next] = clock.stateUnsafe().sleeps
    if (wakings > MAX_WAKINGS) return yield* Effect.die("The run does not end")
    yield* next === undefined ? Effect.yieldNow : clock.setTime(next[0])
  }
  return yield* Fiber.join(fiber)
})

export const onTestClock = <A, E>(
  body: (logs: ReadonlyArray<string>) => Effect.Effect<A, E, Scope.Scope>,
): Effect.Effect<A, E> => {
  const logs: Array<string> = []
  const logger = Logger.make(({ logLevel, message }) => logs.push(`${logLevel}: ${message}`))
  return Effect.andThen(TestClock.setTime(NOW * 1000), body(logs)).pipe(
    Effect.scoped,
    Effect.provide([TestClock.layer({ warningDelay: "1 minute" }), Logger.layer([logger])]),
  )
}

export const scenario = (
  name: string,
  body: (logs: ReadonlyArray<string>) => Generator<Effect.Effect<unknown, unknown, Scope.Scope>, void, never>,
): void => it.live(name, () => onTestClock((logs) => Effect.gen(() => body(logs))))
