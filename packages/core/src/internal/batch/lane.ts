// Runs handler calls one after another, with their retries and their timeout.
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Schedule from "effect/Schedule"
import { HandlerTimeout } from "../../Errors.ts"
import { OutputCollector } from "../../OutputCollector.ts"
import { RuntimeContext } from "../../RuntimeContext.ts"
import type { BatchScope } from "./BatchScope.ts"
import type { Failure, Input } from "./data.ts"
import { isUsageError } from "./effects.ts"
import { Invocation } from "./Invocation.ts"

/** The calls of one handler in one batch. */
export interface Calls {
  readonly kind: Failure<unknown>["kind"]
  readonly count: number
  readonly parentsOf: (index: number) => ReadonlyArray<Input>
  readonly call: (index: number) => Effect.Effect<unknown, unknown, unknown>
}

export interface Lane {
  /** The index of the next call, or -1 at the end. */
  readonly next: () => number
  readonly succeeded: (index: number, invocation: Invocation) => void
  readonly failed: (index: number, failure: Failure<unknown>) => void
}

/** `Payload` and `UnixTime` throw their refusals, which Effect takes for defects. They are failures all the same. */
const promoteUsageErrors = (cause: Cause.Cause<unknown>): Cause.Cause<unknown> =>
  Cause.fromReasons(
    cause.reasons.map((reason) =>
      Cause.isDieReason(reason) && isUsageError(reason.defect) ? Cause.makeFailReason(reason.defect) : reason,
    ),
  )

const LOOKS_IN_A_TIMEOUT = 8

/** Looking now and then costs the calls nothing, where a timer for each would cost more than most calls do. */
const watch = Effect.fnUntraced(function* (
  timeoutMillis: number,
  current: () => Invocation | undefined,
): Effect.fn.Return<never, HandlerTimeout> {
  let seen = current()
  for (let looks = 0; looks < LOOKS_IN_A_TIMEOUT; seen = current()) {
    yield* Effect.sleep(timeoutMillis / LOOKS_IN_A_TIMEOUT)
    looks = current() === seen ? looks + 1 : 0
  }
  return yield* new HandlerTimeout({
    message: `it has not ended within ${Duration.format(Duration.millis(timeoutMillis))}`,
  })
})

type RetryStep = (error: unknown) => Effect.Effect<unknown, unknown>

export const runLane = Effect.fnUntraced(function* (
  batch: BatchScope,
  calls: Calls,
  lane: Lane,
): Effect.fn.Return<void, never, unknown> {
  let current: Invocation | undefined
  let index = -1
  let isRetry = false

  const loop = Effect.withFiber((fiber) => {
    // Adding to a context is cheap only while it is flat.
    const flatContext = Context.makeUnsafe(fiber.context.mapUnsafe)
    return Effect.whileLoop({
      while: () => isRetry || (index = lane.next()) >= 0,
      body: () => {
        isRetry = false
        current = new Invocation(batch, calls.parentsOf(index))
        // Cheaper than providing the services around each call. The fiber is the loop's own.
        const withState = Context.addUnsafe(flatContext, RuntimeContext.key, current)
        fiber.setContext(Context.addUnsafe(withState, OutputCollector.key, current))
        return calls.call(index)
      },
      step: () => {
        current!.succeed()
        lane.succeeded(index, current!)
      },
    })
  })

  let retrying: { readonly index: number; readonly step: RetryStep } | undefined
  // One recovery around the whole loop costs less than one around each call.
  while (true) {
    const exit = yield* Effect.exit(
      Effect.raceFirst(
        loop,
        watch(batch.timeoutMillis, () => current),
      ),
    )
    // The timeout can win the race after the last call has succeeded, while the loop's fiber waits for its turn to end.
    if (Exit.isSuccess(exit) || index < 0) return
    current!.fail()
    const cause = promoteUsageErrors(exit.cause)
    if (batch.retry !== undefined) {
      if (retrying?.index !== index) retrying = { index, step: yield* Schedule.toStepWithSleep(batch.retry) }
      isRetry = Exit.isSuccess(yield* Effect.exit(retrying.step(Cause.squash(cause))))
    }
    if (!isRetry) lane.failed(index, { kind: calls.kind, parents: current!.parents, cause })
  }
})
