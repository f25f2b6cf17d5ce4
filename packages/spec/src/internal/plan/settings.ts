// Which settings Weir's engine honours. The list names what it does honour, so a setting that Flow adds later is
// reported too.
import { Yson } from "@weir/yson"
import type { Path } from "../paths.ts"

/**
 * `true`: honoured, with all inside it. `"changes results"`: not honoured, and running without it would give other
 * results than Flow does. `*` stands for any other name.
 */
type Support = boolean | "changes results" | { readonly [name: string]: Support }

const each = (support: Support): Support => ({ "*": support })

const all = (...names: Array<string>): Record<string, true> => Object.fromEntries(names.map((name) => [name, true]))

/** Flow's own keys in a computation's `parameters`, where all others are the user's. */
export const FLOW_PARAMETERS: ReadonlyMap<string, Support> = new Map<string, Support>([
  ["internal_states", true],
  ["function_ids", "changes results"],
  ["processing_mode", false],
  ["desired_partition_count", false],
  ["min_partition_count", false],
  ["max_partition_count", false],
  ["allow_batching_with_relaxed_guarantees", false],
])

const parameters: Support = { ...Object.fromEntries(FLOW_PARAMETERS), "*": true }

const computation: Support = {
  ...all("computation_class_name", "group_by_schema", "input_stream_ids", "output_stream_ids"),
  ...all("source_streams", "sinks", "streams_dependency", "allow_timer_self_dependency"),
  parameters,
  external_state_managers: each({
    ...all("external_state_manager_class_name", "class_name"),
    parameters: all("path", "descriptor_layout"),
  }),
  external_state_joiners: each({
    ...all("external_state_joiner_class_name", "class_name", "join_on"),
    parameters: all("path", "descriptor_layout"),
  }),
  state_joiners: each(all("computation_id", "state_name", "join_on")),
  key_visitor_streams: each(all("names", "external_names")),
  process_function_graph: "changes results",
  timer_streams: each(all("time_type", "streams", "streams_with_delays", "deduplicate_equal_timestamps")),
  watermark_strategy: {
    event_timestamp_assigner: true,
    watermark_generator: all("out_of_orderness_bound", "idle_partitions"),
    watermark_alignment: all("group_name", "drift_bound"),
  },
}

const dynamicComputation: Support = {
  ...all("batch_duration", "empty_batch_backoff", "max_rows_per_batch", "max_bytes_per_batch"),
  timer_store_count_limit: true,
  parameters,
  external_state_joiners: each({ parameters: { cache: all("ttl", "miss_ttl") } }),
  state_joiners: each({ cache: { ttl: true } }),
  key_visitor_streams: each(
    all("period", "buffer_row_limit", "max_scan_rows_per_iteration", "finite", "full_final_pass"),
  ),
  skip_if_expression: "changes results",
  source_streams: each({ parameters: each(false) }),
  sinks: each({ parameters: each(false) }),
}

const runner: Support = {
  ...all("abort_on_unrecognized_options", "abort_on_specs_parseability_error"),
  spec: { computations: each(computation), streams: each({ schema: true }) },
  dynamic_spec: {
    computations: each(dynamicComputation),
    job_tracker: { state_cache: { uncompressed_cache_weight: true } },
  },
}

export interface Unhonoured {
  readonly path: Path
  readonly changesResults: boolean
}

const isEmpty = (value: Yson.Bare): boolean =>
  value === null || (Yson.isMap(value) && value.size === 0) || (Yson.isList(value) && value.length === 0)

const walk = (node: Yson.Value, support: Support, path: Path): Array<Unhonoured> => {
  const value = Yson.withoutAttributes(node)
  if (support === true || isEmpty(value)) return []
  if (typeof support !== "object") return [{ path, changesResults: support !== false }]
  if (!Yson.isMap(value)) return []
  return [...value].flatMap(([name, item]) =>
    walk(item, (Object.hasOwn(support, name) ? support[name] : support["*"]) ?? false, [...path, name]),
  )
}

export const unhonouredSettings = (document: Yson.Dictionary): Array<Unhonoured> => walk(document, runner, [])
