import { describe, it } from "@effect/vitest"
import { type Case, expectCase, flow, HASH, joiner, manager, relay, tuning } from "./checking.ts"

describe("timers", () => {
  const swift = "swift=%true; deduplicate_equal_timestamps=%false"

  it.each<Case>([
    [
      "a swift timer has no deduplication",
      { count: "timer_streams={t={✗swift=%true}}" },
      "deduplicate_equal_timestamps",
    ],
    [
      "a swift timer is not paged",
      { count: `timer_store_backend=paged; timer_streams={t={✗${swift}}}` },
      "cannot be paged",
    ],
    [
      "a swift timer shares its clock with no other",
      { count: `timer_streams={t={✗${swift}}; u={streams=[event]}}` },
      'as "u"',
    ],
    ["another time type is another clock", { count: `timer_streams={t={${swift}}; u={time_type=system_time}}` }],
    [
      "paged timers need the full percentile",
      {
        count: "timer_store_backend=paged; timer_streams={t={}}; watermark_strategy={watermark_percentile={✗value=99}}",
      },
      "of 100",
    ],
    [
      "a timer watches streams that exist",
      { count: "timer_streams={t={streams=[⚠evnt]; streams_with_delays={⚠totl=1}}}" },
      '"event"?',
      '"total"?',
    ],
  ])("%s", expectCase)
})

describe("states", () => {
  const byTime = "key_schema_override=[{name=time; type=uint64}]"
  const joins = (fields: string): string => `external_state_joiners={"/j"=${joiner(`join_on={${fields}}`)}}`
  const visits = (fields: string): string => `key_visitor_streams={v={${fields}}}`
  const writes = (path: string, mark = ""): string => `external_state_managers={"/s"=${manager(path, mark)}}`
  const sorted = (mark: string): string =>
    `{sink_class_name=${flow("NSortedDynamicTable::TSyncSink")}; parameters={${mark}table_path="//t"}}`
  const swept = `external_state_joiners={"/j"=${joiner(`class_name=${flow("TStaticTableKeyVisitorJoiner")}`)}}`

  it.each<Case>([
    [
      "a visitor needs a uint64 first in the key",
      { key: "group_by_schema=[{name=id; type=string}]", count: "key_visitor_streams={✗v={}}" },
      "starts with a uint64",
    ],
    ["a visitor's names are state names", { count: visits("names=[✗plain]") }, "must start with"],
    [
      "a visitor's external names are declared",
      { count: `${writes("//t")}; ${visits('external_names=[✗"/ss"]')}` },
      'Did you mean "/s"?',
    ],
    [
      "a weak name is a visitor-driven joiner",
      { count: `${writes("//t")}; ${swept}; ${visits('weak_external_names=["/j"; ✗"/s"]')}` },
      "visitor-driven",
    ],
    [
      "a weak name is not also a strong one",
      { count: `${swept}; ${visits('external_names=["/j"]; weak_external_names=[✗"/j"]')}` },
      "also in",
    ],
    [
      "a visitor waits for inputs or sources",
      { count: visits("upstream_streams=[✗total]") },
      "is not an input or a source",
    ],
    ["an output provides no keys", { count: joins("key_provider_streams=[✗total]") }, '"total" is not an input'],
    [
      "a listed input fits the override",
      { count: joins("key_provider_streams=[event]; key_schema_override=[✗{name=bank; type=string}]") },
      'not in the stream "event"',
    ],
    [
      "an unlisted input is not held to the override",
      { count: joins("key_schema_override=[{name=bank; type=string}]") },
    ],
    [
      "a listed timer's key fits the override",
      { count: `timer_streams={t={}}; ${joins(`key_provider_streams=[t]; ${byTime.replace("{", "✗{")}`)}` },
      'the key of the timer "t"',
    ],
    ["an override excludes visitors", { count: `${visits("")}; ${joins(`✗${byTime}`)}` }, "cannot feed"],
    [
      "an override's expressions are checked",
      { count: joins(`key_schema_override=[${HASH.replace("expr", "✗expr")}]`) },
      'no plain column "id"',
    ],
    [
      "a visitor-driven joiner has no override",
      { count: swept.replace("class_name", `join_on={✗${byTime}}; class_name`) },
      "follows the keys",
    ],
    [
      "a state joiner's target exists",
      { count: 'state_joiners={"/j"={✗computation_id=cont; ✗state_name=s}}' },
      'Did you mean "count"?',
      "must start with",
    ],
    [
      "a state joiner's key has its target's types",
      { count: `state_joiners={✗"/j"={computation_id=count; state_name="/s"; join_on={${byTime}}}}` },
      "joins by (time uint64)",
    ],
    [
      "two managers of one table are both named",
      { count: writes("//t"), computations: relay("total", "", writes("//t", "✗")) },
      'the manager "/s" of "count" and the manager "/s" of "relay"',
    ],
    [
      "a path with no cluster is on the pipeline's",
      { count: writes("//t"), computations: relay("total", "", writes("<cluster=home>//t", "✗")) },
      "written by both",
    ],
    [
      "another cluster has other tables",
      { count: writes("//t"), computations: relay("total", "", writes("<cluster=away>//t")) },
    ],
    [
      "a manager excludes a sink",
      { reader: `sinks={a=${sorted("")}}`, count: writes("//t", "✗") },
      'the sink "a" of "reader"',
    ],
    ["sinks can share a table", { count: `sinks={a=${sorted("")}; b=${sorted("")}}` }],
    ["R11: readers never conflict", { count: `${writes("//read")}; ${joins("")}` }],
    [
      "equal placeholders are only a warning",
      { count: writes("//<later>"), computations: relay("total", "", writes("//<later>", "⚠")) },
      "written by both",
    ],
  ])("%s", expectCase)
})

