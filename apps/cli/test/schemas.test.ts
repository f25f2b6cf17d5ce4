// Pipelines whose rows a Schema describes, from the files that they read to the tables and files that they write.
import { describe, expect, it } from "vitest"
import { lines, workspace } from "./weir.ts"

const code = (declared: string) => `
import { Computation, FlowStreams, OutputCollector, Pipeline, RuntimeContext, StateDescriptors, Column } from "@weir/core"
import { BigDecimal, Effect, Schema } from "effect"

const Order = Schema.Struct({
  user: Schema.String,
  at: Schema.DateTimeUtcFromString,
  price: Schema.BigDecimal,
  item: Schema.Struct({ count: Schema.Int.check(Schema.isGreaterThan(0)), madeOn: Schema.optional(Schema.Date) }),
  tags: Schema.optional(Schema.Record(Schema.String, Schema.Int)),
})
const [Orders, Copies] = [FlowStreams.typed("order", Order), FlowStreams.typed("copy", Order)]
const Total = StateDescriptors.external("/total", Schema.Struct({
  sum: Schema.BigDecimal.pipe(Schema.withConstructorDefault(Effect.succeed(BigDecimal.fromBigInt(0n)))),
  last: Schema.optional(Schema.DateTimeUtc),
}))
const job = Computation.make("job", {
  inputs: [Orders],
  outputs: [Copies],
  ${declared && "key: { user: Column.String }, states: [Total],"}
  onMessage: Effect.fnUntraced(function* (message) {
    const { price, at } = message.payload
    ${declared && "yield* (yield* RuntimeContext.getState(Total, message)).update(({ sum }) => ({ sum: BigDecimal.sum(sum, price), last: at }))"}
    yield* OutputCollector.addMessage(Copies, message.payload)
  }),
})
export default Pipeline.make("shop", { ${declared} computations: [job] })
`

const DECLARED = { "app/pipeline.ts": code('sources: [Pipeline.source(Orders, { time: "at", lateness: "1 day" })],') }

const config = (computations: string) => ({
  "app/pipeline.ts": code(""),
  "app/pipeline.yson": `computations = {${computations}}`,
})

const QUEUE = '{source_class_name = "NYT::NFlow::TQueueSource"}'

const PASSTHROUGH = config(`
  read = {
    computation_class_name = "NYT::NFlow::TSwiftPassthroughOrderedSourceComputation";
    source_streams = {queue = ${QUEUE}};
    output_stream_ids = [order];
  };
  job = {
    computation_class_name = "NYT::NFlow::NCompanion::TTransformCompanionComputation";
    input_stream_ids = [order];
    output_stream_ids = [copy];
    group_by_schema = [{name = hash; type = uint64; required = %true; expression = "farm_hash(user)"}; {name = user; type = string}];
  }`)

const SOURCE_WITH_CODE = config(`
  job = {
    computation_class_name = "NYT::NFlow::NCompanion::TSwiftOrderedSourceCompanionComputation";
    source_streams = {order = ${QUEUE}};
    output_stream_ids = [copy];
  }`)

const FIRST =
  '{"user":"a","at":"2024-02-01T10:00:00+01:00","price":0.10,"x":1,"item":{"Count":"2","made_on":"3 Feb 1950","x":[]},"tags":{"b":1}}'
const SECOND = '{"user":"a","at":"1 Feb 2024 09:30","price":"12345678901234567890.2","item":{"count":1}}'
const BAD = '{"user":"a","at":"2024-02-01T09:10:00Z","price":1,"item":{"count":0}}'

const COPIES = [
  '{"user":"a","at":"2024-02-01T09:00:00.000Z","price":"0.1","item":{"count":2,"madeOn":"1950-02-03T00:00:00.000Z"},"tags":{"b":1}}',
  '{"user":"a","at":"2024-02-01T09:30:00.000Z","price":"12345678901234567890.2","item":{"count":1,"madeOn":null},"tags":null}',
]

const REASON = 'Column "item": field "count": Expected a value greater than 0, got 0'

const run = (input: string, output: string) => [
  "run",
  "app",
  "--create-tables",
  "--input",
  `order=${input}`,
  "--output",
  `copy=${output}`,
]

describe("a pipeline with Schemas", () => {
  it("reads nested values as files have them, and keeps exact state", async () => {
    const { ok, read } = workspace({ ...DECLARED, "in.jsonl": `${FIRST}\n${SECOND}\n` })
    await ok(...run("in.jsonl", "out.jsonl"))
    expect(lines(read("out.jsonl"))).toEqual(COPIES)
    expect(JSON.parse(await ok("table", "scan", "//shop/total"))).toEqual({
      user: "a",
      sum: "12345678901234567890.3",
      last: "2024-02-01T09:30:00.000Z",
    })
  })

  it.each(["csv", "yson"])("reads its own %s again", async (format) => {
    const { ok, read } = workspace({ ...DECLARED, "in.jsonl": `${FIRST}\n${SECOND}\n` })
    await ok(...run("in.jsonl", `between.${format}`), "--store", "first.db")
    await ok(...run(`between.${format}`, "out.jsonl"), "--store", "second.db")
    expect(lines(read("out.jsonl"))).toEqual(COPIES)
  })

  it.each([
    ["its code", DECLARED],
    ["a passthrough", PASSTHROUGH],
    ["a source with code", SOURCE_WITH_CODE],
  ])("stops at a row that fails a check, or sets it aside, when %s reads it", async (_, files) => {
    const { ok, weir, read } = workspace({ ...files, "in.jsonl": `${FIRST}\n${BAD}\n${SECOND}\n` })
    const stopped = await weir(...run("in.jsonl", "out.jsonl"))
    expect(stopped).toMatchObject({ code: 1, stderr: expect.stringContaining(`in.jsonl, line 2: ${REASON}`) })

    await ok(...run("in.jsonl", "out.jsonl"), "--bad-rows", "dead-letter")
    expect(lines(read("out.jsonl"))).toEqual(COPIES)
    const letters = lines(await ok("dead-letters", "list", "app")).map((line) => JSON.parse(line))
    expect(letters).toMatchObject([{ position: "in.jsonl, line 2", error: REASON }])
  })
})
