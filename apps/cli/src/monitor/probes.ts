// The routes for machines: Prometheus, and a supervisor's probes.
import * as Effect from "effect/Effect"
import * as HttpRouter from "effect/http/HttpRouter"
import * as Layer from "effect/Layer"
import * as PrometheusMetrics from "effect/observability/PrometheusMetrics"
import { plainText, type Routes } from "./server.ts"

export const probes = (isReady: () => boolean): Routes =>
  Layer.mergeAll(
    PrometheusMetrics.layerHttp(),
    HttpRouter.add("GET", "/healthz", plainText(200, "ok")),
    HttpRouter.add(
      "GET",
      "/readyz",
      Effect.sync(() => (isReady() ? plainText(200, "ready") : plainText(503, "not ready"))),
    ),
  )
