import { describe, expect, it } from "@effect/vitest"
import { Classes } from "../src/unstable.ts"
import { type Case, expectCase, flow, joiner, manager, type Parts } from "./checking.ts"

it("describes Flow's computation classes and no others", () => {
  expect(Classes.computation("NYT::NFlow::TSwiftPassthroughOrderedSourceComputation")).toEqual({
    family: "swiftSource",
    passthrough: true,
    companion: false,
  })
  expect(Classes.computation("NYT::NFlow::NCompanion::TTransformCompanionComputation")).toEqual({
    family: "transform",
    passthrough: false,
    companion: true,
  })
  expect(Classes.computation("constructor")).toBeUndefined()
})

describe("computations", () => {
  const swiftMap = `computation_class_name=${flow("TSwiftPassthroughComputation")}`
  const transformSource = flow("NCompanion::TTransformOrderedSourceCompanionComputation")
  const feed = `{source_class_name=${flow("TRandomSource")}}`

  it.each<Case>([
    ["a transform needs an input", { inputs: "✗input_stream_ids=[]" }, "needs a stream"],
    ["a visitor is input enough for a transform", { inputs: "key_visitor_streams={v={}}" }],
    ["a transform has no source", { count: `✗source_streams={s=${feed}}` }, 'A transform cannot have "source_streams"'],
    [
      "a transform has no generator or alignment",
      { count: "watermark_strategy={✗watermark_generator={}; ✗watermark_alignment={read_delays={event=1}}}" },
      "needs a source",
      "cannot have",
    ],
    [
      "a swift map needs inputs",
      { class: swiftMap, inputs: "✗input_stream_ids=[]; key_visitor_streams={v={}}" },
      "A swift map needs",
    ],
    [
      "a swift map has no sink or swift timer",
      {
        class: swiftMap,
        count: `✗sinks={s={sink_class_name=${flow("TClickHouseBatchingSink")}}}; timer_streams={t={✗swift=%true}}`,
      },
      '"sinks"',
      "swift timer",
    ],
    [
      "a swift source has no manager",
      { reader: `✗external_state_managers={"/s"=${manager("//t")}}` },
      "A swift source cannot have",
    ],
    [
      "a source's joiner has a key of its own",
      { reader: `external_state_joiners={✗"/j"=${joiner()}}` },
      'needs "key_schema_override"',
    ],
    [
      "a transform source has no timer or key",
      { readerClass: transformSource, reader: "✗timer_streams={t={}}; ✗group_by_schema=[{name=a; type=uint64}]" },
      '"timer_streams"',
      "has no key",
    ],
    [
      "a transform source has one source",
      { computations: `two={computation_class_name=${transformSource}; ✗source_streams={a=${feed}; b=${feed}}}` },
      "exactly one source, not 2",
    ],
    [
      "a process function class needs a function",
      { computations: `⚠f={computation_class_name=${flow("TProcessFunctionSourceComputation")}}` },
      '"processing_function"',
    ],
    [
      "a companion preloads its state",
      { count: 'external_state_managers={"/s"={✗auto_preload=%false; parameters={path="//t"}}}' },
      "must stay on",
    ],
    [
      "the processing mode is one of two",
      { count: "parameters={✗processing_mode=exactly_one}" },
      'Did you mean "exactly_once"?',
    ],
    [
      "internal states have no slash, and function ids no repeats",
      { count: 'parameters={internal_states=[a; ✗"/b"]; ✗function_ids=[f; f]}' },
      "no leading",
      "no repeats",
    ],
    [
      "compact messages need a uint key",
      { count: "experimental_enable_non_uint_key=%true; ✗use_compact_input_messages=%true" },
      "cannot go with",
    ],
  ])("%s", expectCase)
})

