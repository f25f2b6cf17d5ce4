// A pipeline that counts the events of each key, and emits each count.
import { workspace } from "../weir.ts"

const CODE = `
import { existsSync, rmSync } from "node:fs"
import { Column, Computation, FlowStreams, OutputCollector, Pipeline, RuntimeContext, StateDescriptors } from "@weir/core"
import * as Effect from "effect/Effect"

const key = { id: Column.Uint64.required }
const Event = FlowStreams.typed("event", key)
const Count = FlowStreams.typed("count", { ...key, count: Column.Int64Number })
const Counts = StateDescriptors.external("/counts", { count: Column.Int64Number })

const counter = Computation.make("counter", {
  inputs: [Event],
  outputs: [Count],
  states: [Counts],
  key,
  onMessage: Effect.fnUntraced(function* (message) {
    const state = yield* RuntimeContext.getState(Counts, message)
    const count = ((yield* state.getOrDefault).count ?? 0) + 1
    yield* state.set({ count })
    yield* OutputCollector.addMessage(Count, { id: message.payload.id, count })
    if (!existsSync("stall")) return
    rmSync("stall")
    process.kill(process.pid, "SIGSTOP")
  }),
})

export default Pipeline.make("counter", { computations: [counter] })
`

export interface Declared {
  readonly client: string
  readonly source: string
  readonly sink: string
  readonly required?: string
}

/** With connectors that have these parameters. */
const specOf = ({ client, source, sink, required = "KafkaClient = {}" }: Declared): string => `{
spec = {
  resources = {KafkaClient = {resource_class_name = "NYT::NFlow::TKafkaClient"; parameters = {${client}}}};
  computations = {
    reader = {
      computation_class_name = "NYT::NFlow::TSwiftPassthroughOrderedSourceComputation";
      source_streams = {topic = {source_class_name = "NYT::NFlow::TKafkaSource"; parameters = {${source}}}};
      output_stream_ids = [event];
      required_resource_ids = {${required}};
    };
    counter = {
      computation_class_name = "NYT::NFlow::NCompanion::TTransformCompanionComputation";
      input_stream_ids = [event];
      output_stream_ids = [count];
      group_by_schema = [{name = hash; type = uint64; required = %true; expression = "farm_hash(id)"}; {name = id; type = uint64}];
      external_state_managers = {"/counts" = {parameters = {path = "//test/counts"}}};
      sinks = {topic = {sink_class_name = "NYT::NFlow::TKafkaSink"; input_stream_ids = [count]; parameters = {${sink}}}};
      required_resource_ids = {${required}};
    };
  };
}}`

export const counter = (declared: Declared = { client: "bootstrap_servers = unused", source: "", sink: "" }) =>
  workspace({ "pipeline.ts": CODE, "pipeline.yson": specOf(declared) })

export const events = (...ids: Array<number | bigint>): Array<string> => ids.map((id) => `{"id":${id}}`)
