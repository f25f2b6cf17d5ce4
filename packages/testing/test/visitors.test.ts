import { describe, expect, it } from "@effect/vitest"
import { Column, Computation, OutputCollector, Pipeline, RuntimeContext, StateDescriptors, UnixTime } from "@weir/core"
import { Engine, MemoryStore, Source } from "@weir/runtime"
import { Config } from "@weir/spec"
import { Deferred, Effect, Fiber, Schema } from "effect"
import { TestClock } from "effect/testing"
import fc from "fast-check"
import { TestPipeline } from "../src/index.ts"
import { ScriptedSource } from "../src/internal/harness/ScriptedSource.ts"
import {
  config,
  Event,
  event,
  forAll,
  key,
  managers,
  messageOf,
  Note,
  reader,
  texts,
  Total,
  transform,
} from "./events.ts"

const Second = StateDescriptors.external("/second", { sum: Column.Int32 })
const Inner = StateDescriptors.yson("inner", Schema.Number)
const [TOTAL, SECOND, INNER] = [1, 2, 4]

/** The bits of an event's value choose the states that its key gets. */
const sweeper = (onVisit: (user: string) => Effect.Effect<unknown> = () => Effect.void, clears = false) =>
  Computation.make("job", {
    inputs: [Event],
    outputs: [Note],
    states: [Total, Second, Inner],
    key,
    onMessage: Effect.fnUntraced(function* (message) {
      const { value } = message.payload
      if (value & TOTAL) yield* (yield* RuntimeContext.getState(Total, message)).set({ sum: 1 })
      if (value & SECOND) yield* (yield* RuntimeContext.getState(Second, message)).set({ sum: 1 })
      if (value & INNER) yield* (yield* RuntimeContext.getState(Inner, message)).set(1)
    }),
    onVisit: Effect.fnUntraced(function* (visit) {
      yield* onVisit(visit.key.user)
      if (clears) yield* (yield* RuntimeContext.getState(Total, visit)).clear
      const text = `+${(yield* UnixTime.now) - TestPipeline.startTime}`
      yield* OutputCollector.addMessage(Note, { user: visit.key.user, text })
    }),
  })

const sweeping = (...options: Parameters<typeof sweeper>) =>
  Pipeline.make("sweep", { computations: [sweeper(...options)] })

const ALL = 'names = ["/inner"]; external_names = ["/total"; "/second"]'

const jobSpec = (names: string, ...rest: Array<string>): string =>
  transform(
    "job",
    "event",
    "note",
    managers("/total", "/second"),
    `parameters = {internal_states = [inner]}; key_visitor_streams = {sweep = {${names}}};`,
    "streams_dependency = {note = [sweep]};",
    ...rest,
  )

const specOf = (dynamic = "", names = ALL): string =>
  config([reader(), jobSpec(names)], `job = {key_visitor_streams = {sweep = {${dynamic}}}}`)

