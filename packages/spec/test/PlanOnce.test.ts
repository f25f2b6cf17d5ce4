import { expect, it } from "@effect/vitest"
import { Column, Computation, FlowStreams, Parameters, Pipeline, StateDescriptors } from "@weir/core"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { Planner } from "../src/unstable.ts"
import { load, manager, type Parts, pipeline } from "./checking.ts"

const count = Computation.make("count", {
  inputs: [FlowStreams.typed("event", { id: Column.String })],
  onMessage: () => Effect.void,
})

const messages = (parts: Parts, code: Partial<Computation.Any> = {}): Array<string> =>
  Planner.check(Pipeline.make("test", { computations: [{ ...count, ...code }] }), load(pipeline(parts)))
    .filter(({ path }) => path[0] === "spec")
    .map(({ severity, message }) => `${severity}: ${message}`)

it("reports an event time from a missing column once", () => {
  expect(messages({ reader: "watermark_strategy={event_timestamp_assigner={column=tme}}" })).toEqual([
    expect.stringMatching(/^error: .*Did you mean "time"/),
  ])
})

it("says which columns fit which format of an event time", () => {
  const text = pipeline({ reader: "watermark_strategy={event_timestamp_assigner={column=time; format=iso8601}}" })
  const config = load(text.replace("name=time; type=uint64", "name=time; type=datetime"))
  const problems = Planner.check(Pipeline.make("test", { computations: [count] }), config)
  expect(problems.filter(({ severity }) => severity === "error").map(({ message }) => message)).toEqual([
    expect.stringMatching(/is datetime, which does not fit .*Set format = seconds/),
  ])
})

it("reports a misspelt required parameter once", () => {
  expect(
    messages({ count: "parameters={wiat=1}" }, { parameters: Schema.Struct({ wait: Parameters.Duration }) }),
  ).toEqual([expect.stringMatching(/^error: .*"wait"/)])
})

it("reports a misspelt computation id once", () => {
  expect(messages({}, { id: "counts" })).toEqual([expect.stringContaining('Did you mean "counts"?')])
})

it("reports a bad type in a stream's schema once", () => {
  const outputs = [FlowStreams.typed("sums", { sum: Column.Int64 })]
  const parts = { outputs: "output_stream_ids=[sums]", streams: "sums={schema=[{name=sum; type=int46}]}" }
  expect(messages(parts, { outputs })).toEqual([expect.stringContaining('"int46"')])
})

it("reports an undeclared state beside another manager's fault", () => {
  const states = [StateDescriptors.external("/state")]
  expect(messages({ count: 'external_state_managers={"/unrelated"={parameters={}}}' }, { states })).toHaveLength(2)
})

it("reports a misspelt external_state_managers beside the state that it hides", () => {
  const states = [StateDescriptors.external("/state")]
  expect(messages({ count: `external_state_manager={"/state"=${manager("//state")}}` }, { states })).toEqual([
    expect.stringMatching(/^error: .*uses the state "\/state"/),
    expect.stringMatching(/^warning: .*Did you mean "external_state_managers"/),
  ])
})
