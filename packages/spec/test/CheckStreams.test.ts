import { describe, it } from "@effect/vitest"
import { LogicalType, TableSchema } from "@weir/core"
import { type Case, expectCase, expectProblems, flow, HASH, pipeline, relay } from "./checking.ts"

describe("schemas and keys", () => {
  const key = (columns: string): { key: string } => ({ key: `group_by_schema=[${columns}]` })
  const hashed = (expression: string, mark: string): { key: string } =>
    key(`{name=h; type=uint64; required=%true; ${mark}expression="${expression}"}; {name=id; type=string}`)

  it.each<Case>([
    [
      "a stream has no sort order or expression",
      { streams: 'other={schema=[{name=a; type=int64; ✗sort_order=ascending; ✗expression="1"}]}' },
      "cannot be sorted",
      "cannot be computed",
    ],
    [
      "a computed column is uint64",
      key('✗{name=h; type=int64; expression="farm_hash(id)"}; {name=id; type=string}'),
      "must be uint64, not int64",
    ],
    [
      "a hash without required is a warning",
      key('⚠{name=h; type=uint64; expression="farm_hash(id)"}; {name=id; type=string}'),
      "Add required = %true",
    ],
    ["an expression uses columns of the key", hashed("farm_hash(idd)", "✗"), 'Did you mean "id"?'],
    ["an expression must parse", hashed("farm_hash(id", "✗"), "found its end"],
    ["a function that Weir lacks is a warning", hashed("bigb_hash(id)", "⚠"), "cannot compute"],
    ["a remainder is a warning", hashed("farm_hash(id) % 8", "⚠"), 'cannot use "%"'],
    ["a key has no double", key("{name=time; type=uint64}; ✗{name=price; type=double}"), "cannot be a double"],
    [
      "a key column is in every input",
      key("✗{name=tim; type=uint64}"),
      'is not in the stream "event". Did you mean "time"?',
    ],
    [
      "a key column has the input's type",
      key("✗{name=id; type=uint64}"),
      'is uint64, but string in the stream "event"',
    ],
    [
      "a nullable column cannot feed a required one",
      key(`${HASH}; ✗{name=id; type=string; required=%true}`),
      "can be null",
    ],
    ["a required column can feed a nullable one", key("{name=time; type=uint64}")],
    [
      "a cluster wants uint64 first and no sort order",
      key("⚠{name=id; type=string; ⚠sort_order=ascending}"),
      "must start with a uint64",
      "sort_order",
    ],
    ["a cluster wants a key", { key: "⚠group_by_schema=[]" }, "needs a key"],
  ])("%s", expectCase)
})

describe("streams", () => {
  const reply = "reply={schema=[{name=id; type=string}]}"
  const delays = (entries: string): string => `watermark_strategy={watermark_alignment={read_delays={${entries}}}}`

  it.each<Case>([
    [
      "an input has a producer",
      { inputs: "input_stream_ids=[✗evnt]" },
      'No computation produces the stream "evnt". Did you mean "event"?',
    ],
    ["a stream has one producer", { computations: relay("event", "✗total") }, 'both "count" and "relay"'],
    [
      "an undeclared stream is left to code",
      { outputs: "output_stream_ids=[⚠totals]" },
      'code must supply its schema. Did you mean "total"?',
    ],
    [
      "a computation cannot read its own output",
      { inputs: "input_stream_ids=[event; total]", outputs: "output_stream_ids=[✗total]" },
      "both an input and an output",
    ],
    [
      "a timer is not declared in streams",
      { count: "timer_streams={✗reply={}}", streams: reply },
      'cannot be in "streams"',
    ],
    [
      "a sink reads its own computation's outputs",
      { count: `sinks={s={sink_class_name=${flow("TClickHouseBatchingSink")}; input_stream_ids=[✗event]}}` },
      'is not an output of "count"',
    ],
    ["priorities name inputs", { count: "input_ordering={stream_priorities={✗total=1}}" }, "is not an input"],
    [
      "local messages cannot be read by a computation",
      { reader: "max_local_message_byte_size=10", inputs: "input_stream_ids=[✗event]" },
      "Only sinks",
    ],
    [
      "event time comes from a column",
      { reader: "watermark_strategy={event_timestamp_assigner={⚠column=tyme}}" },
      'Did you mean "time"?',
    ],
    [
      "an input has no dependencies",
      { count: "streams_dependency={✗event=[]}" },
      "is not a timer, a key visitor or an output",
    ],
    [
      "a parent is a stream of the computation",
      { count: "streams_dependency={total=[✗evnt]}" },
      'Did you mean "event"?',
    ],
    [
      "a timer cannot depend on an output",
      { count: "timer_streams={t={}}; streams_dependency={t=[✗total]}" },
      "cannot depend on the output",
    ],
    [
      "a timer cannot depend on itself",
      { count: "timer_streams={t={}}; streams_dependency={t=[✗t]}" },
      "allow_timer_self_dependency",
    ],
    [
      "a timer can be allowed to depend on itself",
      { count: "timer_streams={t={}}; streams_dependency={t=[t]}; allow_timer_self_dependency=%true" },
    ],
    [
      "a loop is one error",
      {
        inputs: "input_stream_ids=[event; reply]",
        count: "timer_streams={t={}}",
        computations: relay("✗total", "reply"),
        streams: reply,
      },
      '"total" -> "reply" -> "count/t" -> "total"',
    ],
    [
      "explicit dependencies cut a loop",
      {
        inputs: "input_stream_ids=[event; reply]",
        count: "streams_dependency={total=[event]}",
        computations: relay("total", "reply"),
        streams: reply,
      },
    ],
    ["a read delay can close a cycle", { reader: delays('✗total="1s"') }, "Remove this read delay"],
    ["a read delay names a stream", { reader: delays('✗totl="1s"') }, 'Did you mean "total"?'],
    [
      "a generator and read delays need a source",
      {
        class: "⚠computation_class_name=Mine",
        count: "watermark_strategy={✗watermark_generator={}; watermark_alignment={✗read_delays={event=1}}}",
      },
      "Mine",
      "needs a source",
      "needs a source",
    ],
  ])("%s", expectCase)

  it("takes schemas from code, and then wants one for every stream", () => {
    const streams = new Map([["reply", TableSchema.make([{ name: "id", type: LogicalType.simple("int64") }])]])
    const text = pipeline({
      key: `group_by_schema=[${HASH}; ✗{name=id; type=string}]`,
      inputs: "input_stream_ids=[reply]",
      computations: relay("event", "reply; ✗other"),
    })
    expectProblems(text, ['but int64 in the stream "reply"', '"other" has no schema'], { streams })
  })
})
