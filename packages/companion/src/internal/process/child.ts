// One of several processes that share a port.
import cluster from "node:cluster"
import { Worker } from "node:worker_threads"
import * as Effect from "effect/Effect"
import * as Metric from "effect/Metric"
import type * as Scope from "effect/Scope"
import type { CompanionError } from "../../CompanionError.ts"
import { ASK_METRICS, ORDERS, type Orders, type Report } from "./channel.ts"

/** It has a thread of its own, because a handler that never yields would keep the main one from noticing. */
const WATCHDOG = `
const { workerData: parentPid } = process.getBuiltinModule("node:worker_threads")
setInterval(() => process.ppid === parentPid || process.kill(process.pid, "SIGKILL"), 100)
`

/** Nothing, unless this process is a child. */
export const childOrders = (): Orders | undefined => {
  const orders = process.env[ORDERS]
  return cluster.isWorker && orders !== undefined ? (JSON.parse(orders) as Orders) : undefined
}

const tell = (report: Report): Effect.Effect<void> =>
  Effect.callback((resume) => void process.send!(report, () => resume(Effect.void)))

export const serveAsChild: <R>(
  orders: Orders,
  start: Effect.Effect<unknown, CompanionError, R>,
) => Effect.Effect<never, never, R | Scope.Scope> = Effect.fnUntraced(function* ({ parentPid }, start) {
  new Worker(WATCHDOG, { eval: true, workerData: parentPid, execArgv: [] }).unref()
  const context = yield* Effect.context<never>()
  process.on("message", (message) => {
    if (message === ASK_METRICS) Effect.runFork(tell({ weir: "metrics", snapshots: Metric.snapshotUnsafe(context) }))
  })
  // After a failure, the parent reports it and stops this process.
  yield* Effect.matchEffect(start, {
    onSuccess: () => tell({ weir: "serving" }),
    onFailure: ({ message }) => tell({ weir: "failed", message }),
  })
  return yield* Effect.never
})
