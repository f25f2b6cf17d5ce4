/**
 * The batch function: the one place where handlers run. The engine, the companion and the test harness all call it. It
 * never touches a store, so with the same batches and watermarks a handler gives the same answer under each of them.
 */
import * as Effect from "effect/Effect"
import type * as Result from "effect/Result"
import type * as Computation from "./Computation.ts"
import type { IllegalArgument } from "./Errors.ts"
import { BatchScope } from "./internal/batch/BatchScope.ts"
import { Bindings } from "./internal/batch/Bindings.ts"
import { type Calls, type Outcomes, runConcurrently, runInOrder } from "./internal/batch/calls.ts"
import type { Input, Request, Response, Setup } from "./internal/batch/data.ts"
import { KeyedInput, MessageInput, TimerInput } from "./internal/batch/inputs.ts"
import { attempt, refuse } from "./internal/failures.ts"
import { decodeSettings } from "./internal/settings.ts"

export type * from "./internal/batch/data.ts"
export { describeCause, explain } from "./internal/batch/explain.ts"
export { joinKey } from "./internal/batch/joinKeys.ts"

/** Handles all messages, then all timers, then all visits. A handler's failure is part of the response. */
export type Process<E, R> = (request: Request) => Effect.Effect<Response<E | Computation.UsageError>, never, R>

type Handler = (input: any, settings: Computation.Settings) => Effect.Effect<unknown, unknown, unknown>

const callsOf = <In extends Input>(
  computation: Computation.Any,
  settings: Computation.Settings,
  batch: BatchScope,
  name: "onMessage" | "onTimer" | "onVisit",
  inputs: ReadonlyArray<In>,
  View: new (input: In, batch: BatchScope) => KeyedInput,
): Calls | undefined => {
  const forAll: Handler | undefined = computation[`${name}s`]
  const handler: Handler | undefined = forAll ?? computation[name]
  if (handler === undefined || inputs.length === 0) return undefined
  const call = (argument: unknown): Effect.Effect<unknown, unknown, unknown> => {
    const result = handler(argument, settings)
    return Effect.isEffect(result)
      ? result
      : refuse(`${batch.bindings.place}: ${name}${forAll ? "s" : ""} must return an Effect`)
  }
  return forAll === undefined
    ? {
        count: inputs.length,
        parentsOf: (index) => [inputs[index]],
        call: (index) => call(new View(inputs[index], batch)),
      }
    : { count: 1, parentsOf: () => inputs, call: () => call(inputs.map((input) => new View(input, batch))) }
}

const process = Effect.fnUntraced(function* (
  computation: Computation.Any,
  settings: Computation.Settings,
  batch: BatchScope,
): Effect.fn.Return<Response<unknown>, never, unknown> {
  const { messages, timers, visits = [], continueAfterFailure } = batch.request
  const { concurrency } = computation
  const outcomes: Outcomes = { groups: [], failures: [] }
  const phases = [
    callsOf(computation, settings, batch, "onMessage", messages, MessageInput),
    callsOf(computation, settings, batch, "onTimer", timers, TimerInput),
    callsOf(computation, settings, batch, "onVisit", visits, KeyedInput),
  ]
  for (const calls of phases) {
    if (calls === undefined || (outcomes.failures.length > 0 && !continueAfterFailure)) continue
    yield* concurrency > 1 && calls.count > 1
      ? runConcurrently(batch, calls, outcomes, concurrency)
      : runInOrder(batch, calls, outcomes)
  }
  return { ...outcomes, changes: batch.changes() }
})

/** Binds a computation to its spec, once, and gives its batch function. */
export const prepare = <E, R>(
  computation: Computation.Computation<E, R>,
  setup: Setup,
): Result.Result<Process<E, R>, IllegalArgument> =>
  attempt(() => {
    const bindings = new Bindings(computation, setup)
    const settings = decodeSettings(bindings.place, computation, setup)
    return (request) =>
      Effect.suspend(() => process(computation, settings, new BatchScope(bindings, request))) as ReturnType<
        Process<E, R>
      >
  })
