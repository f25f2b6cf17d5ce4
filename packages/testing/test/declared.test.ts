// Pipelines that are declared in code alone, on the real engine.
import { describe, expect, it } from "@effect/vitest"
import {
  Column,
  Computation,
  ExpiringState,
  FlowStreams,
  Joins,
  OutputCollector,
  Pipeline,
  Resource,
  RuntimeContext,
  StateDescriptors,
  UnixTime,
  Windows,
} from "@weir/core"
import { Engine, MemoryStore, Status } from "@weir/runtime"
import { Context, Effect, Layer, Option, Schema } from "effect"
import { Simulator, TestBatch, TestPipeline } from "../src/index.ts"

const key = { user: Column.String }
const Visit = FlowStreams.typed("visit", { ...key, meta: Column.Struct({ at: Column.Double }) })
const Note = FlowStreams.typed("note", { ...key, text: Column.String })
const visits = Pipeline.source(Visit, { time: "meta.at", lateness: "10 seconds" })

const visit = (user, at) => ({ user, meta: { at } })
const pipelineOf = (...computations) => Pipeline.make("site", { sources: [visits], computations })
const note = ({ key: { user } }, text) => OutputCollector.addMessage(Note, { user, text: String(text) })
const notesOf = (test) => Effect.map(test.output(Note), (rows) => rows.map(({ user, text }) => `${user} ${text}`))
const job = (options, id = "job") => Computation.make(id, { inputs: [Visit], outputs: [Note], key, ...options })

const counting = {
  input: Visit,
  output: Note,
  key,
  state: "/open",
  columns: { count: Column.Int32.withDefault(0) },
  add: ({ count }) => ({ count: count + 1 }),
  emit: ({ count }, { key: { user }, start }) => ({ user, text: `${start}: ${count}` }),
}
const perMinute = pipelineOf(Windows.tumbling("count", { ...counting, size: "1 minute" }))
const ROWS = [visit("a", 61.5), visit("a", 125), visit("a", 119.9), visit("b", 130)]

