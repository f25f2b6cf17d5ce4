// The dynamic spec: what can be tuned while a pipeline runs.
import * as Duration from "effect/Duration"
import { atLeast, dictionary, double, duration, flag, oneOf, size, text, where } from "./scalars.ts"
import { optional, record, type Shape, struct } from "./shape.ts"

const MEBI = 1024 ** 2

const period = (fallback: Duration.Input): Shape<Duration.Duration> =>
  where(duration(fallback), "a duration above 0", Duration.isPositive)

const withParameters = struct({ parameters: dictionary })

export const cache = struct({ ttl: duration(0) })

export const keyVisitor = struct({
  period: period("24 hours"),
  buffer_row_limit: atLeast(1, size(5000)),
  max_scan_rows_per_iteration: atLeast(1, size(10_000)),
  background_fill_period: period("500 millis"),
  catchup_lag_threshold: duration("1 minute"),
  catchup_speedup_multiplier: where(double(1.2), "a number above 1", (value) => value > 1),
  finite: flag(true),
  full_final_pass: flag(true),
})

const stateFormat = struct({ compress: flag(true), recode_probability: double(0.1) }, { open: true })

export const computation = struct({
  batch_duration: duration("1 second"),
  empty_batch_backoff: duration("250 millis"),
  lease_check_period: duration("60 seconds"),
  max_rows_per_batch: atLeast(1, size(1000)),
  max_bytes_per_batch: atLeast(1, size(10 * MEBI)),
  max_keys_per_batch: optional(atLeast(1, size())),
  parameters: dictionary,
  processing_function_parameters: optional(dictionary),
  source_streams: record(struct({ parameters: dictionary, draining: flag(false) })),
  sinks: record(withParameters),
  external_state_managers: record(withParameters),
  external_state_joiners: record(withParameters),
  state_joiners: record(struct({ cache })),
  key_visitor_streams: record(keyVisitor),
  state_manager: struct({ format: stateFormat, format_overrides: record(stateFormat), table_request: dictionary }),
  timer_store_count_limit: size(250_000),
  timer_store_byte_size_limit: size(100 * MEBI),
  output_store_count_limit: optional(size()),
  output_store_byte_size_limit: optional(size()),
  skip_if_expression: optional(text()),
  input_rows_throttler_id: optional(text()),
  input_bytes_throttler_id: optional(text()),
  input_rows_throttler_class_id: optional(text()),
  input_bytes_throttler_class_id: optional(text()),
  draining: flag(false),
  blocked_time_window: duration("10 minutes"),
  stale_input_boost_age: duration("2 hours"),
  input_store: dictionary,
  timer_store: dictionary,
  output_store: dictionary,
  tracer: dictionary,
  retryable_request: dictionary,
  async_processors: dictionary,
  source_read_delay_estimator: dictionary,
})

const throttler = struct(
  {
    limit: optional(double()),
    period: period("10 seconds"),
    request_period: period("5 seconds"),
    mode: text("prefetching"),
    classes: record(struct({ weight: double(1) }, { open: true })),
  },
  { open: true },
)

export const spec = struct({
  computations: record(computation),
  resources: record(struct({ parameters: dictionary, file_providers: dictionary }, { open: true })),
  throttlers: record(throttler),
  target_state: oneOf("unknown", "stopped", "paused", "working", "draining", "pausing", "completed"),
  job_manager: dictionary,
  job_tracker: dictionary,
  message_distributor: dictionary,
  controller_connector: dictionary,
  singletons: dictionary,
  enable_mermaid_graph_describe: flag(false),
  enable_united_stream_metrics: flag(true),
  flow_view_cache_codec: text("zstd_2"),
})
