// The static spec: the pipeline's topology.
import { SIMPLE_JOINER, SIMPLE_MANAGER } from "../classNames.ts"
import {
  atLeast,
  between,
  dictionary,
  double,
  duration,
  flag,
  integer,
  names,
  oneOf,
  size,
  tableSchema,
  text,
} from "./scalars.ts"
import { aliased, completed, optional, record, recordOf, required, struct, type TypeOf } from "./shape.ts"

const stream = struct({
  schema: required(tableSchema),
  class_name: optional(text()),
  migration_function: text("NYT::NFlow::DefaultMigrationFunction"),
})

const resourceUse = struct({ alias: optional(text()), worker: flag(true), controller: flag(true) })

const resource = struct({
  resource_class_name: required(text()),
  parameters: dictionary,
  dependencies: record(resourceUse),
  file_providers: dictionary,
  required_capabilities: record(integer()),
  preload_required: flag(false),
  always_on: flag(false),
})

export const source = struct({ source_class_name: required(text()), parameters: dictionary })

const sink = struct({ sink_class_name: required(text()), input_stream_ids: names, parameters: dictionary })

const timeType = oneOf("event_time", "system_time", "current_time")

const timer = struct({
  time_type: timeType,
  delay: duration(0),
  streams: optional(names),
  streams_with_delays: optional(record(duration())),
  deduplicate_equal_timestamps: flag(true),
  swift: flag(false),
})

export const keyVisitor = struct({
  names: optional(names),
  external_names: optional(names),
  weak_external_names: optional(names),
  upstream_streams: optional(names),
  bucket_count: atLeast(1, integer(8)),
})

export const joinOn = struct({ key_schema_override: optional(tableSchema), key_provider_streams: optional(names) })

const externalStateManager = struct({
  external_state_manager_class_name: aliased(text(SIMPLE_MANAGER), "class_name"),
  auto_preload: flag(true),
  parameters: dictionary,
})

const externalStateJoiner = struct({
  external_state_joiner_class_name: aliased(text(SIMPLE_JOINER), "class_name"),
  join_on: joinOn,
  auto_preload: flag(true),
  client_provider_resource_id: optional(text()),
  client_factory_resource_id: optional(text()),
  parameters: dictionary,
})

export const stateJoiner = struct({
  computation_id: required(text()),
  state_name: required(text()),
  join_on: joinOn,
  auto_preload: flag(true),
})

const percentile = struct({ value: between(0, 100, double(100)), delay: duration("1 minute") })

const watermarkGenerator = struct({
  out_of_orderness_bound: duration(0),
  use_source_watermark: flag(false),
  idle_partitions: optional(struct({ duration: duration("1 minute"), max_ratio: double(0.4) })),
  unavailable_partition_groups: struct({ max_unavailable_groups: integer(1), min_available_groups: integer(1) }),
  late_data_partitions: optional(percentile),
})

const eventTimestampAssigner = struct({
  column: optional(text()),
  format: oneOf("seconds", "milli_seconds", "iso8601", "micro_seconds"),
  limit_by_system_timestamp: flag(false),
})

const watermarkAlignment = struct({
  group_name: text("default-alignment-group"),
  drift_bound: duration("20 minutes"),
  read_delays: optional(record(duration())),
})

const watermarkStrategy = struct({
  event_timestamp_assigner: eventTimestampAssigner,
  watermark_generator: optional(watermarkGenerator),
  watermark_alignment: optional(watermarkAlignment),
  watermark_percentile: percentile,
})

export const writtenComputation = struct({
  computation_class_name: required(text()),
  parameters: dictionary,
  processing_function: optional(text()),
  processing_function_parameters: optional(dictionary),
  process_function_graph: optional(dictionary),
  group_by_schema: tableSchema,
  input_stream_ids: names,
  output_stream_ids: names,
  source_streams: record(source),
  sinks: record(sink),
  timer_streams: record(timer),
  key_visitor_streams: record(keyVisitor),
  external_state_managers: record(externalStateManager),
  external_state_joiners: record(externalStateJoiner),
  state_joiners: record(stateJoiner),
  streams_dependency: record(names),
  watermark_strategy: watermarkStrategy,
  required_resource_ids: record(resourceUse),
  allow_timer_self_dependency: flag(false),
  input_ordering: struct({
    time_type: timeType,
    stream_delays: record(duration()),
    stream_priorities: record(integer()),
  }),
  distribution_ordering: oneOf("strict", "relaxed"),
  timer_store_backend: oneOf("in_memory", "paged"),
  timer_page_size: atLeast(16, size(4096)),
  heavy_hitters: struct({
    window: duration("5 minutes"),
    threshold: between(0, 1, double(0.01)),
    limit: atLeast(0, integer(5)),
  }),
  pivot_finder: struct({ part_count: atLeast(0, integer(16)), window_size: atLeast(1, integer(16_384)) }),
  worker_group: text(),
  experimental_enable_non_uint_key: optional(flag()),
  use_compact_input_messages: optional(flag()),
  max_local_message_byte_size: optional(size()),
})

type Computation = TypeOf<typeof writtenComputation>

const completeComputation = (written: Computation): Computation => {
  const sources = Object.keys(written.source_streams)
  const timers = Object.keys(written.timer_streams)
  const arriving = [...written.input_stream_ids, ...sources]
  const strategy = written.watermark_strategy
  return {
    ...written,
    streams_dependency: recordOf<ReadonlyArray<string>>([
      ...timers.map((id) => [id, arriving] as const),
      ...written.output_stream_ids.map((id) => [id, [...arriving, ...timers]] as const),
      ...Object.entries(written.streams_dependency),
    ]),
    watermark_strategy: {
      ...strategy,
      watermark_generator:
        strategy.watermark_generator ?? (sources.length > 0 ? watermarkGenerator.fallback : undefined),
    },
  }
}

export const computation = completed(writtenComputation, completeComputation)

export const spec = struct({
  computations: record(computation),
  streams: record(stream),
  resources: record(resource),
  failure_handler: struct({ enabled: flag(false) }, { open: true }),
  validate_binary_version: flag(false),
  binary_version: text(),
  validate_binary_checksum: flag(false),
  binary_checksum: text(),
})
