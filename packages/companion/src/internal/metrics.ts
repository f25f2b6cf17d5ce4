import * as Metric from "effect/Metric"

export const calls = Metric.counter("weir_companion_calls_total", {
  description: "gRPC calls, by method and outcome",
  incremental: true,
})

export const inputs = Metric.counter("weir_companion_inputs_total", {
  description: "Messages, timers and visits in the batches that succeeded, by computation",
  incremental: true,
})

export const batchSeconds = Metric.histogram("weir_companion_batch_seconds", {
  description: "The time that a batch took, by computation",
  boundaries: [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10],
})

export const jobs = Metric.gauge("weir_companion_jobs", { description: "Jobs in the cache" })