describe("a key visitor", () => {
  it("visits each key once a pass, over several tables, small pages and small batches", () => {
    const small = fc.integer({ min: 1, max: 5 })
    const values = fc.array(fc.integer({ min: 0, max: 7 }), { maxLength: 25, size: "max" })
    return forAll(fc.tuple(values, small, small), 25, ([bits, page, batchSize]) =>
      Effect.gen(function* () {
        const spec = specOf(`period = "10s"; max_scan_rows_per_iteration = ${page}`)
        const test = yield* TestPipeline.make(sweeping(), spec, { batchSize })
        const rows = bits.map((value, index) => event(`u${index}`, 1, value))
        yield* test.send(Event, rows)
        yield* test.advanceWallTime("15 seconds")
        yield* test.finish
        const expected = rows.flatMap(({ user, value }) => (value === 0 ? [] : [`${user} +10`, `${user} +15`]))
        expect(texts(yield* test.output(Note)).sort()).toEqual(expected.sort())
      }),
    )
  })

  it.effect.each([
    ["", ["inner"]],
    ['names = ["/inner"]', ["inner"]],
    ['external_names = ["/second"]', ["second"]],
    ['names = ["/inner"]; external_names = ["/total"]', ["inner", "total"]],
  ] as const)("with {%s} visits the keys of %j", ([names, users]) =>
    Effect.gen(function* () {
      const test = yield* TestPipeline.make(sweeping(), specOf("", names))
      yield* test.send(Event, [event("total", 1, TOTAL), event("second", 1, SECOND), event("inner", 1, INNER)])
      yield* test.finish
      expect((yield* test.output(Note)).map(({ user }) => user).sort()).toEqual(users)
    }),
  )

  it.effect("is refused for a state that is not there, or that has another key", () =>
    Effect.gen(function* () {
      const refusal = (spec: string) => messageOf(TestPipeline.make(sweeping(), spec))
      expect(yield* refusal(specOf("", 'names = ["/iner"]'))).toContain('There is no internal state "iner"')
      expect(yield* refusal(specOf("", 'external_names = ["/totl"]'))).toContain('"/totl" is not an external state')
      const joiner = `external_state_joiners = {"/by-value" = {parameters = {path = "//by-value"};
        join_on = {key_schema_override = [{name = value; type = int32}]; key_provider_streams = [event]}}};`
      const ByValue = StateDescriptors.externalReadOnly("/by-value", { text: Column.String })
      const job = sweeper()
      const pipeline = Pipeline.make("sweep", { computations: [{ ...job, states: [...job.states, ByValue] }] })
      const spec = config([reader(), jobSpec('external_names = ["/by-value"]', joiner)])
      expect(yield* messageOf(TestPipeline.make(pipeline, spec))).toContain('"/by-value" has a key of its own')
    }),
  )

  it.effect("keeps its period across a restart, and takes up a new one", () =>
    Effect.gen(function* () {
      const test = yield* TestPipeline.make(sweeping(), specOf('period = "60s"'))
      yield* test.send(Event, event("a"))
      yield* test.advanceWallTime("90 seconds")
      yield* test.restart()
      yield* test.advanceWallTime("35 seconds")
      yield* test.restart(specOf('period = "10s"'))
      yield* test.advanceWallTime("5 seconds")
      expect(texts(yield* test.output(Note))).toEqual(["a +60", "a +120", "a +130"])
    }),
  )

  it.effect("runs one final pass, none again on a rerun, and none without full_final_pass", () =>
    Effect.gen(function* () {
      for (const [dynamic, count] of [
        ["", 1],
        ["full_final_pass = %false", 0],
      ] as const) {
        const test = yield* TestPipeline.make(sweeping(), specOf(dynamic))
        yield* test.send(Event, event("a"))
        yield* test.finish
        yield* test.restart()
        yield* test.advanceWallTime("3 days")
        expect(yield* test.output(Note)).toHaveLength(count)
      }
    }),
  )

  it.effect("that is not finite lets a test finish, and goes on by its period", () =>
    Effect.gen(function* () {
      const test = yield* TestPipeline.make(sweeping(), specOf("finite = %false"))
      yield* test.send(Event, event("a"))
      yield* test.finish
      yield* test.advanceWallTime("2 days")
      expect(texts(yield* test.output(Note))).toEqual(["a +86400", "a +172800"])
    }),
  )

  it.effect("may clear what it visits, and fill a state downstream before the final pass there", () =>
    Effect.gen(function* () {
      const Seen = StateDescriptors.yson("seen", Schema.Boolean)
      const visited: Array<string> = []
      const next = Computation.make("next", {
        inputs: [Note],
        states: [Seen],
        key,
        onMessage: (message) => Effect.flatMap(RuntimeContext.getState(Seen, message), (state) => state.set(true)),
        onVisit: (visit) => Effect.sync(() => visited.push(visit.key.user)),
      })
      const visitor = "parameters = {internal_states = [seen]}; key_visitor_streams = {sweep = {}};"
      const spec = config(
        [transform("next", "note", "", visitor), reader(), jobSpec(ALL)],
        "job = {key_visitor_streams = {sweep = {buffer_row_limit = 2}}}",
      )
      const pipeline = Pipeline.make("sweep", { computations: [next, sweeper(undefined, true)] })
      const test = yield* TestPipeline.make(pipeline, spec, { batchSize: 1 })
      const users = [..."abcdefg"]
      yield* test.send(
        Event,
        users.map((user) => event(user)),
      )
      yield* test.finish
      expect(yield* test.states(Total)).toEqual([])
      expect(visited.sort()).toEqual(users)
      expect(yield* test.progress).toMatchObject({ lateMessages: 0 })
    }),
  )
})

