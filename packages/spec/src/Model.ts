/**
 * The parts of a pipeline config, under YTsaurus Flow's field names and with its defaults filled in. Each schema decodes
 * a YSON value, skips unknown fields and fails on invalid ones; `Config` reads the same models without failing.
 */
import type { Yson } from "@weir/yson"
import type * as Schema from "effect/Schema"
import * as Dynamic from "./internal/model/dynamic.ts"
import { runner } from "./internal/model/runner.ts"
import type { TypeOf } from "./internal/model/shape.ts"
import * as Static from "./internal/model/static.ts"
import { toSchema } from "./internal/model/toSchema.ts"

/** A whole config file. Every computation of `spec` has an entry in `dynamic_spec.computations`. */
export interface RunnerConfig extends TypeOf<typeof runner> {}
export const RunnerConfig: Schema.Codec<RunnerConfig, Yson.Value> = toSchema(runner)

/** The static spec: the pipeline's topology. */
export interface Spec extends TypeOf<typeof Static.spec> {}
export const Spec: Schema.Codec<Spec, Yson.Value> = toSchema(Static.spec)

/** `streams_dependency` has an entry for every timer and output, and a source implies a `watermark_generator`. */
export interface ComputationSpec extends TypeOf<typeof Static.computation> {}
export const ComputationSpec: Schema.Codec<ComputationSpec, Yson.Value> = toSchema(Static.computation)

/** An entry of `streams`. It may be left out where code supplies the schema. */
export interface StreamSpec extends TypeOf<typeof Static.stream> {}
export const StreamSpec: Schema.Codec<StreamSpec, Yson.Value> = toSchema(Static.stream)

/** An entry of `resources`, which computations name in `required_resource_ids`. */
export interface ResourceSpec extends TypeOf<typeof Static.resource> {}
export const ResourceSpec: Schema.Codec<ResourceSpec, Yson.Value> = toSchema(Static.resource)

/** An entry of `source_streams`. Its `parameters` are kept as written. */
export interface SourceSpec extends TypeOf<typeof Static.source> {}
export const SourceSpec: Schema.Codec<SourceSpec, Yson.Value> = toSchema(Static.source)

/** An entry of `sinks`. Its `input_stream_ids` are outputs of its own computation. */
export interface SinkSpec extends TypeOf<typeof Static.sink> {}
export const SinkSpec: Schema.Codec<SinkSpec, Yson.Value> = toSchema(Static.sink)

/** An entry of `timer_streams`. By default it goes by event time, and equal timers collapse. */
export interface TimerSpec extends TypeOf<typeof Static.timer> {}
export const TimerSpec: Schema.Codec<TimerSpec, Yson.Value> = toSchema(Static.timer)

/** An entry of `key_visitor_streams`: the states whose keys it passes over. Its period is in the dynamic spec. */
export interface KeyVisitorSpec extends TypeOf<typeof Static.keyVisitor> {}
export const KeyVisitorSpec: Schema.Codec<KeyVisitorSpec, Yson.Value> = toSchema(Static.keyVisitor)

/** A table that the computation alone writes, at `parameters.path`. */
export interface ExternalStateManagerSpec extends TypeOf<typeof Static.externalStateManager> {}
export const ExternalStateManagerSpec: Schema.Codec<ExternalStateManagerSpec, Yson.Value> = toSchema(
  Static.externalStateManager,
)

/** A table that the computation only reads, at `parameters.path`. */
export interface ExternalStateJoinerSpec extends TypeOf<typeof Static.externalStateJoiner> {}
export const ExternalStateJoinerSpec: Schema.Codec<ExternalStateJoinerSpec, Yson.Value> = toSchema(
  Static.externalStateJoiner,
)

/** Reads the internal state of another computation. */
export interface StateJoinerSpec extends TypeOf<typeof Static.stateJoiner> {}
export const StateJoinerSpec: Schema.Codec<StateJoinerSpec, Yson.Value> = toSchema(Static.stateJoiner)

/** The key by which a joiner is read, and the streams that give one. By default, each input's own key. */
export interface JoinOn extends TypeOf<typeof Static.joinOn> {}
export const JoinOn: Schema.Codec<JoinOn, Yson.Value> = toSchema(Static.joinOn)

/** How a computation's outputs get their event times, and its sources their watermarks. */
export interface WatermarkStrategy extends TypeOf<typeof Static.watermarkStrategy> {}
export const WatermarkStrategy: Schema.Codec<WatermarkStrategy, Yson.Value> = toSchema(Static.watermarkStrategy)

/** The output column that holds the event time. Without one, an output inherits its parent's. */
export interface EventTimestampAssigner extends TypeOf<typeof Static.eventTimestampAssigner> {}
export const EventTimestampAssigner: Schema.Codec<EventTimestampAssigner, Yson.Value> = toSchema(
  Static.eventTimestampAssigner,
)

/** How far a source's watermark stays behind its rows, and when a silent partition is passed over. */
export interface WatermarkGenerator extends TypeOf<typeof Static.watermarkGenerator> {}
export const WatermarkGenerator: Schema.Codec<WatermarkGenerator, Yson.Value> = toSchema(Static.watermarkGenerator)

/** Keeps the sources of one group within `drift_bound` of each other in event time. */
export interface WatermarkAlignment extends TypeOf<typeof Static.watermarkAlignment> {}
export const WatermarkAlignment: Schema.Codec<WatermarkAlignment, Yson.Value> = toSchema(Static.watermarkAlignment)

/** What can be tuned while a pipeline runs. */
export interface DynamicSpec extends TypeOf<typeof Dynamic.spec> {}
export const DynamicSpec: Schema.Codec<DynamicSpec, Yson.Value> = toSchema(Dynamic.spec)

/** One computation's batch sizes, caches, limits and dynamic parameters. */
export interface DynamicComputationSpec extends TypeOf<typeof Dynamic.computation> {}
export const DynamicComputationSpec: Schema.Codec<DynamicComputationSpec, Yson.Value> = toSchema(Dynamic.computation)
