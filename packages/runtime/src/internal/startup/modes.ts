// Checks a pipeline against its store and starts it: alone, shared with other instances, or as a standby.
import { Pipeline } from "@weir/core"
import type { Plan } from "@weir/core/unstable"
import type { Config, SpecError } from "@weir/spec"
import { Planner } from "@weir/spec/unstable"
import * as Context from "effect/Context"
import * as Deferred from "effect/Deferred"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Result from "effect/Result"
import type * as Scope from "effect/Scope"
import type { StoreError } from "../../Errors.ts"
import { type Service, Store } from "../../Store.ts"
import { type Blueprint, hasDeadLetters } from "../run/Blueprint.ts"
import * as DeadLetterTable from "../deadLetters/deadLetterTable.ts"
import { admitting, checkChanges, compare, refuseUnsafe } from "../changes/compare.ts"
import { withStoredSinkIds } from "../changes/sinkIds.ts"
import { CheckpointStore } from "../commit/CheckpointStore.ts"
import { withBatchSize } from "../commit/commitBudget.ts"
import { connect, locating, logWarnings, planAsRun } from "../flow/frontEnd.ts"
import { warnOfDroppedRows, type Wiring } from "../run/wiring.ts"
import { openCode } from "../run/openCode.ts"
import { type Report, type RunControl, Session } from "../run/Session.ts"
import { openTables, placeTables } from "../state/tables.ts"
import { NO_PROGRESS, Tally } from "../run/progress.ts"
import { WHOLE_PIPELINE } from "../state/Ownership.ts"
import { recordingFor } from "../status/Recorder.ts"
import { withNamesTables } from "../timers/StepTimers.ts"
import { Instance } from "../sharding/Instance.ts"
import { checkShards, checkSplit, recordCount } from "../sharding/marks.ts"
import { groupOf, sharingWarnings } from "../sharding/refusals.ts"
import { storeId } from "../sharding/storeId.ts"
import { isDelivering } from "../sinkKinds.ts"
import { asStandby } from "../standby/standby.ts"
import { Monitor } from "../status/Monitor.ts"
import { Interceptor, Tuner } from "../../unstable/Interceptor.ts"
import type { Options, RunError, Running, RunOptions } from "./model.ts"
import { openThreads } from "./threads.ts"

const withFixedBatches = (plan: Plan.Plan, size: number | undefined): Plan.Plan => {
  if (size === undefined) return plan
  if (!Number.isInteger(size) || size < 1) throw new RangeError(`batchSize must be a whole number above 0, not ${size}`)
  return withBatchSize(plan, () => size)
}

const prepare = Effect.fnUntraced(function* <E, R, LayerE>(
  pipeline: Pipeline.Pipeline<E, R, LayerE>,
  config: Config.Config | undefined,
  options: Options,
) {
  const store = yield* Store
  const context = Context.merge(yield* Effect.context<never>(), yield* Layer.build(pipeline.layer))
  const registered = yield* Effect.provideContext(Pipeline.withProvidedStates(pipeline), context)
  const planned = yield* Planner.make(registered, config)
  const tuned = withFixedBatches((yield* Tuner)(yield* placeTables(store, planned.plan)), options.batchSize)
  const plan = { ...withNamesTables(tuned), cacheBytes: options.cacheBytes ?? tuned.cacheBytes }
  const monitor = new Monitor(store, pipeline.name, plan, context)
  if (options.onStatus) yield* monitor.report(options.onStatus)
  const intercepted = Effect.flatMap((yield* Interceptor)({ pipeline: registered, config, plan }), (intercept) =>
    openCode<LayerE>(plan, intercept),
  )
  return {
    store,
    context,
    plan,
    monitor,
    openWiring: Effect.flatMap(Effect.provideContext(connect(planned, config), context), (wiring) =>
      withStoredSinkIds(store, plan.name, wiring),
    ),
    openHandlers: Effect.provideContext(
      Effect.all({ code: intercepted, threads: openThreads(pipeline, config, options.threads) }),
      context,
    ),
    reportEnd: ({ status }: Report): Effect.Effect<void> => monitor.reportEnd(status, options.onStatus),
  }
})

