// A user's pipeline: it adds up each user's payments, and emits every new total.

export const totalsCode = ({ top = "", inHandler = "", ending = "export default pipeline" } = {}): string => `
import { Column, Computation, FlowStreams, OutputCollector, Pipeline, RuntimeContext, StateDescriptors } from "@weir/core"
import { Context, Effect, Layer } from "effect"
${top}
const Payment = FlowStreams.typed("payment", { user: Column.String.required, amount: Column.Int64.required })
const Total = FlowStreams.typed("total", { user: Column.String, total: Column.Int64 })
const Spent = StateDescriptors.external("/spent", { total: Column.Int64.withDefault(0n) })
const add = Computation.make("add", {
  inputs: [Payment],
  outputs: [Total],
  states: [Spent],
  onMessage: Effect.fnUntraced(function* (message) {
    let { user, amount } = message.payload
    ${inHandler}
    const state = yield* RuntimeContext.getState(Spent, message)
    const total = (yield* state.getOrDefault).total + amount
    yield* state.set({ total })
    yield* OutputCollector.addMessage(Total, { user, total })
  }),
})
const pipeline = Pipeline.make("totals", { computations: [add] })
${ending}
`

export const totalsConfig = `computations = {
  reader = {
    computation_class_name = "NYT::NFlow::TSwiftPassthroughOrderedSourceComputation";
    source_streams = {queue = {source_class_name = "NYT::NFlow::TQueueSource"}};
    output_stream_ids = [payment];
  };
  add = {
    computation_class_name = "NYT::NFlow::NCompanion::TTransformCompanionComputation";
    input_stream_ids = [payment];
    output_stream_ids = [total];
    group_by_schema = [
      {name = hash; type = uint64; required = %true; expression = "farm_hash(user)"};
      {name = user; type = string};
    ];
    external_state_managers = {"/spent" = {parameters = {path = "//shop/spent"}}};
  };
};
`

export const totalsFiles = (code = totalsCode()): Record<string, string> => ({
  "app/pipeline.ts": code,
  "app/pipeline.yson": totalsConfig,
  "in.csv": "user,amount\nann,70\nbob,20\nann,45\n",
})

export const TOTALS = '{"user":"ann","total":70}\n{"user":"bob","total":20}\n{"user":"ann","total":115}\n'

export const FILE_FLAGS = ["--input", "payment=in.csv", "--output", "total=out.jsonl"]

export const RUN = ["run", "app", "--store", "s.db", "--create-tables", ...FILE_FLAGS]
