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
import { Call } from "./Call.ts"
import { ChecksCopies } from "./copies.ts"
import { isUsageError } from "./effects.ts"

/** Gives calls one at a time, so that each can depend on the results of those before it. */
export interface Lane {
  /** Gives nothing at the end of the batch, however often it is asked. */
  next(): Call | undefined
  /**
   * Takes the last attempt at a call. If that has failed, it has a `cause` and has left nothing behind. A list that
   * fails under a dead-letter policy comes back as one call for each of its inputs.
   */
  done(call: Call): void
}

/** `Payload` and `UnixTime` throw their refusals, which Effect takes for defects. They are failures all the same. */
const promoteUsageErrors = (cause: Cause.Cause<unknown>): Cause.Cause<unknown> =>
  Cause.fromReasons(
    cause.reasons.map((reason) =>
      Cause.isDieReason(reason) && isUsageError(reason.defect) ? Cause.makeFailReason(reason.defect) : reason,
    ),
  )

const CHECKS_PER_TIMEOUT = 8

/** Checking now and then costs the calls nothing, where a timer for each would cost more than most calls do. */
const failWhenStuck = Effect.fnUntraced(function* (
  timeoutMillis: number,
  current: () => Call | undefined,
): Effect.fn.Return<never, HandlerTimeout> {
  let seen = current()
  for (let checks = 0; checks < CHECKS_PER_TIMEOUT; seen = current()) {
    yield* Effect.sleep(timeoutMillis / CHECKS_PER_TIMEOUT)
    checks = current() === seen ? checks + 1 : 0
  }
  return yield* new HandlerTimeout({
    message: `it did not finish within ${Duration.format(Duration.millis(timeoutMillis))}`,
  })
})

const STATE_KEY = RuntimeContext.key
const OUTPUT_KEY = OutputCollector.key

type RetryStep = (error: unknown) => Effect.Effect<unknown, unknown>

/** What `lane` itself throws is a defect. */
export const runLane = Effect.fnUntraced(function* (lane: Lane): Effect.fn.Return<void, never, unknown> {
  /** Calls that go before the lane's next one, the first of them last. */
  const again: Array<Call> = []
  let current = lane.next()
  if (current === undefined) return
  const { scope } = current
  const { retry, deadLetter } = (scope.triesOnce ? undefined : scope.bindings.computation.failurePolicy) ?? {}
  let retrying: { readonly parents: Call["parents"]; readonly step: RetryStep } | undefined

  const hasCall = (): boolean => (current ??= again.pop() ?? lane.next()) !== undefined
  const start = (): Effect.Effect<unknown, unknown, unknown> =>
    scope.start === undefined ? current!.start() : scope.start(current as never)
  const finish = (): void => {
    const call = current
    if (call === undefined) return
    call.succeed()
    scope.verify?.(call)
    current = undefined
    lane.done(call)
  }

  /** An operator runs at once and seldom waits, so its calls follow each other with no turn of the fiber in between. */
  const startOperator = (): Effect.Effect<unknown, unknown, unknown> => {
    do {
      const work = start()
      if ((work as Partial<Exit.Exit<unknown>>)._tag !== "Success") return work
      finish()
    } while (hasCall())
    return Effect.void
  }

  const loop = Effect.withFiber((fiber) => {
    // Adding to a context is cheap only while it is flat.
    const flatContext = Context.makeUnsafe(fiber.context.mapUnsafe)
    const checksCopies = fiber.getRef(ChecksCopies)
    const startWithServices = (): Effect.Effect<unknown, unknown, unknown> => {
      if (checksCopies) current!.copyChecks = []
      // The fiber is the loop's own, so setting its context is safe, and cheaper than providing services to each call.
      const withState = Context.addUnsafe(flatContext, STATE_KEY, current)
      fiber.setContext(Context.addUnsafe(withState, OUTPUT_KEY, current))
      return start()
    }
    const body = scope.bindings.computation.isOperator ? startOperator : startWithServices
    return Effect.whileLoop({ while: hasCall, body, step: finish })
  })

  // One recovery around the whole loop costs less than one around each call.
  while (true) {
    const watchdog = failWhenStuck(scope.timeoutMillis, () => current)
    const exit = yield* Effect.exit(Effect.raceFirst(loop, watchdog))
    if (Exit.isSuccess(exit)) return
    // With no call under way, either the lane has thrown, or the timeout has won the race against the loop's end.
    if (current === undefined)
      return yield* Cause.hasDies(exit.cause) ? Effect.die(Cause.squash(exit.cause)) : Effect.void

    const failed: Call = current
    const { kind, parents, watermarks } = failed
    const cause = promoteUsageErrors(exit.cause)
    current = undefined
    failed.fail(cause)
    if (retry !== undefined && retrying?.parents !== parents) {
      retrying = { parents, step: yield* Schedule.toStepWithSleep(retry) }
    }
    if (retrying !== undefined && Exit.isSuccess(yield* Effect.exit(retrying.step(Cause.squash(cause))))) {
      again.push(new Call(scope, kind, parents, watermarks))
    } else if (deadLetter && parents.length > 1) {
      // One bad input must not take a whole list into the dead letters.
      for (const parent of parents.toReversed()) again.push(new Call(scope, kind, [parent], watermarks))
    } else lane.done(failed)
  }
})
