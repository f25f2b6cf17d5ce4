import { describe, expect, it } from "@effect/vitest"
import { Column, Computation, FlowStreams, Parameters, Pipeline, StateDescriptors, TableSchema } from "@weir/core"
import { Plan as CorePlan, PlanChecks } from "@weir/core/unstable"
import { Yson } from "@weir/yson"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import type { Problem } from "../src/index.ts"
import { Planner } from "../src/unstable.ts"
import { flow, HASH, load, manager, type Parts, pipeline, relay, tuning } from "./checking.ts"

const Event = FlowStreams.typed("event", { id: Column.String })
const Total = FlowStreams.typed("total", { id: Column.String })
const State = StateDescriptors.external("/state", { count: Column.Int64 })

type Code = Partial<Computation.Any>

const count = Computation.make("count", { inputs: [Event], outputs: [Total], onMessage: () => Effect.void })

const codeOf = (...changes: Array<Code>): Pipeline.Any =>
  Pipeline.make("test", { computations: changes.map((change) => ({ ...count, ...change })) })

const planOf = (parts: Parts, code: Code = {}): CorePlan.Plan =>
  Effect.runSync(Planner.make(codeOf(code), load(pipeline(parts)))).plan

const managers = (entries: string): string => `external_state_managers={${entries}}`

const STATE = managers(`"/state"=${manager("//state")}`)

const unmark = (text: string): string => text.replaceAll(/[✗⚠]/g, "")

/** Expects exactly the problems that are marked: ✗ stands on the line of an error, and ⚠ on that of a warning. */
const expectMarked = (
  problems: ReadonlyArray<Problem.Problem>,
  marked: string,
  messages: ReadonlyArray<string>,
): void => {
  const expected = [...marked.matchAll(/[✗⚠]/g)].map(({ 0: mark, index }, number) => ({
    severity: mark === "✗" ? "error" : "warning",
    line: marked.slice(0, index).split("\n").length,
    message: expect.stringContaining(messages[number]),
  }))
  expect(expected).toHaveLength(messages.length)
  // The cluster's address, which the engine has no use for, is in every one of these configs.
  const inner = problems.filter(({ path }) => path[0] !== "cluster_url" && path[0] !== "path")
  expect(inner.map(({ severity, line, message }) => ({ severity, line, message }))).toEqual(expected)
}

/** `check` and `make` must find the same, and `make` must fail exactly if there is an error. */
const expectPlan = (code: Pipeline.Any, marked: string, ...messages: Array<string>): void => {
  const config = load(unmark(marked))
  expectMarked(Planner.check(code, config), marked, messages)
  const made = Effect.runSync(Effect.result(Planner.make(code, config)))
  expect(Result.isFailure(made)).toBe(marked.includes("✗"))
  expectMarked(
    Result.isFailure(made) ? made.failure.problems : [...made.success.warnings, ...made.success.ignored],
    marked,
    messages,
  )
}

type Case = [name: string, code: Code, parts: Parts, ...messages: Array<string>]

const expectCase = (...[, code, parts, ...messages]: Case): void =>
  expectPlan(codeOf(code), pipeline(parts), ...messages)