describe("with no config", () => {
  it.effect("tumbling windows wait for the lateness, across a restart", () =>
    Effect.gen(function* () {
      const test = yield* TestPipeline.make(perMinute, { batchSize: 1 })
      yield* test.send(Visit, ROWS.slice(0, 2))
      yield* test.restart()
      expect(yield* notesOf(test)).toEqual([])
      yield* test.send(Visit, ROWS.slice(2))
      yield* test.finish
      expect((yield* notesOf(test)).sort()).toEqual(["a 120: 1", "a 60: 2", "b 120: 1"])
    }),
  )

  it.effect("sessions feed a windowed join, and that a lookup", () =>
    Effect.gen(function* () {
      const [Session, Pair] = ["session", "pair"].map((id) => FlowStreams.typed(id, Note.columns))
      const Names = StateDescriptors.externalReadOnly("/names", { name: Column.String })
      const merge = (left, right) => ({ count: left.count + right.count })
      const join = (left, right, { key: { user } }) => [{ user, text: `${left.length} visits, ${right[0].text}` }]
      const enrich = ({ text }, { name }) => ({ user: name, text })
      const test = yield* TestPipeline.make(
        pipelineOf(
          Windows.session("sessions", { ...counting, output: Session, gap: "10 seconds", merge }),
          Joins.windowed("pairs", {
            left: Visit,
            right: Session,
            output: Pair,
            key,
            state: "/pairs",
            size: "1 hour",
            join,
          }),
          Joins.lookup("named", { input: Pair, output: Note, table: Names, key, path: "//crm/names", enrich }),
        ),
      )
      yield* test.seed(Names, { user: "a" }, { name: "Ann" })
      yield* test.send(Visit, [visit("a", 100), visit("a", 105)])
      yield* test.finish
      expect(yield* notesOf(test)).toEqual(["Ann 2 visits, 100: 2"])
    }),
  )

  it.effect("a timer may set the next one", () =>
    Effect.gen(function* () {
      const again = (time) => OutputCollector.addTimer({ trigger: UnixTime.make(time + 10) })
      const onTimer = (timer) =>
        Effect.andThen(note(timer, timer.trigger), timer.trigger < 130 ? again(timer.trigger) : Effect.void)
      const test = yield* TestPipeline.make(
        pipelineOf(job({ onMessage: ({ eventTime }) => again(eventTime), onTimer })),
      )
      yield* test.send(Visit, visit("a", 100))
      yield* test.finish
      expect(yield* notesOf(test)).toEqual(["a 110", "a 120", "a 130"])
    }),
  )

  it.effect("a state expires by the wall clock", () =>
    Effect.gen(function* () {
      const Recent = ExpiringState.make("/recent", { count: Column.Int32 }, { after: "1 minute", clock: "wall" })
      const onMessage = (message) =>
        Effect.flatMap(ExpiringState.getState(Recent, message), (state) => state.set({ count: 7 }))
      const onTimer = (timer) =>
        Effect.flatMap(ExpiringState.expire(Recent, timer), (last) => note(timer, last.value.count))
      const test = yield* TestPipeline.make(pipelineOf(job({ states: [Recent], onMessage, onTimer })))
      yield* test.send(Visit, visit("a", 100))
      yield* test.advanceWallTime("2 minutes")
      expect(yield* notesOf(test)).toEqual(["a 7"])
      expect(yield* test.states(Recent.value)).toEqual([])
    }),
  )

  it.effect("a visitor emits, with a resource, a parameter and another computation's state", () =>
    Effect.gen(function* () {
      const Unit = Context.Service("Unit")
      const Last = StateDescriptors.yson("last", Schema.Number)
      const Joined = StateDescriptors.internalReadOnly("/last", Last)
      const Known = StateDescriptors.external("/known", { known: Column.Boolean })
      const store = (descriptor, value) => (message) =>
        Effect.flatMap(RuntimeContext.getState(descriptor, message), (state) => state.set(value))
      const report = job({
        states: [Known, Joined],
        visitors: { sweep: { every: "1 hour" } },
        parameters: Schema.Struct({ factor: Schema.Number }),
        parameterValues: { factor: 2 },
        onMessage: store(Known, { known: true }),
        onVisit: Effect.fnUntraced(function* (input, { parameters }) {
          const last = yield* (yield* RuntimeContext.getState(Joined, input)).get
          yield* note(input, `${Option.getOrThrow(last) * parameters.factor} ${yield* Unit}`)
        }),
      })
      const pipeline = pipelineOf(report, job({ outputs: [], states: [Last], onMessage: store(Last, 21) }, "keep"))
      const unit = Resource.make("Unit", { layer: () => Layer.succeed(Unit, "kg") })
      const test = yield* TestPipeline.make(pipeline.pipe(Pipeline.provideResource(unit)))
      yield* test.send(Visit, visit("a", 100))
      yield* test.advanceWallTime("90 minutes")
      expect(yield* notesOf(test)).toEqual(["a 42 kg"])
    }),
  )

  it.effect("one batch runs", () =>
    Effect.gen(function* () {
      const { timers } = yield* TestBatch.run(perMinute, "count", { messages: [TestBatch.message(Visit, ROWS[0], 61)] })
      expect(timers).toMatchObject([{ key: { user: "a" }, trigger: 120 }])
    }),
  )

  it.effect("the simulator runs", () =>
    Effect.gen(function* () {
      const report = yield* Simulator.run(perMinute, { inputs: [Simulator.input(Visit, ROWS)], seeds: 10 })
      expect(report.seeds).toBe(10)
    }),
  )

  it.effect("tables are created and migrated, and a status is read", () =>
    Effect.gen(function* () {
      const keeping = (columns, rest = {}) =>
        pipelineOf(
          job({ states: [StateDescriptors.external("/kept", columns)], onMessage: () => Effect.void, ...rest }),
        )
      const [before, after] = [keeping({ a: Column.Int32 }), keeping({ a: Column.Int32, b: Column.Int32 })]
      expect(yield* Engine.createTables(before)).toEqual([{ path: "//site/kept", created: true }])
      expect(yield* Engine.migrateTables(after, { dryRun: true })).toMatchObject([{ added: [{ name: "b" }] }])
      const refusal = yield* Effect.flip(Engine.createTables(after))
      expect(refusal).toMatchObject({
        _tag: "SpecError",
        message: expect.stringMatching(/^error: The table .*`Engine.migrateTables`/),
      })
      yield* Engine.migrateTables(after)
      expect((yield* Status.read(after, { countLimit: 5 })).tables).toMatchObject([
        { path: "//site/kept", rows: { count: 0 } },
      ])
    }).pipe(Effect.provide(MemoryStore.layer)),
  )

  it.effect("a source with no layer is refused by name", () =>
    Effect.gen(function* () {
      const { message } = yield* Effect.flip(Engine.run(perMinute, { createTables: true }))
      expect(message).toBe('error: Nothing feeds the source "visit". Give it an input with `Source.layer("visit", …)`.')
    }).pipe(Effect.provide(MemoryStore.layer)),
  )
})
