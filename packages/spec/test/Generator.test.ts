import { describe, expect, it } from "@effect/vitest"
import {
  Column,
  Computation,
  FailurePolicy,
  FlowStreams,
  Parameters,
  Pipeline,
  Resource,
  StateDescriptors,
} from "@weir/core"
import { Plan as CorePlan } from "@weir/core/unstable"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { Cluster, Config } from "../src/index.ts"
import { Generator, Planner } from "../src/unstable.ts"
import { load } from "./checking.ts"

const key = { user: Column.String }
const Event = FlowStreams.typed("event", {
  ...key,
  "item id": Column.Int64,
  at: Column.Int64,
  exact: Column.Double,
  meta: Column.Struct({ at: Column.Int64 }),
})
const Total = FlowStreams.typed("total", key)
const Sum = StateDescriptors.external("/sum", { sum: Column.Int64 })
const Items = StateDescriptors.externalReadOnly("/items", { name: Column.String })
const Seen = StateDescriptors.raw("seen")
const nothing = () => Effect.void

const TIMING = { time: "at", format: "milliseconds", lateness: "5 seconds", idle: "1 minute" }

const pipelineOf = (options = {}, timing = {}, change = (code) => code) => {
  const add = Computation.make("add", {
    inputs: [Event],
    outputs: [Total],
    states: [Sum, Items, Seen],
    key,
    hashKey: true,
    tables: { "/sum": "//shop/sums", "/items": { cluster: "other", joinOn: { "item id": Column.Int64 }, cache: 1500 } },
    timers: { close: "event", retry: "wall" },
    visitors: { sweep: { every: "1 hour", states: [Seen, Sum], fullFinalPass: false } },
    dependsOn: { total: ["event", "close"] },
    parameters: Schema.Struct({ wait: Parameters.Duration }),
    parameterValues: { wait: "2s" },
    dynamicParameters: Schema.Struct({ limits: Schema.Array(Schema.Number) }),
    dynamicParameterValues: { limits: [1, 2.5] },
    onMessage: nothing,
    onTimer: nothing,
    onVisit: nothing,
    ...options,
  })
  const sources = [Pipeline.source(Event, { ...TIMING, ...timing })]
  const resource = Resource.make("My::Rate", { layer: () => Layer.empty })
  return Pipeline.make("shop", { sources, computations: [change(add)] }).pipe(Pipeline.provideResource(resource))
}

const queues = {
  inputs: new Map([["event", "<cluster=c>//events"]]),
  outputs: new Map([["total", "<cluster=c>//totals"]]),
  consumer: "<cluster=c>//consumer",
  producer: undefined,
}

const planOf = (pipeline, config) => Effect.runSync(Planner.make(pipeline, config)).plan
const configOf = (pipeline) => load(Config.toYson(Effect.runSync(Generator.generate(planOf(pipeline), queues))))
const errorsOf = (problems) => problems.filter(({ severity }) => severity === "error").map(({ message }) => message)

describe("a generated config", () => {
  it("has the plan of its code, but for whole seconds", () => {
    const pipeline = pipelineOf()
    const comparable = ({ steps, resources, ...rest }) => ({
      ...rest,
      resources: resources.map(({ id, dependencies }) => ({ id, dependencies })),
      steps: steps.map((step) => ({
        ...step,
        source: step.source && { ...step.source, resolutionMillis: 0 },
        // A wall-clock timer waits for no watermark.
        timers: step.timers.map((timer) => (timer.timeType === "current_time" ? timer.id : timer)),
        parameters: step.parameters.get("wait"),
        tables: step.tables.map((table) => ({ ...table, joinOn: table.joinOn?.key })),
      })),
    })
    expect(comparable(planOf(pipeline, configOf(pipeline)))).toEqual(comparable(planOf(pipeline)))
  })

  it("passes the checks for a cluster", () => {
    const pipeline = pipelineOf({ hashKey: undefined })
    const { warnings } = Effect.runSync(Cluster.complete(pipeline, configOf(pipeline)))
    expect(warnings.filter(({ path }) => path.includes("computations")).map(({ message }) => message)).toEqual([])
  })

  it("does not hash a key twice, or under a name that is taken", () => {
    const hashed = CorePlan.withHash(Column.toSchema({ hash: Column.String, null: Column.String }))
    expect(hashed.columns[0]).toMatchObject({ name: "key_hash", expression: "farm_hash(hash, [null])" })
    expect(CorePlan.withHash(hashed)).toBe(hashed)
  })

  const seen = StateDescriptors.internalReadOnly("/seen", Seen)
  const stateless = { states: [], tables: {}, visitors: {}, onVisit: undefined }

  it.each([
    ["add", "no `order` option", pipelineOf({ order: "eventTime" })],
    ["add", "no `namedTimers` option", pipelineOf({ namedTimers: true })],
    ["add", "Give it a `key`", pipelineOf({ ...stateless, key: undefined })],
    ["add", "Remove `cacheMisses`", pipelineOf({ tables: { "/items": { cacheMisses: 5 } } })],
    ["add", "another computation's internal state", pipelineOf({ states: [Sum, Items, Seen, seen] })],
    [
      "add",
      'a column "hash"',
      pipelineOf({ ...stateless, hashKey: false, states: [StateDescriptors.external("/h", { hash: Column.String })] }),
    ],
    ["add", "no store for dead letters", pipelineOf({}, {}, (code) => FailurePolicy.apply(code, { deadLetter: true }))],
    ["event-source", "whole seconds, so `lateness`", pipelineOf({}, { lateness: 500 })],
    ["event-source", 'the nested field "meta.at"', pipelineOf({}, { time: "meta.at" })],
    ["event-source", "in microseconds", pipelineOf({}, { format: "microseconds" })],
    ["event-source", "of the type double", pipelineOf({}, { time: "exact" })],
  ])("is refused for %s: %s", (step, reason, pipeline) => {
    const { message } = Effect.runSync(Effect.flip(Generator.generate(planOf(pipeline), queues)))
    expect(message).toContain(`error: A cluster cannot run "${step}": `)
    expect(message).toContain(reason)
  })
})

