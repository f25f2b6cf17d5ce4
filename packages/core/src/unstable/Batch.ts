/**
 * The batch function: the one place where handlers run. The engine, the companion and the test harness all call it. It
 * never touches a store, so with the same batches and watermarks a handler gives the same answer under each of them.
 */
import * as Effect from "effect/Effect"
import type * as Result from "effect/Result"
import type * as Computation from "../Computation.ts"
import type { IllegalArgument } from "../Errors.ts"
import { BatchScope } from "../internal/batch/BatchScope.ts"
import { Bindings } from "../internal/batch/Bindings.ts"
import { type Outcomes, runConcurrently, runInOrder } from "../internal/batch/calls.ts"
import type { Input, Request, Response, Setup } from "../internal/batch/data.ts"
import { deadLetterGroup } from "../internal/batch/deadLetters.ts"
import type { Calls } from "../internal/batch/lane.ts"
import { KeyedInput, MessageInput, TimerInput } from "../internal/batch/inputs.ts"
import { attempt, refuse } from "../internal/failures.ts"
import { decodeSettings } from "../internal/settings.ts"

export type * from "../internal/batch/data.ts"
export { describeCause, explain } from "../internal/batch/explain.ts"
export { joinKey } from "../internal/batch/joinKeys.ts"

/** Handles all messages, then all timers, then all visits. A handler's failure is part of the response. */
export type Process<E, R> = (request: Request) => Effect.Effect<Response<E | Computation.UsageError>, never, R>

type Handler = (input: any, settings: Computation.Settings) => Effect.Effect<unknown, unknown, unknown>

const HANDLERS = { message: "onMessage", timer: "onTimer", visit: "onVisit" } as const

const HANDLER_ADVICE = "Write it as Effect.fnUntraced(function* (input) { … }), with yield* in place of await"

/** The calls for these inputs. A batch handler has a second way, with one input in each call. */
const callsOf = <In extends Input>(
  computation: Computation.Any,
  settings: Computation.Settings,
  batch: BatchScope,
  kind: Calls["kind"],
  inputs: ReadonlyArray<In>,
  View: new (input: In, batch: BatchScope) => KeyedInput,
): { readonly calls: Calls; readonly oneByOne?: Calls } | undefined => {
  const name = HANDLERS[kind]
  const forAll: Handler | undefined = computation[`${name}s`]
  const handler: Handler | undefined = forAll ?? computation[name]
  if (handler === undefined || inputs.length === 0) return undefined
  const call = (argument: unknown): Effect.Effect<unknown, unknown, unknown> => {
    const result = handler(argument, settings)
    return Effect.isEffect(result)
      ? result
      : refuse(`${batch.bindings.place}: ${name}${forAll ? "s" : ""} must return an Effect. ${HANDLER_ADVICE}`)
  }
  const each = { kind, count: inputs.length, parentsOf: (index: number) => [inputs[index]] }
  if (forAll === undefined) return { calls: { ...each, call: (index) => call(new View(inputs[index], batch)) } }
  return {
    calls: { kind, count: 1, parentsOf: () => inputs, call: () => call(inputs.map((input) => new View(input, batch))) },
    oneByOne: { ...each, call: (index) => call([new View(inputs[index], batch)]) },
  }
}

const process = Effect.fnUntraced(function* (
  computation: Computation.Any,
  settings: Computation.Settings,
  batch: BatchScope,
): Effect.fn.Return<Response<unknown>, never, unknown> {
  const { messages, timers, visits = [] } = batch.request
  const { id, concurrency, failurePolicy: { deadLetter } = {} } = computation
  const outcomes: Outcomes = { groups: [], failures: [] }
  const { groups, failures } = outcomes
  const phases = [
    callsOf(computation, settings, batch, "message", messages, MessageInput),
    callsOf(computation, settings, batch, "timer", timers, TimerInput),
    callsOf(computation, settings, batch, "visit", visits, KeyedInput),
  ]
  for (const phase of phases) {
    if (phase === undefined || (failures.length > 0 && !batch.continueAfterFailure)) continue
    const { calls, oneByOne } = phase
    const failuresBefore = failures.length
    yield* concurrency > 1 && calls.count > 1
      ? runConcurrently(batch, calls, outcomes, concurrency)
      : runInOrder(batch, calls, outcomes)
    // One bad input must not take a whole batch into the dead letters.
    if (deadLetter && oneByOne !== undefined && oneByOne.count > 1 && failures.length > failuresBefore) {
      failures.pop()
      yield* runInOrder(batch, oneByOne, outcomes)
    }
  }
  if (typeof deadLetter === "object") {
    failures.forEach((failure, index) => {
      const group = deadLetterGroup(batch.bindings, id, deadLetter, failure)
      if (group !== undefined) groups.push(group)
      failures[index] = { ...failure, isInStream: group !== undefined }
    })
  }
  return { groups, failures, changes: batch.changes() }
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
      Effect.suspend(() =>
        process(computation, settings, new BatchScope(bindings, request, computation.failurePolicy ?? {})),
      ) as ReturnType<Process<E, R>>
  })
