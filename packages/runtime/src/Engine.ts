/** Runs a pipeline exactly once, on whichever `Store`, sources and sinks are provided. */
import type { Pipeline } from "@weir/core"
import { type Config, Plan, Problem, type SpecError } from "@weir/spec"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import type { HandlerError, InputError, OutputError, StoreError } from "./Errors.ts"
import { Store } from "./Store.ts"
import { retrying } from "./internal/engine/Ledger.ts"
import { type Report, runToEnd, type WaitingTimers } from "./internal/engine/run.ts"
import { openTables } from "./internal/engine/tables.ts"
import { type Progress, Tally } from "./internal/engine/Tally.ts"
import { wire } from "./internal/engine/wiring.ts"

export type { Progress, Report, WaitingTimers }

export interface Options {
  /** Creates the state tables that are missing. */
  readonly createTables?: boolean | undefined
  /** The end of a source moves no watermark, so that a later run can go on with more input. */
  readonly leaveOpen?: boolean | undefined
  /** Replaces every computation's `max_rows_per_batch`. */
  readonly batchSize?: number | undefined
  /** When this ends, the run finishes its epoch, commits and returns. Interrupting a run is safe too, as a crash is. */
  readonly stop?: Effect.Effect<unknown> | undefined
  /** Called after each commit. */
  readonly onProgress?: ((progress: Progress) => Effect.Effect<void>) | undefined
}

export type RunError<E> = SpecError | StoreError | InputError | OutputError | HandlerError<E>

const COMMIT_BYTES = 32 * 1024 ** 2

const withBatchSize = <E>(plan: Plan.Plan<E>, size: number | undefined): Plan.Plan<E> => {
  if (size === undefined) return plan
  if (!Number.isInteger(size) || size < 1) throw new RangeError(`batchSize must be a whole number above 0, not ${size}`)
  return {
    ...plan,
    steps: plan.steps.map((step) => ({ ...step, dynamic: { ...step.dynamic, max_rows_per_batch: size } })),
  }
}

const logWarnings = Effect.fnUntraced(function* ({ warnings, ignored }: Plan.Plan): Effect.fn.Return<void> {
  for (const warning of warnings) yield* Effect.logWarning(Problem.format(warning))
  if (ignored.length === 0) return
  const names = ignored.map(({ path, line }) => `${path.at(-1)} (line ${line})`)
  yield* Effect.logWarning(`Weir's engine does not honour these settings, which change no result: ${names.join(", ")}.`)
})

/**
 * Goes on from the pipeline's last commit, until its input ends. Nothing is read before the code, the config and the
 * tables have been held against each other. It takes the pipeline's lease, so an earlier run that is still alive fails
 * at its next commit.
 */
export const run: <E, R, LayerE>(
  pipeline: Pipeline.Pipeline<E, R, LayerE>,
  config: Config.Config,
  options?: Options,
) => Effect.Effect<Report, RunError<E> | LayerE, R | Store> = Effect.fnUntraced(function* (
  pipeline,
  config,
  options = {},
) {
  const store = yield* Store
  const plan = withBatchSize(yield* Plan.make(pipeline, config), options.batchSize)
  const wiring = yield* wire(plan)
  const tables = yield* openTables(store, plan, options.createTables === true)
  yield* logWarnings(plan)

  const stopping = yield* Deferred.make<void>()
  const stopped = Effect.andThen(options.stop ?? Effect.never, Deferred.succeed(stopping, undefined))
  yield* Effect.forkScoped(stopped, { startImmediately: true })
  const control = {
    tally: new Tally(),
    onProgress: options.onProgress ?? (() => Effect.void),
    isStopping: () => Deferred.isDoneUnsafe(stopping),
    stopRequested: Deferred.await(stopping),
    commitBytes: COMMIT_BYTES,
  }
  const blueprint = { plan, wiring, tables, leaveOpen: options.leaveOpen === true }
  return yield* retrying(store.acquire({ pipeline: pipeline.name, shard: 0 })).pipe(
    Effect.flatMap((lease) => runToEnd(store, lease, blueprint, control)),
    Effect.provide(pipeline.layer),
  )
}, Effect.scoped)

/** Creates the tables of the pipeline's states, and checks those that exist. Gives each one's path. */
export const createTables: (
  pipeline: Pipeline.Any,
  config: Config.Config,
) => Effect.Effect<ReadonlyArray<{ readonly path: string; readonly created: boolean }>, SpecError | StoreError, Store> =
  Effect.fnUntraced(function* (pipeline, config) {
    const tables = yield* openTables(yield* Store, yield* Plan.make(pipeline, config), true)
    return [...tables].map(([path, { created }]) => ({ path, created }))
  })
