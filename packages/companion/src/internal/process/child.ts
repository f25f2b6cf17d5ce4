// One of several processes that share a port.
import cluster from "node:cluster"
import { Worker } from "node:worker_threads"
import * as Effect from "effect/Effect"
import * as Metric from "effect/Metric"
import type * as Scope from "effect/Scope"
import type { CompanionError } from "../../CompanionError.ts"
import { ASK_METRICS, CHILD_VARIABLE, type ChildSettings, type Report } from "./channel.ts"

/** It has a thread of its own, because a handler that never yields would keep the main one from noticing. */
const WATCHDOG = `
const { workerData: parentPid } = process.getBuiltinModule("node:worker_threads")
setInterval(() => process.ppid === parentPid || process.kill(process.pid, "SIGKILL"), 100)
`

/** Returns `undefined` unless this process is a child. */
export const childSettings = (): ChildSettings | undefined => {
  const inherited = process.env[CHILD_VARIABLE]
  return cluster.isWorker && inherited !== undefined ? (JSON.parse(inherited) as ChildSettings) : undefined
}

const reportToParent = (report: Report): Effect.Effect<void> =>
  Effect.callback((resume) => void process.send!(report, () => resume(Effect.void)))

export const serveAsChild: <R>(
  inherited: ChildSettings,
  start: Effect.Effect<unknown, CompanionError, R>,
) => Effect.Effect<never, never, R | Scope.Scope> = Effect.fnUntraced(function* ({ parentPid }, start) {
  new Worker(WATCHDOG, { eval: true, workerData: parentPid, execArgv: [] }).unref()
  const context = yield* Effect.context<never>()
  process.on("message", (message) => {
    if (message === ASK_METRICS)
      Effect.runFork(reportToParent({ weir: "metrics", snapshots: Metric.snapshotUnsafe(context) }))
  })
  // After a failure, the parent reports it and stops this process.
  yield* Effect.matchEffect(start, {
    onSuccess: () => reportToParent({ weir: "serving" }),
    onFailure: ({ message }) => reportToParent({ weir: "failed", message }),
  })
  return yield* Effect.never
})
