// The life of a companion: one process that serves, or a parent that hands connections to its children.
import cluster from "node:cluster"
import * as Cause from "effect/Cause"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Metric from "effect/Metric"
import type * as Scope from "effect/Scope"
import { CompanionError } from "../../CompanionError.ts"
import { addressOf } from "../address.ts"
import { childSettings, serveAsChild } from "./child.ts"
import { automaticProcessCount } from "./cpuQuota.ts"
import { listenHttp } from "./http.ts"
import { withProcessLabel, serveMetrics, type Snapshots } from "./monitoring.ts"
import { readSettings } from "./settings.ts"
import { ChildSupervisor } from "./ChildSupervisor.ts"

const LOOPBACK = "127.0.0.1"

const rejections = Metric.counter("weir_companion_unhandled_rejections_total", {
  description: "Promises that were rejected while nothing waited for them",
  incremental: true,
})

/** Node would end the process, and with it the batches of every other job. */
const reportRejections: Effect.Effect<void, never, Scope.Scope> = Effect.gen(function* () {
  const fork = Effect.runForkWith(yield* Effect.context<never>())
  const report = (reason: unknown): void => {
    fork(Effect.logError("A promise was rejected, and nothing waited for it.", Cause.die(reason)))
    fork(Metric.update(rejections, 1))
  }
  process.on("unhandledRejection", report)
  yield* Effect.addFinalizer(() => Effect.sync(() => process.off("unhandledRejection", report)))
})

const cannotStart = (cause: Cause.Cause<unknown>): CompanionError => {
  const error = Cause.squash(cause)
  if (error instanceof CompanionError) return error
  return new CompanionError({ message: `The pipeline's layers cannot be opened: ${Cause.pretty(cause)}`, cause: error })
}

type Start<R> = (options: { host: string; port: number }) => Effect.Effect<{ readonly port: number }, unknown, R>

export const serve: <R>(
  start: Start<R>,
  givenHost: string | undefined,
) => Effect.Effect<never, CompanionError, R | Scope.Scope> = Effect.fnUntraced(function* (start, givenHost) {
  const startHere = (host: string, port: number) =>
    Effect.catchCause(start({ host, port }), (cause) => Effect.fail(cannotStart(cause)))
  yield* reportRejections
  const inherited = childSettings()
  if (inherited !== undefined) return yield* serveAsChild(inherited, startHere(inherited.host, inherited.port))

  const settings = yield* readSettings(process.env)
  const host = givenHost || process.env.WEIR_COMPANION_HOST || LOOPBACK
  const count = settings.processCount || automaticProcessCount()
  const announce = Effect.fnUntraced(function* (port: number, metrics: Effect.Effect<Snapshots>) {
    const metricsHost = process.env.WEIR_METRICS_HOST || host
    if (settings.monitoringPort !== 0) yield* serveMetrics(metricsHost, settings.monitoringPort, metrics)
    yield* Effect.logInfo(`Serving on ${addressOf(host, port)}, in ${count} ${count === 1 ? "process" : "processes"}.`)
    return yield* Effect.never
  })

  if (count === 1) {
    const { port } = yield* startHere(host, settings.port)
    return yield* announce(
      port,
      Effect.map(Metric.snapshot, (snapshots) => withProcessLabel(0, snapshots)),
    )
  }

  // This finds a port that is taken before any child starts, and turns 0 into one that all of them can name.
  const port = yield* Effect.scoped(listenHttp(host, settings.port))
  // Only the parent holds the listening socket, so the port is free as soon as the parent is killed.
  cluster.schedulingPolicy = cluster.SCHED_RR
  cluster.setupPrimary({ serialization: "advanced" })
  const supervisors = Array.from(
    { length: count },
    (_, index) => new ChildSupervisor(index, { parentPid: process.pid, host, port }),
  )
  const metrics = Effect.all([Metric.snapshot, ...supervisors.map((supervisor) => supervisor.metrics())], {
    concurrency: "unbounded",
  })
  const whenAllServe = Effect.andThen(
    Effect.forEach(supervisors, (supervisor) => Deferred.await(supervisor.serving)),
    announce(
      port,
      Effect.map(metrics, (each) => each.flat()),
    ),
  )
  return yield* Effect.raceAllFirst([whenAllServe, ...supervisors.map((supervisor) => supervisor.keepRunning())])
})
