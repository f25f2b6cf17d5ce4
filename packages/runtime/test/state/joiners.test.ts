import { writeFileSync } from "node:fs"
import { describe, expect, it } from "@effect/vitest"
import {
  Column,
  Computation,
  OutputCollector,
  type Payload,
  Pipeline,
  RuntimeContext,
  StateDescriptors,
  UnixTime,
} from "@weir/core"
import { Engine, FileSource, MemoryStore } from "@weir/runtime"
import { Config } from "@weir/spec"
import { TestPipeline } from "../../../testing/src/index.ts"
import { Effect, Layer, Schema } from "effect"
import { TestClock } from "effect/testing"
import { scratchFile } from "../../../store-sqlite/test/support.ts"
import {
  caching,
  config,
  declaring,
  Event,
  keyedBy,
  observer,
  reader,
  Reference,
  type Row,
  rows,
  STORES,
  transform,
  writer,
} from "./support.ts"

const Owned = StateDescriptors.external("/names", { name: Column.String, size: Column.Int32 })
const Names = StateDescriptors.externalReadOnly("/names", { name: Column.String })
const Kept = StateDescriptors.yson("names", Schema.Struct({ name: Schema.String }))
const JoinedKept = StateDescriptors.internalReadOnly("/names", Kept)

const owner = writer(Owned, (name) => ({ name, size: name.length }))

const KINDS = [
  { section: "external_state_joiners", written: Owned, joined: Names, writing: owner },
  { section: "state_joiners", written: Kept, joined: JoinedKept, writing: writer(Kept, (name) => ({ name })) },
]

const pipelineOf = (...computations: Array<Computation.Computation>) => Pipeline.make("test", { computations })

const READERS = [reader("event"), reader("reference")]

const file = (content: ReadonlyArray<Row>): string => {
  const path = scratchFile("rows.jsonl")
  writeFileSync(path, content.map((row) => `${JSON.stringify(row)}\n`).join(""))
  return path
}