const openControl = Effect.fnUntraced(function* (
  options: RunOptions,
  monitor: Monitor,
): Effect.fn.Return<Omit<RunControl, "tally">, never, Scope.Scope> {
  const stopping = yield* Deferred.make<void>()
  const stopped = Effect.andThen(options.stop ?? Effect.never, Deferred.succeed(stopping, undefined))
  yield* Effect.forkScoped(stopped, { startImmediately: true })
  return {
    observe: yield* recordingFor(monitor),
    onProgress: options.onProgress ?? (() => Effect.void),
    onLoad: yield* Effect.cached(Effect.suspend(() => options.onRole?.("active") ?? Effect.void)),
    isStopping: () => Deferred.isDoneUnsafe(stopping),
    stopRequested: Deferred.await(stopping),
  }
})

const createLetterTable = (
  store: Service,
  plan: Plan.Plan,
  wiring: Wiring,
  options: Options,
): Effect.Effect<void, StoreError> =>
  hasDeadLetters({ plan, ...settingsOf(options, wiring) }) || wiring.sinks.some(({ sink }) => isDelivering(sink))
    ? DeadLetterTable.openTable(store, plan.name)
    : Effect.void

const hasUneditableSource = ({ sources }: Wiring): boolean =>
  [...sources.values()].some((ofStep) => [...ofStep.values()].some(({ isUneditable }) => isUneditable))

const settingsOf = (
  options: RunOptions,
  wiring: Wiring,
): Omit<Blueprint, "plan" | "wiring" | "code" | "threads" | "tables" | "admit"> => ({
  ownership: WHOLE_PIPELINE,
  checkShards: (checkpoints) => checkShards(checkpoints, "none"),
  hasStandby: options.standby === true,
  leaveOpen: options.leaveOpen === true,
  setsBadRowsAside: options.badRows === undefined ? hasUneditableSource(wiring) : options.badRows === "deadLetter",
  futureMillis: Duration.toMillis(Duration.fromInputUnsafe(options.futureLimit ?? "1 day")),
  replay: options.replay && { ...options.replay },
})

const blueprintOf = (
  parts: Pick<Blueprint, "plan" | "wiring" | "code" | "threads" | "tables">,
  options: RunOptions,
): Blueprint => ({
  ...parts,
  admit: admitting(parts.plan, parts.wiring, options),
  ...settingsOf(options, parts.wiring),
})

/** Takes the lease of the whole pipeline. */
export const startAlone: <E, R, LayerE>(
  pipeline: Pipeline.Pipeline<E, R, LayerE>,
  config: Config.Config | undefined,
  options: Options,
) => Effect.Effect<Running<E>, SpecError | StoreError | LayerE, R | Store | Scope.Scope> = Effect.fnUntraced(
  function* (pipeline, config, options) {
    const { store, context, plan, monitor, openWiring, openHandlers, reportEnd } = yield* prepare(
      pipeline,
      config,
      options,
    )
    yield* checkSplit(store, pipeline.name, "none")
    const wired = yield* Effect.result(openWiring)
    yield* checkChanges(store, plan, Result.getOrUndefined(wired), options)
    // A missing table is reported first, but none of the user's is made for a run that cannot start.
    const found = options.createTables ? undefined : yield* openTables(store, plan, false)
    const wiring = yield* Effect.fromResult(wired)
    yield* warnOfDroppedRows(plan, wiring)
    const tables = found ?? (yield* openTables(store, plan, true))

    const control = { ...(yield* openControl(options, monitor)), tally: new Tally() }
    const handlers = yield* openHandlers
    yield* createLetterTable(store, plan, wiring, options)
    const lease = yield* CheckpointStore.acquire(store, { pipeline: pipeline.name, shard: 0 })
    const blueprint = blueprintOf({ plan, wiring, tables, ...handlers }, options)
    const session = new Session(store, lease, blueprint, control, yield* Effect.scope)
    const running: Running<unknown> = {
      plan,
      catchUp: Effect.provideContext(session.catchUp(), context),
      runToEnd: Effect.provideContext(Effect.tap(session.runToEnd(), reportEnd), context),
      reload: session.unload(),
      timers: (limit: number) => Effect.provideContext(session.timers(limit), context),
    }
    // The engine does not track the type of the handlers' errors, which it only passes on.
    return running as Running<never>
  },
  (effect, _, config) => locating(config)(effect),
)

