/** Runs a pipeline exactly once, on whichever `Store`, sources and sinks are provided. */
import type { Pipeline } from "@weir/core"
import type { Config, SpecError } from "@weir/spec"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { StoreError } from "./Errors.ts"
import type * as Source from "./Source.ts"
import { Store } from "./Store.ts"
import type { Replay } from "./internal/deadLetters/Replayer.ts"
import { refuseDroppedTables } from "./internal/changes/compare.ts"
import type { Convert } from "./internal/changes/conversions.ts"
import { migrate, type MigrateOptions, type Migration } from "./internal/changes/migrate.ts"
import { type Arguments, locating, planAsRun, planTables, splitArguments } from "./internal/flow/frontEnd.ts"
import type { NeededLateness } from "./internal/run/neededLateness.ts"
import type { Report, CatchUpResult } from "./internal/run/Session.ts"
import type { StoredTimer, WaitingTimers } from "./internal/run/timerReports.ts"
import type { Options, RunError, Running, RunOptions, Threads } from "./internal/startup/model.ts"
import { runAlone, runShared, runStandby, startAlone } from "./internal/startup/modes.ts"
import { openTables } from "./internal/state/tables.ts"
import type { Progress } from "./internal/run/progress.ts"
import { givingUpAfter, withOwnWaits } from "./internal/waits.ts"

export type {
  Convert,
  MigrateOptions,
  Migration,
  NeededLateness,
  Options,
  Progress,
  Replay,
  Report,
  RunError,
  Running,
  RunOptions,
  CatchUpResult,
  StoredTimer,
  Threads,
  WaitingTimers,
}

/** The layers that feed the sources `S`. An id that is only known at run time is checked then. */
export type Sources<S extends string> = string extends S ? never : S extends unknown ? Source.Provided<S> : never

/** Other threads have only the services that the pipeline provides itself. */
type ThreadsFor<R> = [Exclude<R, Scope.Scope>] extends [never] ? unknown : { readonly threads?: undefined }

/**
 * Opens the pipeline's layers, and checks the code, the tables and any config against each other. It takes the
 * pipeline's lease, so an earlier run that is still alive fails at its next commit.
 */
export function start<E, R, LayerE>(
  pipeline: Pipeline.Pipeline<E, R, LayerE>,
  config: Config.Config | undefined,
  options?: Options & NoInfer<ThreadsFor<R>>,
): Effect.Effect<Running<E>, SpecError | StoreError | LayerE, R | Store | Scope.Scope>
export function start<E, R, LayerE, S extends string>(
  pipeline: Pipeline.Pipeline<E, R, LayerE, S>,
  options?: Options & NoInfer<ThreadsFor<R>>,
): Effect.Effect<Running<E>, SpecError | StoreError | LayerE, R | Store | Scope.Scope | Sources<S>>
export function start(
  pipeline: Pipeline.Any,
  first?: Config.Config | Options,
  second?: Options,
): Effect.Effect<Running<unknown>, unknown, unknown> {
  return withOwnWaits(startAlone(pipeline, ...splitArguments(first, second)))
}

/**
 * Starts the pipeline, and goes on from its last commit until its input ends. Without a config, it requires a layer for
 * each of the pipeline's `sources`.
 *
 * @example
 * Engine.run(pipeline, { createTables: true }).pipe(
 *   Effect.provide([MemoryStore.layer, FileSource.layer("payment", "payments.csv")]),
 * )
 */
export function run<E, R, LayerE>(
  pipeline: Pipeline.Pipeline<E, R, LayerE>,
  config: Config.Config | undefined,
  options?: RunOptions & NoInfer<ThreadsFor<R>>,
): Effect.Effect<Report, RunError<E> | LayerE, Exclude<R, Scope.Scope> | Store>
export function run<E, R, LayerE, S extends string>(
  pipeline: Pipeline.Pipeline<E, R, LayerE, S>,
  options?: RunOptions & NoInfer<ThreadsFor<R>>,
): Effect.Effect<Report, RunError<E> | LayerE, Exclude<R, Scope.Scope> | Store | Sources<S>>
export function run(
  pipeline: Pipeline.Any,
  first?: Config.Config | RunOptions,
  second?: RunOptions,
): Effect.Effect<Report, unknown, unknown> {
  const [config, options] = splitArguments(first, second)
  if (options.share && options.standby)
    return Effect.die(
      new RangeError(
        "Instances that share a pipeline take over from each other already, so `standby` does not go with `share`.",
      ),
    )
  const runUntil = (stop: Options["stop"]): Effect.Effect<Report, unknown, unknown> =>
    (options.share ? runShared : options.standby ? runStandby : runAlone)(pipeline, config, { ...options, stop })
  return withOwnWaits(Effect.scoped(options.stop ? givingUpAfter(options.stop, runUntil) : runUntil(undefined)))
}

/** Creates the tables of the pipeline's states, and checks those that exist. Gives each one's path. */
export const createTables: (
  pipeline: Pipeline.Any,
  config?: Config.Config,
) => Effect.Effect<ReadonlyArray<{ readonly path: string; readonly created: boolean }>, SpecError | StoreError, Store> =
  Effect.fnUntraced(function* (pipeline, config) {
    const [store, plan] = [yield* Store, yield* planTables(pipeline, config)]
    yield* refuseDroppedTables(store, plan)
    const tables = yield* locating(config)(openTables(store, plan, true))
    return [...tables].map(([path, { created }]) => ({ path, created }))
  })

/**
 * Brings the tables to the columns that the code now has. New columns, new optional fields and wider numbers need
 * nothing more, and any other change a function in `convert`. If one table cannot be brought there, none is changed.
 *
 * @example
 * Engine.migrateTables(pipeline, { convert: { "//shop/spent": (row) => ({ cents: Math.round(100 * row.total) }) } })
 */
export const migrateTables = Effect.fnUntraced(function* (
  pipeline: Pipeline.Any,
  ...[first, second]: Arguments<MigrateOptions>
): Effect.fn.Return<ReadonlyArray<Migration>, SpecError | StoreError, Store> {
  const [config, options] = splitArguments(first, second)
  return yield* locating(config)(migrate(yield* Store, yield* planAsRun(pipeline, config), options))
})
