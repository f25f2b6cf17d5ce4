/**
 * The batch function: the one place where handlers run. The engine, the companion and the test harness all call it. It
 * never touches a store, so with the same batches and watermarks a handler gives the same answer under each of them.
 */
import type { Yson } from "@weir/yson"
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import type { Failure, Group, Input, Request, Response, Setup } from "./internal/batch/data.ts"
import type * as Computation from "./Computation.ts"
import type { IllegalArgument } from "./Errors.ts"
import { OutputCollector } from "./OutputCollector.ts"
import * as Parameters from "./Parameters.ts"
import { RuntimeContext } from "./RuntimeContext.ts"
import { BatchScope } from "./internal/batch/BatchScope.ts"
import { Bindings } from "./internal/batch/Bindings.ts"
import { isUsageError } from "./internal/batch/effects.ts"
import { MessageInput, TimerInput } from "./internal/batch/inputs.ts"
import { Invocation } from "./internal/batch/Invocation.ts"
import { attempt, refuse } from "./internal/failures.ts"

export type * from "./internal/batch/data.ts"

/** Handles all messages, then all timers. A handler's failure is part of the response. */
export type Process<E, R> = (request: Request) => Effect.Effect<Response<E | Computation.UsageError>, never, R>

const decodeParameters = (place: string, schema: Schema.Decoder<unknown> | undefined, given: Yson.Value): unknown => {
  if (schema === undefined) return undefined
  const decoded = Schema.decodeUnknownResult(schema)(Parameters.toPlain(given))
  return Result.isSuccess(decoded) ? decoded.success : refuse(`${place}: ${decoded.failure.message}`)
}

/** `Payload` and `UnixTime` throw their refusals, which Effect takes for defects. They are failures all the same. */
const promoteUsageErrors = <E>(cause: Cause.Cause<E>): Cause.Cause<E | Computation.UsageError> =>
  Cause.fromReasons<E | Computation.UsageError>(
    cause.reasons.map((reason) =>
      Cause.isDieReason(reason) && isUsageError(reason.defect) ? Cause.makeFailReason(reason.defect) : reason,
    ),
  )

const process = <E, R>(
  { onMessage, onTimer }: Computation.Computation<E, R>,
  settings: Computation.Settings,
  batch: BatchScope,
  fiber: Fiber.Fiber<unknown, unknown>,
): ReturnType<Process<E, R>> => {
  const { messages, timers, continueAfterFailure } = batch.request
  const groups: Array<Group> = []
  const failures: Array<Failure<E | Computation.UsageError>> = []
  const outerContext = fiber.context
  // Adding to a context is cheap only while it is flat.
  const flatContext = Context.makeUnsafe(outerContext.mapUnsafe)
  let current: Invocation
  let next = 0

  const begin = (input: Input): void => {
    current = new Invocation(batch, [input])
    // Cheaper than providing the services around each handler, which would also restore the context each time.
    const withState = Context.addUnsafe(flatContext, RuntimeContext.key, current)
    fiber.setContext(Context.addUnsafe(withState, OutputCollector.key, current))
  }

  const checked = <A>(handler: string, result: A): A =>
    Effect.isEffect(result) ? result : refuse(`${batch.bindings.place}: ${handler} must return an Effect`)

  const loop = Effect.whileLoop({
    while: () => next < messages.length + timers.length,
    body: () => {
      const index = next++
      if (index < messages.length) {
        begin(messages[index])
        return onMessage
          ? checked("onMessage", onMessage(new MessageInput(messages[index], batch), settings))
          : Effect.void
      }
      const timer = timers[index - messages.length]
      begin(timer)
      return onTimer ? checked("onTimer", onTimer(new TimerInput(timer, batch), settings)) : Effect.void
    },
    step: () => {
      current.ended = true
      if (current.messages.length + current.timers.length > 0) groups.push(current)
    },
  }) as Effect.Effect<void, E | Computation.UsageError, R>

  // One recovery around the whole loop costs less than one around each handler.
  const run: Effect.Effect<void, never, R> = Effect.catchCause(loop, (cause) => {
    current.ended = true
    current.undo()
    failures.push({ parents: current.parents, cause: promoteUsageErrors(cause) })
    return continueAfterFailure ? run : Effect.void
  })

  return run.pipe(
    Effect.ensuring(Effect.sync(() => fiber.setContext(outerContext))),
    Effect.map(() => ({ groups, failures, changes: batch.changes() })),
  )
}

/** Binds a computation to its spec, once, and gives its batch function. */
export const prepare = <E, R>(
  computation: Computation.Computation<E, R>,
  setup: Setup,
): Result.Result<Process<E, R>, IllegalArgument> =>
  attempt(() => {
    const bindings = new Bindings(computation, setup)
    const settings = {
      parameters: decodeParameters(`${bindings.place}, parameters`, computation.parameters, setup.parameters),
      dynamicParameters: decodeParameters(
        `${bindings.place}, dynamic parameters`,
        computation.dynamicParameters,
        setup.dynamicParameters,
      ),
    }
    return (request) =>
      Effect.withFiber((fiber) => process(computation, settings, new BatchScope(bindings, request), fiber))
  })
