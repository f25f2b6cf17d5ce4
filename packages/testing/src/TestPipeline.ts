/**
 * Runs a whole pipeline on the real engine, under a test's control. It uses the `Store` that is provided, or else a new
 * memory store. Every operation returns once the pipeline has caught up and committed. After a handler's failure
 * the next operation goes on from the last commit, and so handles the same input again.
 */
import { type IllegalArgument, type Pipeline, UnixTime } from "@weir/core"
import type { Engine } from "@weir/runtime"
import type * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { ConfigInput, KeyValues, WithConfig } from "./internal/arguments.ts"
import { makeTestPipeline } from "./internal/harness/makeTestPipeline.ts"
import type { Options, PendingTimer, SendOptions, StateOptions, TestPipeline } from "./internal/harness/operations.ts"
import { START_MILLIS } from "./internal/startTime.ts"

export type { ConfigInput, KeyValues, Options, PendingTimer, SendOptions, StateOptions, TestPipeline }

/** No watermark passes the wall clock, so a `TestClock` that is still at 1970 is set to this: the start of 2050. */
export const startTime: UnixTime.UnixTime = UnixTime.make(START_MILLIS / 1000)

/**
 * Creates the tables and starts the engine, until the scope closes. The test's own sources and sinks replace any that a
 * config names.
 */
export const make: <E, R, LayerE>(
  pipeline: Pipeline.Pipeline<E, R, LayerE>,
  ...rest: WithConfig<[options?: Options]>
) => Effect.Effect<TestPipeline<E, LayerE>, Engine.RunError<E> | LayerE | IllegalArgument, R | Scope.Scope> =
  makeTestPipeline