describe("code beside a config", () => {
  const config = configOf(pipelineOf())

  it.each([
    [
      { tables: { "/sum": "//other" } },
      {},
      'The table of the state "/sum" of "add" is //other in the code, but //shop/sums in the config.',
    ],
    [{ tables: { "/items": { cache: 5 } } }, {}, "The cache time of"],
    [{ tables: { "/items": { joinOn: key } } }, {}, "The join key of"],
    [{ key: {} }, {}, 'The key of "add" is () in the code, but (user) in the config.'],
    [{ hashKey: false }, {}, "The `hashKey` of"],
    [{ timers: { close: "wall", retry: "wall" } }, {}, "The list of timer streams"],
    [{ visitors: { sweep: { every: 5 } } }, {}, "The list of visitors"],
    [{ dependsOn: { total: ["event"] } }, {}, 'that "total" depends on'],
    [{ parameterValues: { wait: "3s" } }, {}, 'The parameter "wait" of "add"'],
    [{ dynamicParameterValues: { limits: [1] } }, {}, 'The parameter "limits" of "add"'],
    [{}, { lateness: 0 }, 'The lateness of "event" is 0 ms in the code, but 5000 ms in the config.'],
    [{}, { format: "seconds" }, "The event time of"],
    [{}, { idle: 5 }, "The idle time of"],
  ])("is refused where they differ: %#", (options, timing, message) => {
    const pipeline = pipelineOf(options, timing)
    expect(errorsOf(Planner.check(pipeline, config))).toEqual([expect.stringContaining(message)])
    expect(Effect.runSync(Effect.flip(Cluster.complete(pipeline, config))).message).toContain(message)
  })

  it("leaves to the config what it does not declare", () => {
    const silent = {
      tables: undefined,
      timers: undefined,
      visitors: undefined,
      dependsOn: undefined,
      parameterValues: undefined,
    }
    const [source, add] = planOf(pipelineOf(silent, { idle: undefined }), config).steps
    expect([source.source.idle.afterMillis, add.tables[0].path, add.timers.length]).toEqual([60_000, "//shop/sums", 2])
  })

  it.each([[{ order: "eventTime" }], [{ namedTimers: true }]])(
    "runs with %o in the engine, and not on a cluster",
    (options) => {
      expect(errorsOf(Planner.check(pipelineOf(options), config))).toEqual([])
      expect(Effect.runSync(Effect.flip(Cluster.complete(pipelineOf(options), config))).message).toContain(
        'A cluster cannot run "add"',
      )
    },
  )

  it("cannot have `order` on a computation that reads a source", () => {
    const read = Computation.make("read", { inputs: [Event], order: "eventTime", onMessage: nothing })
    const text = `computations = {read = {computation_class_name = Mine; source_streams = {event = {source_class_name = Mine}}}}`
    expect(errorsOf(Planner.check(Pipeline.make("p", { computations: [read] }), load(text)))).toEqual([
      expect.stringContaining("cannot have the `order` option"),
    ])
  })

  it.each([
    [{ time: "meta.at" }, { path: ["meta", "at"], format: "milliseconds" }],
    [{ format: "microseconds" }, { path: ["at"], format: "microseconds" }],
    [
      { time: "exact", format: "seconds" },
      { path: ["exact"], format: "seconds" },
    ],
  ])("may have the event time %o, with one warning for a cluster", (timing, eventTime) => {
    const pipeline = pipelineOf({}, timing)
    const written = Effect.runSync(Generator.draft(planOf(pipeline), queues))
    expect(planOf(pipeline, written).steps[0].eventTime).toEqual(eventTime)
    expect(Planner.check(pipeline, written).filter(({ path }) => path.includes("watermark_strategy"))).toEqual([])
    expect(Cluster.warnings(written, pipeline)).toMatchObject([
      { severity: "warning", message: expect.stringContaining("Flow cannot") },
    ])
  })
})
