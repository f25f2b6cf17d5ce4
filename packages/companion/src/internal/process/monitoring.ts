// Serves the metrics of all processes as Prometheus text.
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as FiberSet from "effect/FiberSet"
import * as Metric from "effect/Metric"
import * as PrometheusMetrics from "effect/observability/PrometheusMetrics"
import type * as Scope from "effect/Scope"
import { CompanionError } from "../../CompanionError.ts"
import { listenHttp } from "./http.ts"

export type Snapshots = ReadonlyArray<Metric.Metric.Snapshot>

/** Each process has its own series, so that a counter falls only when its process is replaced. */
export const withProcessLabel = (index: number, snapshots: Snapshots): Snapshots =>
  snapshots.map((each) => ({ ...each, attributes: { ...each.attributes, process: String(index) } }))

/** The formatter reads a registry, so the snapshots stand in for live metrics. */
const format = (snapshots: Snapshots): string => {
  const registry: Metric.MetricRegistry = new Map()
  for (const { state, ...metadata } of snapshots) {
    registry.set(String(registry.size), { ...metadata, hooks: { get: () => state, update() {}, modify() {} } })
  }
  return PrometheusMetrics.formatUnsafe(Context.make(Metric.MetricRegistry, registry))
}

export const serveMetrics: (
  host: string,
  port: number,
  collect: Effect.Effect<Snapshots>,
) => Effect.Effect<void, CompanionError, Scope.Scope> = Effect.fnUntraced(function* (host, port, collect) {
  const fork = yield* FiberSet.makeRuntime<never, unknown, never>()
  yield* listenHttp(host, port, (request, response) => {
    if (request.url?.split("?")[0] !== "/metrics") return void response.writeHead(404).end("See /metrics\n")
    response.setHeader("content-type", "text/plain; version=0.0.4; charset=utf-8")
    fork(Effect.map(collect, (snapshots) => response.end(format(snapshots))))
  }).pipe(
    Effect.mapError(({ message, cause }) => new CompanionError({ message: `monitoring_port: ${message}`, cause })),
  )
})