describe("a plan", () => {
  it("has no problems where code and config agree", () => {
    expectPlan(codeOf({ states: [State] }), pipeline({ count: STATE }))
  })

  it("R10: gives a computation its setup and its tables", () => {
    const { steps } = planOf(
      {
        count: `${STATE}; timer_streams={timer={streams_with_delays={event="90s"}}}; parameters={a=1}`,
        dynamic: tuning("parameters={b=2}"),
      },
      { states: [State], onTimer: () => Effect.void },
    )
    const { tables, timers } = steps[1]
    const setup = CorePlan.setupOf(steps[1])
    expect(setup).toMatchObject({
      timerStreams: ["timer"],
      managers: ["/state"],
      parameters: new Map([["a", 1n]]),
      dynamicParameters: new Map([["b", 2n]]),
    })
    expect(TableSchema.names(setup.inputs.get("event")!)).toEqual(["id", "time", "price"])
    expect(setup.dependencies.get("timer")).toEqual(["event"])
    expect(tables).toEqual([
      {
        kind: "external",
        computationId: "count",
        stateName: "/state",
        path: "//state",
        key: setup.keySchema,
        values: State.schema,
      },
    ])
    expect(timers).toEqual([
      { id: "timer", timeType: "event_time", watches: new Map([["event", 90_000]]), deduplicates: true },
    ])
  })

  it("puts producers before their consumers, and gives a passthrough's output the schema of its input", () => {
    const { steps, streams } = planOf(
      { inputs: "input_stream_ids=[relayed]", computations: relay("event", "relayed") },
      { inputs: [FlowStreams.raw("relayed")] },
    )
    expect(steps.map(({ id }) => id)).toEqual(["reader", "relay", "count"])
    expect(streams.get("relayed")).toEqual(streams.get("event"))
  })

  it("takes the size of the cache from the dynamic spec", () => {
    expect(planOf({ dynamic: 'job_tracker={state_cache={uncompressed_cache_weight="2Ki"}}' }).cacheBytes).toBe(2048)
  })
})

describe("states against the spec", () => {
  const states = [State]

  it.each<Case>([
    [
      "R4: a misspelt state",
      { states },
      { count: `✗${managers(`"/stat"=${manager("//state")}`)}` },
      'uses the state "/state", which is not in its external_state_managers. Did you mean "/stat"?',
    ],
    [
      "R10: managers nested in parameters",
      { states, parameters: Schema.Struct({}) },
      { count: `parameters={\n✗${STATE}}` },
      "external_state_managers",
    ],
    ["R10: a manager without a table", { states }, { count: managers('\n✗"/state"={parameters={}}') }, "path"],
    [
      "R4: a name without its slash",
      { states },
      { count: managers(`\n✗state=${manager("//state")}`) },
      'must start with "/"',
    ],
    [
      "two writers of one table",
      {},
      { count: managers(`"/a"=${manager("//state")};\n"/b"=${manager("//state", "✗")}`) },
      'The table "//state" is written by both the manager "/a" of "count" and the manager "/b" of "count"',
    ],
    [
      "a state with a key column",
      { states: [StateDescriptors.external("/state", { id: Column.String })] },
      { count: `✗${STATE}` },
      'Column "id" of the state "/state" is a key column',
    ],
  ])("reports %s once", expectCase)

  it("R4: says how to declare a state that the spec lacks", () => {
    expectPlan(
      codeOf({ states }),
      pipeline().replace("count={", "✗count={"),
      'Add "/state" = {parameters = {path = "//path/to/table"}} there.',
    )
  })

  it("refuses two computations that write one path, even on two clusters", () => {
    const other = `other={computation_class_name=${flow("NCompanion::TTransformCompanionComputation")};
      group_by_schema=[${HASH}; {name=id; type=string}]; input_stream_ids=[total];
      ${managers(`"/state"=${manager("<cluster=away>//state", "✗")}`)}}`
    const code = codeOf({ states }, { id: "other", inputs: [Total], outputs: [], states })
    expectPlan(code, pipeline({ count: STATE, computations: other }), '"/state" of "other"')
  })
})

