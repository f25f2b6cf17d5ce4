/**
 * The batch function: the one place where handlers run. The engine, the companion and the test harness all call it. It
 * never touches a store, so with the same inputs and watermarks a handler gives the same answer under each of them.
 *
 * The engine feeds `runLane` one call at a time, since a call may set a timer that has to fire before the next row. A
 * host that has a whole batch at hand uses `prepare`, which feeds the same function.
 */
import type * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import type * as Computation from "../Computation.ts"
import type { IllegalArgument } from "../Errors.ts"
import { Bindings } from "../internal/batch/Bindings.ts"
import type { Setup } from "../internal/batch/data.ts"
import { type Request, type Response, runRequest } from "../internal/batch/requests.ts"
import { attempt } from "../internal/failures.ts"

export type * from "../internal/batch/data.ts"
export type { Write } from "../internal/batch/CallLog.ts"
export type { LoadedState, StateChange } from "../internal/batch/LoadedSlots.ts"
export type { Bindings, Request, Response }
export { BatchScope as Scope } from "../internal/batch/BatchScope.ts"
export { runByKey } from "../internal/batch/byKey.ts"
export { Call } from "../internal/batch/Call.ts"
export { ChecksCopies } from "../internal/batch/copies.ts"
export { deadLetterGroup } from "../internal/batch/deadLetters.ts"
export { describeCause, explain } from "../internal/batch/explain.ts"
export { joinKey } from "../internal/batch/joinKeys.ts"
export { ListedEntries } from "../internal/batch/PackedEntries.ts"
export { type Lane, runLane } from "../internal/batch/lane.ts"
export { RESUME_TRIGGER } from "../internal/batch/outputs.ts"
export { isSameState } from "../internal/batch/sameState.ts"
export { Watermarks } from "../internal/batch/Watermarks.ts"

/** Handles all messages, then all timers, then all visits. A handler's failure is part of the response. */
export type Process<E, R> = (request: Request) => Effect.Effect<Response<E | Computation.UsageError>, never, R>

/** Binds a computation's code to its streams and parameters. That is done once, and serves every batch. */
export const bind = (computation: Computation.Any, setup: Setup): Result.Result<Bindings, IllegalArgument> =>
  attempt(() => new Bindings(computation, setup))

/** As `bind`, and gives the function that runs a whole batch. */
export const prepare = <E, R>(
  computation: Computation.Computation<E, R>,
  setup: Setup,
): Result.Result<Process<E, R>, IllegalArgument> =>
  Result.map(bind(computation, setup), (bindings) => ((request) => runRequest(bindings, request)) as Process<E, R>)