const STOPPED_UNBEGUN: Report = {
  ...NO_PROGRESS,
  status: "stopped",
  waitingTimers: [],
  waitingRows: 0,
  undeliveredRows: 0,
}

/** Runs the shards that the group of its sources gives this instance. */
export const runShared: <E, R, LayerE>(
  pipeline: Pipeline.Pipeline<E, R, LayerE>,
  config: Config.Config | undefined,
  options: Options,
) => Effect.Effect<Report, RunError<E> | LayerE, R | Store | Scope.Scope> = Effect.fnUntraced(
  function* (pipeline, config, options) {
    const { name } = pipeline
    const { store, context, plan, monitor, openWiring, openHandlers, reportEnd } = yield* prepare(
      pipeline,
      config,
      options,
    )
    // Joining disturbs the other instances, so all that can be refused without it comes first.
    const wiring = yield* openWiring
    const group = yield* groupOf(plan, wiring, { storeId: storeId(store) })
    yield* checkSplit(store, name, "any")
    yield* checkChanges(store, plan, wiring, options)
    yield* warnOfDroppedRows(plan, wiring)
    yield* logWarnings(config, sharingWarnings(plan))
    const control = yield* openControl(options, monitor)
    const handlers = yield* openHandlers

    const membership = yield* Effect.raceFirst(Effect.provideContext(group.join, context), control.stopRequested)
    if (!membership) return STOPPED_UNBEGUN
    const isKnown = yield* checkSplit(store, name, membership.count)
    const tables = yield* openTables(store, plan, options.createTables === true)
    yield* createLetterTable(store, plan, wiring, options)
    if (!isKnown) yield* recordCount(store, name, membership.count)
    const blueprint = blueprintOf({ plan, wiring, tables, ...handlers }, options)
    monitor.shardCount = membership.count
    const instance = new Instance({ store, pipeline: name, membership, blueprint, control })
    const running = Effect.tap(instance.run(), reportEnd) as Effect.Effect<Report, RunError<never>>
    return yield* Effect.provideContext(running, context)
  },
  (effect, _, config) => locating(config)(effect),
)

type AnyRun = (
  pipeline: Pipeline.Any,
  config: Config.Config | undefined,
  options: RunOptions,
) => Effect.Effect<Report, unknown, unknown>

/** Runs the whole pipeline until its input ends. */
export const runAlone: AnyRun = (pipeline, config, options) =>
  Effect.flatMap(startAlone(pipeline, config, options), (running) => running.runToEnd)

/** Runs the whole pipeline whenever no other instance does. */
export const runStandby: AnyRun = Effect.fnUntraced(function* (pipeline, config, options) {
  const store = yield* Store
  // A replica that could never take over must say so now, while the active one is still there.
  yield* refuseUnsafe(
    store,
    pipeline.name,
    yield* compare(store, yield* planAsRun(pipeline, config), undefined, options),
  )
  const run = Effect.scoped(runAlone(pipeline, config, options))
  const onWait = Effect.suspend(() => options.onRole?.("standby") ?? Effect.void)
  return (
    (yield* asStandby(store, pipeline.name, { stop: options.stop ?? Effect.never, onWait }, run)) ?? STOPPED_UNBEGUN
  )
})