describe("resources and the dynamic spec", () => {
  const resource = (fields: string): string => `{resource_class_name=${flow("TYTClientFactory")}; ${fields}}`
  const files = `resources={a=${resource("dependencies={b={}}")}; b=${resource("file_providers={f={}}")}}`

  it.each<Case>([
    [
      "a required resource is declared",
      {
        count: "required_resource_ids={✗Cleint={}}",
        spec: `resources={Client=${resource("dependencies={✗gone={}}")}}`,
      },
      'Did you mean "Client"?',
      '"gone"',
    ],
    [
      "a resource is not both preloaded and always on",
      { spec: `resources={a=${resource("preload_required=%true; ✗always_on=%true")}}` },
      "cannot go with",
    ],
    [
      "the controller needs no files, even indirectly",
      { count: "required_resource_ids={✗a={}}", spec: files },
      'cannot load "b"',
    ],
    ["a worker can need files", { count: "required_resource_ids={a={controller=%false}}", spec: files }],
    [
      "dynamic entries tune what exists",
      { dynamic: "computations={reader={source_streams={⚠fed={}}; sinks={⚠out={}}}}; resources={⚠r={}}" },
      'Did you mean "feed"?',
      '"out"',
      '"r"',
    ],
    [
      "dynamic state names are state names",
      { dynamic: tuning("state_joiners={✗a={}}; state_manager={format_overrides={✗b={}}}") },
      '"a" must start',
      '"b" must start',
    ],
    [
      "a throttler is declared",
      { dynamic: `${tuning("✗input_rows_throttler_id=slwo")}; throttlers={slow={}}` },
      'Did you mean "slow"?',
    ],
    [
      "a throttler's class is declared",
      {
        dynamic: `${tuning("input_rows_throttler_id=t; ✗input_rows_throttler_class_id=lo")}; throttlers={t={classes={low={}}}}`,
      },
      'Did you mean "low"?',
    ],
    [
      "a throttler's class needs a throttler",
      { dynamic: tuning("✗input_bytes_throttler_class_id=low") },
      'needs "input_bytes_throttler_id"',
    ],
    [
      "a throttler meters rows or bytes",
      { dynamic: `${tuning("input_rows_throttler_id=t; ✗input_bytes_throttler_id=t")}; throttlers={t={}}` },
      "both rows and bytes",
    ],
  ])("%s", expectCase)
})