describe.each(STORES)("on %s", (_, store) => {
  describe.each(KINDS)("$section", ({ written, joined, writing }) => {
    const specWith = (fields: Array<string>, dynamic?: string): string =>
      config(
        [...READERS, transform("join", "event", ...fields), transform("writer", "reference", declaring(written))],
        dynamic,
      )

    it.effect("R11, R12: read what another computation has written and cleared, also after a restart", () =>
      Effect.gen(function* () {
        const { computation, take } = observer("join", joined)
        const test = yield* TestPipeline.make(pipelineOf(computation, writing), specWith([declaring(joined)]))
        yield* test.send(Reference, [
          { id: "a", text: "Ada" },
          { id: "b", text: "Bo" },
        ])
        yield* test.send(Event, rows("a", "b", "c"))
        yield* test.send(Reference, rows("a"))
        yield* test.restart()
        yield* test.send(Event, rows("a", "b"))
        expect(take()).toEqual([{ name: "Ada" }, { name: "Bo" }, null, null, { name: "Bo" }])
      }).pipe(Effect.provide(store)),
    )

    it.effect("R11: keep a row for the TTL of the dynamic spec", () =>
      Effect.gen(function* () {
        const { computation, take } = observer("join", joined)
        const spec = specWith([declaring(joined)], `join={${caching(joined, 'ttl="5s"')}}`)
        const test = yield* TestPipeline.make(pipelineOf(computation, writing), spec)
        for (const text of ["one", "two", "three"]) {
          yield* test.send(Reference, { id: "a", text })
          yield* test.send(Event, rows("a"))
          yield* test.advanceWallTime("3 seconds")
        }
        expect(take()).toEqual([{ name: "one" }, { name: "one" }, { name: "three" }])
      }).pipe(Effect.provide(store)),
    )

    it.effect("R11: join by a key_schema_override, from a payload and from a timer's key", () =>
      Effect.gen(function* () {
        const { computation, take } = observer("join", joined)
        const timing: Computation.Computation = {
          ...computation,
          onMessage: (message, settings) =>
            Effect.andThen(computation.onMessage!(message, settings), OutputCollector.addTimer(UnixTime.make(200))),
        }
        const join = transform("join", "event", declaring(joined, "OVERRIDE"), "timer_streams={later={}}")
          .replace(keyedBy("id"), keyedBy("text").replace("]", "; {name=id; type=string}]"))
          .replace("OVERRIDE", `key_schema_override=${keyedBy("id")}`)
        const spec = config([...READERS, join, transform("writer", "reference", declaring(written))])
        const test = yield* TestPipeline.make(pipelineOf(timing, writing), spec, { cacheBytes: 0 })
        yield* test.send(Reference, { id: "a", text: "early" })
        yield* test.send(
          Event,
          [
            { id: "a", text: "x" },
            { id: "a", text: "y" },
            { id: "x", text: "a" },
          ],
          { eventTime: 100 },
        )
        expect(take()).toEqual([{ name: "early" }, { name: "early" }, null])
        yield* test.send(Reference, { id: "a", text: "late" })
        yield* test.restart()
        yield* test.advanceEventTime(200)
        expect(
          take()
            .map((row) => JSON.stringify(row))
            .sort(),
        ).toEqual(["null", '{"name":"late"}', '{"name":"late"}'])
      }).pipe(Effect.provide(store)),
    )

    it.effect.each([1, 7])("R11: reference data with no event time is loaded first, in batches of %i", (batchSize) =>
      Effect.gen(function* () {
        const { computation, take } = observer("join", joined)
        const ids = Array.from({ length: 30 }, (_id, index) => `k${index}`)
        const sources = Layer.merge(
          FileSource.layer("reference", file(ids.map((id) => ({ id, text: id })))),
          FileSource.layer("event", file(rows(...ids.toReversed()))),
        )
        const spec = specWith([declaring(joined)], `writer={max_rows_per_batch=${batchSize}}`)
        yield* TestClock.setTime(TestPipeline.startTime * 1000)
        const running = Engine.run(pipelineOf(computation, writing), yield* Config.parse(spec), { createTables: true })
        yield* Effect.provide(running, sources)
        expect(take()).toEqual(ids.toReversed().map((name) => ({ name })))
      }).pipe(Effect.provide(store)),
    )
  })

  it.effect.each(["a computation", "another program"])("R11: many read a table that %s writes", (who) =>
    Effect.gen(function* () {
      const Sizes = StateDescriptors.externalReadOnly("/sizes", { size: Column.Int32 })
      const joiners = [Names, Sizes, StateDescriptors.externalReadOnly("/all")]
      const observers = joiners.map((each, index) => observer(`join${index}`, each))
      const joins = joiners.map((each, index) => transform(`join${index}`, "event", declaring(each)))
      const computations = observers.map(({ computation }) => computation)
      const inside = who === "a computation"
      const test = yield* TestPipeline.make(
        pipelineOf(...computations, ...(inside ? [owner] : [])),
        config([
          ...joins,
          ...(inside ? [...READERS, transform("writer", "reference", declaring(Owned))] : [READERS[0]]),
        ]),
      )
      if (inside) yield* test.send(Reference, { id: "a", text: "Ada" })
      else
        yield* Effect.andThen(
          test.seed(Names, { id: "a" }, { name: "Ada" }),
          test.seed(Sizes, { id: "a" }, { size: 3 }),
        )
      yield* test.send(Event, rows("a", "b"))
      const [names, sizes, all] = observers.map(({ take }) => take())
      expect([names, sizes]).toEqual([
        [{ name: "Ada" }, null],
        [{ size: 3 }, null],
      ])
      expect([(all[0] as Payload.Payload).toRecord(), all[1]]).toEqual([{ name: "Ada", size: 3 }, null])
    }).pipe(Effect.provide(store)),
  )

  it.effect("R11: only key_provider_streams join, here by a column of the payload", () =>
    Effect.gen(function* () {
      const seen: Array<unknown> = []
      const join = Computation.make("join", {
        inputs: [Event, Reference],
        states: [Names],
        onMessage: Effect.fnUntraced(function* (message) {
          seen.push(yield* (yield* RuntimeContext.getState(Names, message)).getOrDefault)
        }),
      })
      const joinOn = `key_schema_override=${keyedBy("text")}; key_provider_streams=[event]`
      const spec = config([...READERS, transform("join", "event; reference", declaring(Names, joinOn))])
      const test = yield* TestPipeline.make(pipelineOf(join), spec)
      yield* test.seed(Names, { text: "a" }, { name: "Ada" })
      yield* test.seed(Names, { text: null }, { name: "nobody" })
      yield* test.send(Event, [
        { id: "x", text: "a" },
        { id: "a", text: "x" },
        { id: "a", text: null },
      ])
      expect(seen).toEqual([{ name: "Ada" }, { name: null }, { name: "nobody" }])
      expect(yield* Effect.flip(test.send(Reference, { id: "a", text: "a" }))).toMatchObject({
        reason: { _tag: "IllegalArgument" },
        message: expect.stringContaining('Computation "join", state "/names": "reference" gives it no key'),
      })
    }).pipe(Effect.provide(store)),
  )

  it.effect("R12: a joiner whose table has another key, or lacks a column, is refused at start-up", () =>
    Effect.gen(function* () {
      const refusal = (descriptor: StateDescriptors.Any, joinOn?: string) => {
        const join = transform("join", "event", declaring(descriptor, joinOn))
        const spec = config([...READERS, join, transform("writer", "reference", declaring(Owned))])
        const starting = TestPipeline.make(pipelineOf(observer("join", descriptor).computation, owner), spec)
        return Effect.map(Effect.flip(starting), ({ _tag, message }) => `${_tag}: ${message}`)
      }
      expect(yield* refusal(Names, `key_schema_override=${keyedBy("text")}`)).toMatch(
        /^SpecError: [^]*table \/\/table has the key .* "join" joins it by/,
      )
      expect(yield* refusal(StateDescriptors.externalReadOnly("/names", { nam: Column.String }))).toMatch(
        /^SpecError: [^]*state "\/names" of "join". There is no column "nam". Did you mean "name"\?/,
      )
    }).pipe(Effect.provide(store)),
  )

  it.effect("R12: the missing table of an untyped joiner is named at start-up", () =>
    Effect.gen(function* () {
      const All = StateDescriptors.externalReadOnly("/all")
      const spec = config([READERS[0], transform("join", "event", declaring(All))])
      expect(yield* Effect.flip(TestPipeline.make(pipelineOf(observer("join", All).computation), spec))).toMatchObject({
        reason: "NoSuchTable",
        message: expect.stringContaining('no table //table, for the state "/all" of "join"'),
      })
    }).pipe(Effect.provide(store)),
  )
})

it.live("R11: reference data is loaded first when it passes through another computation too", () =>
  Effect.gen(function* () {
    const { computation, take } = observer("join", Names)
    const ids = Array.from({ length: 30 }, (_id, index) => `k${index}`)
    const relay = transform("relay", "raw", "output_stream_ids=[reference]").replace(
      "NCompanion::TTransformCompanion",
      "TPassthrough",
    )
    const steps = [
      reader("event"),
      reader("raw"),
      relay,
      transform("join", "event", declaring(Names)),
      transform("writer", "reference", declaring(Owned)),
    ]
    const spec = yield* Config.parse(config(steps, "writer={max_rows_per_batch=7}"))
    yield* Effect.provide(Engine.run(pipelineOf(computation, owner), spec, { createTables: true }), [
      MemoryStore.layer,
      FileSource.layer("raw", file(ids.map((id) => ({ id, text: id })))),
      FileSource.layer("event", file(rows(...ids))),
    ])
    expect(take()).toEqual(ids.map((name) => ({ name })))
  }),
)