describe("a table against its state", () => {
  const marked = pipeline({ count: managers(`"/state"={parameters={\n✗path="//state"}}`) })
  const config = load(unmark(marked))
  const { plan } = Effect.runSync(Planner.make(codeOf({ states: [State] }), config))

  const checkTable = (key: ReadonlyArray<string>, values: string): ReadonlyArray<Problem.Problem> => {
    const columns = key.map((fields) => `{${fields}; sort_order=ascending};`).join("")
    const schema = Result.getOrThrow(TableSchema.fromYson(Yson.parseUnsafe(`[${columns}${values}]`)))
    return PlanChecks.checkTable(plan.steps[1].tables[0], schema).map((problem) => Planner.locate(config, problem))
  }

  const [hash, id] = ['name=hash; type=uint64; expression="farm_hash( id )"', "name=id; type=string; required=%true"]
  const COUNT = "{name=count; type=int64}"

  it("R2: fits if its key is the group_by_schema, though it be wider", () => {
    expect(checkTable([hash, id], `{name=note; type=string}; ${COUNT}`)).toEqual([])
  })

  it.each([
    ["(id string)", [id]],
    ["(hash uint64, id string)", ["name=hash; type=uint64", id]],
    ["(hash uint64 = farm_hash(id, 1), id string)", ['name=hash; type=uint64; expression="farm_hash(id, 1)"', id]],
    ["(id string, hash uint64 = farm_hash( id ))", [id, hash]],
    ["(hash uint64 = farm_hash( id ), id utf8)", [hash, "name=id; type=utf8"]],
    ["(hash uint64 = farm_hash( id ), id string, day date)", [hash, id, "name=day; type=date"]],
    ["()", []],
  ])("R2: does not fit with the key %s", (shown, key) => {
    expectMarked(checkTable(key, COUNT), marked, [
      `The table //state has the key ${shown}, but "count" is keyed by (hash uint64 = farm_hash(id), id string).`,
    ])
  })

  it.each([
    [
      "{name=counts; type=int64}",
      'does not fit the state "/state" of "count". There is no column "count". Did you mean "counts"?',
    ],
    ["{name=count; type=uint64}", 'Column "count" is uint64, but the code has it as int64.'],
    [
      `${COUNT}; {name=note; type=string; required=%true}`,
      'requires "note", which the state "/state" of "count" does not have.',
    ],
  ])("does not fit with the values %s", (values, message) => {
    expectMarked(checkTable([hash, id], values), marked, [message])
  })

  it("needs a column besides its key", () => {
    expect(checkTable([hash, id], "")[0].message).toBe("The table //state has no column besides its key.")
  })
})

describe("streams and keys against the spec", () => {
  it.each<Case>([
    [
      "an input that the code lacks",
      { inputs: [] },
      { inputs: "✗input_stream_ids=[event]" },
      `"count" reads "event", which is not in its code's inputs.`,
    ],
    [
      "an input that the spec lacks",
      { inputs: [Event, FlowStreams.raw("spare")] },
      { inputs: "⚠input_stream_ids=[event]" },
      'has the input "spare", which the spec never gives it.',
    ],
    [
      "an output that the spec lacks",
      { outputs: [FlowStreams.raw("totals")] },
      { outputs: "✗output_stream_ids=[total]" },
      'emits to "totals", which is not in output_stream_ids. Did you mean "total"?',
    ],
    [
      "a required column that the code does not write",
      { outputs: [FlowStreams.typed("sums", { id: Column.String })] },
      {
        outputs: "✗output_stream_ids=[sums]",
        streams: "sums={schema=[{name=id; type=string}; {name=sum; type_v3=int64}]}",
      },
      'Stream "sums" requires "sum", which "count" does not write.',
    ],
    [
      "a key of another type",
      { key: { id: Column.Int64 } },
      { key: `✗group_by_schema=[${HASH}; {name=id; type=string}]` },
      'The key of "count" differs from the code. Column "id" is string, but the code has it as int64.',
    ],
    [
      "a key expression that cannot be computed",
      {},
      { key: `group_by_schema=[\n✗${HASH.replace("(id)", "(ids)")}; {name=id; type=string}]` },
      '"ids"',
    ],
    [
      "timers that no handler takes",
      {},
      { count: "⚠timer_streams={timer={}}" },
      '"count" has timers, but its code has no onTimer.',
    ],
  ])("reports %s once", expectCase)

  it.each<[Column.Columns, string]>([
    [{ prise: Column.Double }, 'There is no column "prise". Did you mean "price"?'],
    [{ time: Column.Int64 }, 'Column "time" is uint64, but the code has it as int64.'],
  ])("reports a column that differs at the stream's schema (%#)", (columns, message) => {
    const marked = pipeline().replace("event={schema", "✗event={schema")
    expectPlan(
      codeOf({ inputs: [FlowStreams.typed("event", columns)] }),
      marked,
      `Stream "event" differs from the code. ${message}`,
    )
  })
})

