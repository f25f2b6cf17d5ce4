import { describe, expect, it } from "@effect/vitest"
import { Yson } from "@weir/yson"
import * as fc from "fast-check"
import { Check, Config, Problem } from "../src/index.ts"
import {
  type Case,
  expectCase,
  expectProblems,
  flow,
  HASH,
  joiner,
  load,
  manager,
  pipeline,
  tuning,
} from "./checking.ts"

describe("fields", () => {
  it.each<Case>([
    ["a faultless config has no problem", {}],
    [
      "a repeated key is an error at the repeat",
      { count: "worker_group=a; ✗worker_group=b" },
      '"worker_group" is repeated',
    ],
    ["a wrong type is an error", { dynamic: tuning('✗batch_duration="soon"') }, 'expected a duration such as "10s"'],
    ["a number out of range is an error", { count: "✗timer_page_size=8" }, "expected at least 16, got 8"],
    [
      "a misspelt enum value gets a hint",
      { count: "timer_streams={t={✗time_type=event_tme}}" },
      'Did you mean "event_time"?',
    ],
    [
      "an unknown field is a warning",
      { count: "⚠timer_stream={}" },
      'Unknown field "timer_stream" in "count". Did you mean "timer_streams"?',
    ],
    ["a missing required field is an error at its map", { streams: "✗other={}" }, '"schema" is missing from "other"'],
    [
      "a misspelt required field is one error",
      { class: "✗computation_class_nam=Mine" },
      'Did you mean "computation_class_name"?',
    ],
    [
      "a list in place of a map says what to write",
      { count: "✗required_resource_ids=[Manager]" },
      'Write {"Manager" = …}',
    ],
    [
      "a broken schema is an error at the column",
      { streams: "other={schema=[{name=a; ✗type=strng}]}" },
      'Did you mean "string"?',
    ],
    [
      "a class name and its alias must agree",
      {
        count: `external_state_managers={"/s"={external_state_manager_class_name=${flow("TSimpleExternalStateManager")}; ✗class_name=Other; parameters={path="//t"}}}`,
      },
      "another name for",
    ],
    [
      "R10: managers are siblings of parameters",
      { count: `parameters={✗external_state_managers={"/s"=${manager("//t")}}}` },
      'is a sibling of "parameters"',
    ],
    [
      "R12: joiners are siblings of parameters",
      { count: "parameters={✗external_state_joiners={}}" },
      'is a sibling of "parameters"',
    ],
    [
      "R10: a manager needs a path",
      { count: 'external_state_managers={✗"/s"={}}' },
      '"path" is missing from the "parameters" of "/s"',
    ],
    [
      "a joiner's path may come later",
      { count: 'external_state_joiners={"/s"={⚠parameters={}}}' },
      '"path" is missing',
    ],
    [
      "a companion's other parameters are the user's own",
      { count: "parameters={window=5}", dynamic: tuning("parameters={limit=1}") },
    ],
    ["a passthrough takes no parameters of the user's", { reader: "parameters={⚠window=5}" }, 'Unknown field "window"'],
    [
      "abort_on_unrecognized_options makes unknown fields errors",
      { top: "abort_on_unrecognized_options=%true; ✗colour=1", count: "✗colour=1" },
      "colour",
      "colour",
    ],
    [
      "abort_on_specs_parseability_error covers parameters and dynamic ids",
      {
        top: "abort_on_specs_parseability_error=%true; ⚠colour=1",
        reader: "parameters={✗window=5}",
        dynamic: "computations={✗cuont={}}",
      },
      "colour",
      "window",
      'Did you mean "count"?',
    ],
    [
      "a vanilla launch needs a pool and a worker count",
      { top: "⚠vanilla={enable=%true; ⚠worker={}; title=x}" },
      '"pool"',
      '"count"',
    ],
  ])("%s", expectCase)

  it("warns once about a missing cluster_url and path", () => {
    expectProblems("⚠{spec={}}", ['needs "cluster_url" and "path"'])
  })

  it("needs a spec", () => {
    expectProblems("✗{dynamic_spec={computations={a={}}}}", ['"spec" is missing'])
  })
})

describe("a fault causes no further problems", () => {
  it.each<Case>([
    [
      "unreadable outputs",
      { outputs: "✗output_stream_ids=total", count: "streams_dependency={total=[event]}" },
      'Write ["total"]',
    ],
    ["unreadable inputs", { inputs: "input_stream_ids=[✗5]" }, 'Item 1 of "input_stream_ids"'],
    ["a broken key", { key: "group_by_schema=[✗{name=id}]", count: "key_visitor_streams={v={}}" }, 'it needs "type"'],
    [
      "a computation that is not a map",
      { computations: "✗other=5", dynamic: "computations={other={sinks={s={}}}}" },
      "expected a map",
    ],
    [
      "misplaced managers",
      { count: 'parameters={✗external_state_managers={}}; key_visitor_streams={v={external_names=["/s"]}}' },
      "sibling",
    ],
    [
      "a bad item, which shifts no later position",
      { inputs: "input_stream_ids=[event; event; ✗#; ✗nothing]" },
      "Item 3",
      "No computation produces",
    ],
  ])("%s", expectCase)
})