describe("a run with a key visitor", () => {
  const users = [..."abcdefghij"]
  const source = new ScriptedSource("event", 1)
  for (const user of users) source.partitions[0].push({ row: [user, 1, 1], eventTime: 1, systemTime: 1 })
  source.ended = true

  const run = (dynamic: string, onVisit: (user: string) => Effect.Effect<unknown>, options?: Engine.Options) =>
    Effect.flatMap(Config.parse(specOf(dynamic)), (loaded) =>
      Engine.run(sweeping(onVisit), loaded, { createTables: true, batchSize: 2, ...options }),
    ).pipe(Effect.provide(Source.layer("event", source)))

  const onStore = <A, E, R>(test: Effect.Effect<A, E, R>) =>
    Effect.provide(Effect.andThen(TestClock.setTime(1e12), test), MemoryStore.layer)

  it.effect.each([1, 3, 4, 10])("goes on in mid-pass after a stop at visit %i", (last) =>
    Effect.gen(function* () {
      const visited: Array<string> = []
      const stop = yield* Deferred.make<void>()
      const visit = (user: string) =>
        visited.push(user) === last ? Effect.andThen(Deferred.succeed(stop, undefined), Effect.yieldNow) : Effect.void
      const pages = "buffer_row_limit = 3"
      expect(yield* run(pages, visit, { stop: Deferred.await(stop) })).toMatchObject({ status: "stopped" })
      expect(visited.length).toBeLessThan(last + 3)
      for (const _ of [1, 2]) expect(yield* run(pages, visit)).toMatchObject({ status: "complete" })
      expect(visited.sort()).toEqual(users)
    }).pipe(onStore),
  )

  it.effect("sends one output for each key when a visit fails in mid-pass", () =>
    Effect.gen(function* () {
      let calls = 0
      const visit = () => (++calls === 6 ? Effect.die("once") : Effect.void)
      const test = yield* TestPipeline.make(sweeping(visit), specOf("buffer_row_limit = 3"), { batchSize: 2 })
      yield* test.send(
        Event,
        users.map((user) => event(user)),
      )
      expect(yield* messageOf(test.finish)).toContain('failed on a visit of "sweep"')
      yield* test.finish
      expect((yield* test.output(Note)).map(({ user }) => user).sort()).toEqual(users)
    }),
  )

  it.effect.each(["", "finite = %false"])("that is left open ends without a final pass, with {%s}", (dynamic) =>
    Effect.gen(function* () {
      const visited: Array<string> = []
      const visit = (user: string) => Effect.sync(() => visited.push(user))
      for (const _ of [1, 2]) expect(yield* run(dynamic, visit, { leaveOpen: true })).toMatchObject({ status: "open" })
      expect(visited).toEqual([])
      yield* TestClock.adjust("1 day")
      yield* run(dynamic, visit, { leaveOpen: true })
      expect(visited.sort()).toEqual(users)
    }).pipe(onStore),
  )

  it.effect("that is not finite sleeps until each pass, and ends when it is stopped", () =>
    Effect.gen(function* () {
      let visits = 0
      const stop = yield* Deferred.make<void>()
      const visit = () => Effect.sync(() => visits++)
      const running = yield* Effect.forkChild(run("finite = %false", visit, { stop: Deferred.await(stop) }))
      const sleeps = TestClock.testClockWith((clock) => Effect.sync(() => clock.stateUnsafe().sleeps))
      while ((yield* sleeps).length === 0) yield* Effect.yieldNow
      expect((yield* sleeps).map(([until]) => until)).toEqual([1e12 + 86_400_000])
      yield* TestClock.adjust("2 days")
      yield* Deferred.succeed(stop, undefined)
      expect(yield* Fiber.join(running)).toMatchObject({ status: "stopped" })
      expect(visits).toBe(2 * users.length)
    }).pipe(onStore),
  )

  it.live("ends although a pass takes longer than its period", () =>
    Effect.gen(function* () {
      const report = yield* run('period = "1ms"', () => Effect.sleep(1), { batchSize: 5 })
      expect(report).toMatchObject({ status: "complete", rowsRead: users.length })
    }).pipe(Effect.provide(MemoryStore.layer)),
  )
})