describe("computations against the spec", () => {
  it("reports missing code", () => {
    expectPlan(codeOf(), pipeline().replace("count={", "✗count={"), 'The pipeline has no code for "count".')
  })

  it("warns of code that never runs", () => {
    const marked = pipeline().replace("computations={", "⚠computations={")
    expectPlan(codeOf({}, { id: "spare" }), marked, 'The code has a computation "spare" that is not in the spec')
  })

  it("suggests the code's id for a misspelt one", () => {
    const errors = Planner.check(codeOf({ id: "counts" }), load(pipeline())).filter(
      ({ severity }) => severity === "error",
    )
    expect(errors.map(({ message }) => message)).toEqual([
      'The pipeline has no code for "count". Did you mean "counts"?',
    ])
  })

  it("refuses code for a passthrough", () => {
    expectPlan(
      codeOf({}),
      pipeline({ class: `✗computation_class_name=${flow("TPassthroughComputation")}` }),
      '"count" is a passthrough, so its code would never run.',
    )
  })
})

describe("parameters", () => {
  const parameters = Schema.Struct({
    wait: Parameters.Duration,
    limits: Schema.optionalKey(Schema.Array(Parameters.Size)),
  })

  it.each<Case>([
    ["a missing one", { parameters }, { count: "✗parameters={}" }, 'The parameter "wait" of "count" is missing.'],
    [
      "each bad one",
      { parameters },
      { count: "parameters={\n✗wait=soon;\nlimits=[1;\n✗many]}" },
      'The parameter "wait" of "count": Expected a duration',
      'The parameter "limits.1" of "count": Expected a size',
    ],
    [
      "a misspelt one",
      { parameters },
      { count: "parameters={wait=1;\n⚠limit=[]}" },
      'The code of "count" has no parameter "limit". Did you mean "limits"?',
    ],
    [
      "a bad dynamic one",
      { dynamicParameters: parameters },
      { dynamic: tuning("parameters={\n✗wait=soon}") },
      'The parameter "wait" of "count": Expected a duration',
    ],
  ])("reports %s", expectCase)

  it("takes any where the code has no schema for them", () => {
    expectPlan(codeOf({}), pipeline({ count: "parameters={anything=1}" }))
  })
})

describe("settings that the engine does not honour", () => {
  it.each<Case>([
    [
      "one that changes results as an error",
      {},
      { dynamic: tuning('\n✗skip_if_expression="id = 1"') },
      `Weir's engine does not honour "skip_if_expression", and the results would differ without it.`,
    ],
    ["a bad value of one only as that", {}, { dynamic: tuning("\n✗lease_check_period=soon") }, "duration"],
    ["a misspelt one only as that", {}, { count: "⚠timer_stream={timer={}}" }, 'Did you mean "timer_streams"?'],
  ])("reports %s", expectCase)

  it("names the cluster's address", () => {
    expect(
      Effect.runSync(Planner.make(codeOf({}), load(pipeline()))).ignored.map(({ line, message }) => [line, message]),
    ).toEqual([
      [2, `Weir's engine does not honour "cluster_url".`],
      [2, `Weir's engine does not honour "path".`],
    ])
  })

  it("names each of the others, at its line, and still plans", () => {
    const marked = pipeline({
      reader: "watermark_strategy={watermark_generator={out_of_orderness_bound=1;\n⚠use_source_watermark=%true}}",
      count: "parameters={\n⚠processing_mode=exactly_once}",
      dynamic: tuning('batch_duration="1s";\n⚠lease_check_period="1m"'),
    })
    const names = ["use_source_watermark", "processing_mode", "lease_check_period"]
    expectPlan(codeOf({ parameters: Schema.Struct({}) }), marked, ...names.map((name) => `does not honour "${name}".`))
  })
})

it("reports faults of the config and of the code together, in the order of the file", () => {
  const marked = pipeline({
    outputs: "✗output_stream_ids=[total]",
    count: "✗parameters={}",
    dynamic: tuning("✗batch_duration=soon"),
  })
  const code = codeOf({ outputs: [FlowStreams.raw("sums")], parameters: Schema.Struct({ wait: Parameters.Duration }) })
  expectPlan(code, marked, 'emits to "sums"', '"wait" of "count" is missing', "duration")
})