describe("names", () => {
  it.each<Case>([
    [
      "an id has only letters, digits, _ and -",
      { count: 'timer_streams={✗"a b"={}}', streams: '✗"x/y"={schema=[]}', dynamic: 'throttlers={✗"t:1"={}}' },
      '"a b" cannot be an id',
      '"x/y"',
      '"t:1"',
    ],
    [
      "ids of Object.prototype are ordinary ids",
      {
        inputs: "input_stream_ids=[event; ✗constructor]",
        count: "timer_streams={__proto__={}}; required_resource_ids={✗toString={}}",
      },
      "No computation produces",
      'not in "resources"',
    ],
    [
      "R4: a state name starts with a slash",
      { count: `external_state_managers={✗state=${manager("//t")}}` },
      'must start with "/", as in "/state"',
    ],
    [
      "R4: a state name has no empty part",
      { count: `external_state_joiners={✗"/a/"=${joiner()}; ✗"/a//b"=${joiner()}}` },
      "must not end",
      "must not contain",
    ],
    [
      "a name is not both a manager and a joiner",
      { count: `external_state_managers={"/s"=${manager("//t")}}; external_state_joiners={✗"/s"=${joiner()}}` },
      "both a manager and a joiner",
    ],
    [
      "a user's own class is a warning",
      { class: `⚠computation_class_name=${flow("TRacyPassthroughComputation")}` },
      "code must supply it",
    ],
    [
      "a near miss of Flow's class is an error",
      { source: `✗source_class_name=${flow("TQueueSorce")}` },
      `Did you mean ${flow("TQueueSource")}?`,
    ],
    [
      "a class without its inner namespace is an error",
      { class: `✗computation_class_name=${flow("TTransformCompanionComputation")}` },
      "NCompanion::",
    ],
    [
      "a class with no namespace gets a hint",
      { source: "⚠source_class_name=TQueueSource" },
      `Did you mean ${flow("TQueueSource")}?`,
    ],
    [
      "a class of another kind is an error, also under the alias",
      { count: `external_state_managers={"/s"={✗class_name=${flow("TSimpleExternalStateJoiner")}}}` },
      "among the external state joiner classes",
    ],
  ])("%s", expectCase)
})

describe("for the engine", () => {
  it("leaves out what matters only on a cluster", () => {
    const text = pipeline({
      top: "vanilla={}",
      source: `source_class_name=${flow("TQueueSource")}`,
      class: "computation_class_name=Mine",
      key: "group_by_schema=[{name=id; type=string}]",
      count: "required_resource_ids={Gone={}}",
      spec: "resources={a={colour=1}}",
    }).replace('cluster_url=home; path="//pipeline";', "")
    expectProblems(text, [], { engine: true })
  })

  it("keeps one table for a path, whatever its cluster or look", () => {
    const count = `external_state_managers={"/a"=${manager("<cluster=away>//<t>")}; "/b"=${manager("//<t>", "✗")}}`
    expectProblems(pipeline({ count }), ["written by both"], { engine: true })
  })
})

describe("the report", () => {
  it("has every problem, in the order of the file", () => {
    const text = pipeline({
      top: "⚠colour=red",
      source: `✗source_class_name=${flow("TRandomSorce")}`,
      key: `group_by_schema=[${HASH}; ✗{name=id; type=int64}]`,
      inputs: "input_stream_ids=[event; ✗evnt]",
      count: `external_state_managers={✗state=${manager("//t")}}; timer_streams={t={✗delay=-1}}`,
      dynamic: "✗target_state=running",
    })
    expectProblems(text, ["colour", "TRandomSource", "int64", "evnt", "state name", "delay", "running"])
  })

  it("gives paths from the root", () => {
    const [problem] = Check.check(load(pipeline({ inputs: "input_stream_ids=[event; gone]" })))
    expect(problem.path).toEqual(["spec", "computations", "count", "input_stream_ids", 1])
    expect(Problem.format(problem)).toMatch(/^14:34: error: No computation produces/)
  })

  it("survives any value at any place", () => {
    const { document } = load(
      pipeline({
        count: `timer_streams={t={swift=%true}}; key_visitor_streams={v={external_names=["/s"]}}; streams_dependency={t=[event]};
          external_state_managers={"/s"=${manager("//t")}}; state_joiners={"/j"={computation_id=count; state_name="/s"}}`,
        dynamic: `${tuning("input_rows_throttler_id=t; input_rows_throttler_class_id=c")}; throttlers={t={classes={c={}}}}`,
      }),
    )
    const change = (node: Yson.Value, [step, ...rest]: Array<number>, value: Yson.Value): Yson.Value => {
      if (step === undefined || !(Yson.isMap(node) || Yson.isList(node))) return value
      const entries = [...node.entries()].map(
        ([key, item], index, all) => [key, index === step % all.length ? change(item, rest, value) : item] as const,
      )
      return Yson.isList(node)
        ? entries.map(([, item]) => item)
        : new Map(entries.map(([key, item]) => [String(key), item]))
    }
    const junk = fc.constantFrom("#", "-1", "%nan", '""', "__proto__", "[]", "[#]", "{}", "{constructor={}}", "<a=1>x")
    fc.assert(
      fc.property(fc.array(fc.nat(), { minLength: 1, maxLength: 7, size: "max" }), junk, (steps, text) => {
        const config = load(Yson.toText(change(document, steps, Yson.parseUnsafe(text))))
        for (const { message } of Check.check(config)) expect(message).not.toMatch(/undefined|\[object/)
        expect(JSON.parse(Config.toJson(config, { defaults: true }))).toHaveProperty("spec")
      }),
      { numRuns: 300 },
    )
  })
})
