// A computation's spec, as a worker holds it and writes it out: with its defaults, and with schemas in their full form.
import { Parameters, TableSchema } from "@weir/core"
import { Yson } from "@weir/yson"
import * as Result from "effect/Result"

export const CLASSES = {
  transform: "NYT::NFlow::NCompanion::TTransformCompanionComputation",
  swiftMap: "NYT::NFlow::NCompanion::TSwiftMapCompanionComputation",
  swiftSource: "NYT::NFlow::NCompanion::TSwiftOrderedSourceCompanionComputation",
  transformSource: "NYT::NFlow::NCompanion::TTransformOrderedSourceCompanionComputation",
}

export type Kind = keyof typeof CLASSES

export const map = (text: string): Yson.Dictionary => Yson.parseUnsafe(`{${text}}`) as Yson.Dictionary

export const schema = (given: string | Yson.Value): TableSchema.TableSchema =>
  Result.getOrThrow(TableSchema.fromYson(typeof given === "string" ? Yson.parseUnsafe(given) : given))

const DEFAULTS = map(`
  group_by_schema = []; input_stream_ids = []; output_stream_ids = []; streams_dependency = {};
  watermark_strategy = {
    event_timestamp_assigner = {format = seconds; limit_by_system_timestamp = %false};
    watermark_percentile = {value = 100.; delay = 60000};
  };
  required_resource_ids = {CompanionManager = {worker = %true; controller = %false}};
  parameters = {}; timer_streams = {}; key_visitor_streams = {}; source_streams = {}; sinks = {};
  external_state_managers = {}; external_state_joiners = {}; state_joiners = {};
  input_ordering = {time_type = event_time; stream_delays = {}}; distribution_ordering = strict; worker_group = "";
  allow_timer_self_dependency = %false; a_field_of_a_later_release = <a = 1>[#]`)

const ENTRY_DEFAULTS = {
  timer_streams: map("time_type = event_time; deduplicate_equal_timestamps = %true"),
  key_visitor_streams: map("bucket_count = 8"),
  source_streams: map("parameters = {}"),
  external_state_managers: map('external_state_manager_class_name = "NYT::NFlow::TSimpleExternalStateManager"'),
  external_state_joiners: map(`external_state_joiner_class_name = "NYT::NFlow::TSimpleExternalStateJoiner";
    join_on = {}; auto_preload = %true`),
}

const DYNAMIC_DEFAULTS = map(`draining = %false; empty_batch_backoff = 250; lease_check_period = 60000;
  batch_duration = 1000; max_rows_per_batch = 1000; parameters = {}; source_streams = {}; tracer = {}`)

const withFullSchemas = (value: Yson.Value, name = ""): Yson.Value => {
  if (name === "group_by_schema" || name === "key_schema_override") return TableSchema.toYson(schema(value))
  if (name === "parameters" || !Yson.isMap(value)) return value
  return new Map([...value].map(([key, each]) => [key, withFullSchemas(each, key)]))
}

export class JobSpec {
  readonly kind: Kind
  readonly inputs: ReadonlyArray<string>
  readonly sources: ReadonlyArray<string>
  readonly outputs: ReadonlyArray<string>
  readonly timerStreams: ReadonlyArray<string>
  readonly dependencies: Record<string, ReadonlyArray<string>>
  readonly internalStates: ReadonlyArray<string>
  readonly managers: ReadonlyArray<string>
  readonly joiners: Record<string, { key_schema_override?: unknown; key_provider_streams?: ReadonlyArray<string> }>
  readonly needsOneParent: boolean
  readonly bytes: Uint8Array

  constructor(written: Yson.Dictionary) {
    const whole = new Map([...DEFAULTS, ...written])
    for (const [section, defaults] of Object.entries(ENTRY_DEFAULTS)) {
      const entries = [...(whole.get(section) as ReadonlyMap<string, Yson.Dictionary>)]
      whole.set(section, new Map(entries.map(([id, entry]) => [id, new Map([...defaults, ...entry])])))
    }
    const spec = Parameters.toPlain(whole) as Record<string, any>
    this.kind = (Object.keys(CLASSES) as Array<Kind>).find((kind) => CLASSES[kind] === spec.computation_class_name)!
    const isSwift = this.kind.startsWith("swift")
    this.inputs = spec.input_stream_ids
    this.sources = Object.keys(spec.source_streams)
    this.outputs = spec.output_stream_ids
    this.timerStreams = Object.keys(spec.timer_streams)
    const arriving = [...this.inputs, ...this.sources]
    this.dependencies = Object.fromEntries([
      ...this.timerStreams.map((id) => [id, arriving]),
      ...this.outputs.map((id) => [id, [...arriving, ...this.timerStreams]]),
      ...Object.entries(spec.streams_dependency),
    ])
    this.internalStates = isSwift ? [] : (spec.parameters.internal_states ?? [])
    this.managers = this.kind === "transform" ? Object.keys(spec.external_state_managers) : []
    this.joiners = Object.fromEntries(
      Object.entries<any>(isSwift ? {} : spec.external_state_joiners).map(([name, { join_on }]) => [name, join_on]),
    )
    this.needsOneParent =
      isSwift && !(this.kind === "swiftMap" && spec.parameters.allow_batching_with_relaxed_guarantees === true)
    whole.set("streams_dependency", new Map(Object.entries(this.dependencies)))
    this.bytes = Yson.toBinary(withFullSchemas(whole))
  }
}

export const dynamicSpec = (parameters: Yson.Dictionary): Uint8Array =>
  Yson.toBinary(new Map([...DYNAMIC_DEFAULTS, ["parameters", parameters]]))