describe("connectors", () => {
  const source = (name: string, parameters: string, mark = ""): Parts => ({
    source: `source_class_name=${flow(name)}; ${mark}parameters={${parameters}}`,
  })
  const sink = (name: string, parameters: string, dynamic = ""): Parts => ({
    count: `sinks={s={sink_class_name=${flow(name)}; parameters={${parameters}}}}`,
    dynamic: `computations={count={sinks={s={parameters={${dynamic}}}}}}`,
  })
  const queue = 'queue_path="<cluster=a>//q"'
  const tables = "NStaticTableConnector::TSource"
  const http = 'url="https://example.org"; payload_column=id'

  it.each<Case>([
    [
      "missing parameters are warnings",
      source("TQueueSource", "", "⚠⚠"),
      '"queue_path" is missing',
      '"consumer_path" is missing',
    ],
    ["a misspelt parameter gets a hint", source("TRandomSource", "⚠finit=%true"), 'Did you mean "finite"?'],
    ["a consumer names its cluster", source("TQueueSource", `${queue}; ⚠consumer_path="//c"`), "<cluster=name>//c"],
    ["a path must parse", source("TQueueSource", `${queue}; ✗consumer_path="<cluster=a//c"`), 'no closing ">"'],
    [
      "a partition filter has rising ranges",
      source("TKafkaSource", "topic=t; group_id=g; partition_filter=[[0; 2]; ✗[3; 3]]"),
      "0 <= begin < end",
    ],
    [
      "a producer is on the queue's cluster",
      sink("TAsyncQueueSink", `${queue}; ✗producer_path="<cluster=b>//p"`),
      'The producer is on "b"',
    ],
    [
      "several clusters match as a set",
      sink(
        "TAsyncMultiClusterQueueSink",
        'use_clusters=%true; queue_path="<clusters=[a;b]>//q"; producer_path="<clusters=[b;a]>//p"',
      ),
    ],
    [
      "several clusters must match",
      sink("TAsyncMultiClusterQueueSink", `use_clusters=%true; ${queue}; ✗producer_path="<clusters=[b;a]>//p"`),
      '"a", "b"',
    ],
    [
      "only the sync sink routes to tablets",
      sink("TAsyncQueueSink", `${queue}; producer_path="<cluster=a>//p"; ✗tablet_count=2`),
      "Only TSyncQueueSink",
    ],
    [
      "tablets are routed in one way",
      sink("TSyncQueueSink", `${queue}; tablet_index_expression=x; ✗tablet_count=2`),
      "cannot go with",
    ],
    ["a tablet count needs a hash", sink("TSyncQueueSink", `${queue}; ✗tablet_count=2`), "needs"],
    [
      "an async table sink does not aggregate",
      sink("NSortedDynamicTable::TAsyncSink", 'table_path="//t"; ✗aggregate_columns=[a]'),
      "only TSyncSink",
    ],
    [
      "static tables are given in one way",
      source(tables, 'tables=["<cluster=a>//t"]; ✗tables_path="<cluster=a>//d"'),
      "cannot go with",
    ],
    ["static tables have no ranges", source(tables, 'tables=[✗"<cluster=a>//t[#1:#2]"]'), "no range"],
    ["a folder has a cluster or clusters", source(tables, '✗tables_path="<cluster=a;clusters=[b]>//d"'), "Keep one"],
    [
      "a URL is http or https",
      sink("TAsyncHttpSink", '✗url="ftp://example.org"; payload_column=id'),
      "an http or https URL",
    ],
    [
      "headers are valid, distinct and not the sink's own",
      sink("TAsyncHttpSink", `${http}; ✗✗✗✗headers={"a b"=x; Host=x; A=x; a=x; B="1\\n2"}`),
      "not an HTTP token",
      "set by the sink",
      "twice",
      "line break",
    ],
    [
      "an attempt fits in its request",
      sink("TAsyncHttpSink", http, '✗attempt_timeout="2m"'),
      '"attempt_timeout" (2m) must not exceed "request_timeout" (1m)',
    ],
    ["retries are bounded", sink("TAsyncHttpSink", http, "✗max_attempt_count=101"), "from 1 to 100"],
    [
      "Kafka's own settings are refused",
      {
        spec: `resources={k={resource_class_name=${flow("TKafkaClient")}; parameters={bootstrap_servers=b; ✗extra_config={"group.id"=g}}}}`,
      },
      "which the connector sets",
    ],
  ])("%s", expectCase)
})
