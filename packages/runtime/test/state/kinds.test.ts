import { create, fromBinary } from "@bufbuild/protobuf"
import { ApiSchema } from "@bufbuild/protobuf/wkt"
import { describe, expect, it } from "@effect/vitest"
import {
  Column,
  Computation,
  FlowStreams,
  OutputCollector,
  Pipeline,
  RuntimeContext,
  StateDescriptors,
} from "@weir/core"
import { Engine, Store } from "@weir/runtime"
import { Config } from "@weir/spec"
import { TestPipeline } from "../../../testing/src/index.ts"
import { ByteString } from "@weir/yson"
import { Effect, Layer, Option, Schema } from "effect"
import { config, declaring, Event, observer, reader, Reference, rows, STORES, transform, writer } from "./support.ts"

const Profile = StateDescriptors.externalProto("/profile", ApiSchema)
const JoinedProfile = StateDescriptors.externalProtoReadOnly("/joined", ApiSchema)

const api = (name: string) => create(ApiSchema, { name })

const profiles = writer(Profile, api)
const WRITING = [reader("reference"), transform("writer", "reference", declaring(Profile))]

describe.each(STORES)("protobuf state on %s", (_, store) => {
  it.effect("R15: is one column of a table that other programs and joiners read", () =>
    Effect.gen(function* () {
      const { computation, take } = observer("join", JoinedProfile)
      const test = yield* TestPipeline.make(
        Pipeline.make("test", { computations: [profiles, computation], states: [Profile, JoinedProfile] }),
        config([...WRITING, reader("event"), transform("join", "event", declaring(JoinedProfile))]),
      )
      // Its length takes two bytes that are not UTF-8.
      const long = "я\0".repeat(70)
      yield* test.send(Reference, [
        { id: "a", text: long },
        { id: "empty", text: "" },
      ])
      yield* test.restart()
      yield* test.send(Event, rows("a", "empty", "absent"))
      expect(take()).toEqual([api(long), api(""), null])
      const stored = yield* (yield* Store.Store).scan("//table", { limit: 10 })
      const decoded = stored.map(([, id, message]) => [
        id,
        fromBinary(ApiSchema, ByteString.toBytes(message as string)),
      ])
      expect(Object.fromEntries(decoded)).toEqual({ a: api(long), empty: api("") })
    }).pipe(Effect.provide(store)),
  )

  const unregistered = Pipeline.make("test", { computations: [profiles] })
  const layer = Pipeline.layerState(Profile)

  it.effect.each([
    { how: "its states", pipeline: Pipeline.make("test", { computations: [profiles], states: [Profile] }) },
    {
      how: "a layer that it provides",
      pipeline: unregistered.pipe(Pipeline.provide(layer), Pipeline.provide(Layer.empty)),
    },
    { how: "a layer around the run", pipeline: unregistered, around: layer },
  ])("R16: is registered with the pipeline by $how", ({ pipeline, around }) =>
    Effect.gen(function* () {
      const test = yield* TestPipeline.make(pipeline, config(WRITING))
      yield* test.restart()
      yield* test.send(Reference, { id: "a", text: "Ada" })
      expect(yield* test.state(Profile, { id: "a" })).toEqual(Option.some(api("Ada")))
    }).pipe(Effect.provide(Layer.merge(store, around ?? Layer.empty))),
  )

  it.effect("R16: is an error at start-up if only another state is registered, and no table is made", () =>
    Effect.gen(function* () {
      const pipeline = Pipeline.provide(Pipeline.layerState(JoinedProfile))(unregistered)
      expect(yield* Effect.flip(TestPipeline.make(pipeline, config(WRITING)))).toMatchObject({
        _tag: "SpecError",
        message: expect.stringContaining('state "/profile" of "writer" is used but not registered'),
      })
      expect(yield* (yield* Store.Store).listTables).toEqual([])
    }).pipe(Effect.provide(store)),
  )
})

const Count = StateDescriptors.yson("count", Schema.Struct({ seen: Schema.mutableKey(Schema.Number) }), () => ({
  seen: 0,
}))

const counting = (
  id: string,
  step: number,
  state: typeof Count | StateDescriptors.Internal<"Count", { seen: number }> = Count,
) =>
  Computation.make(id, {
    inputs: [Event],
    states: [state],
    onMessage: Effect.fnUntraced(function* (message) {
      ;(yield* (yield* RuntimeContext.getState(state, message)).getOrDefault).seen += step
      if (message.payload.text === "poison") return yield* Effect.fail("poisoned" as const)
    }),
  })

describe.each(STORES)("internal state on %s", (_, store) => {
  it.effect("R17: has a table of its own for each pipeline, computation and name", () =>
    Effect.gen(function* () {
      const Upper = { ...Count, name: "Count" } as const
      const spec = (state: StateDescriptors.Any): string =>
        config([
          reader("event"),
          transform("one", "event", declaring(state)),
          transform("ten", "event", declaring(state)),
        ])
      for (const name of ["first", "second"]) {
        const computations = [counting("one", 1, Count), counting("ten", 10, Count)]
        const test = yield* TestPipeline.make(Pipeline.make(name, { computations }), spec(Count))
        yield* test.send(Event, rows("a", "a"))
        expect(yield* test.states(Count, { computation: "one" })).toEqual([{ key: { id: "a" }, value: { seen: 2 } }])
        expect(yield* test.states(Count, { computation: "ten" })).toEqual([{ key: { id: "a" }, value: { seen: 20 } }])
      }
      const renamed = Pipeline.make("first", { computations: [counting("one", 1, Upper), counting("ten", 10, Upper)] })
      const paths = yield* Engine.createTables(renamed, yield* Config.parse(spec(Upper)))
      expect(paths).toEqual(["one", "ten"].map((id) => ({ path: `//weir/internal/first/${id}/Count`, created: true })))
    }).pipe(Effect.provide(store)),
  )

  it.effect("R17: does not store the change in place of a handler that fails", () =>
    Effect.gen(function* () {
      const test = yield* TestPipeline.make(
        Pipeline.make("test", { computations: [counting("one", 1)] }),
        config([reader("event"), transform("one", "event", declaring(Count))]),
      )
      yield* test.send(Event, rows("a"))
      expect(yield* Effect.flip(test.send(Event, { id: "a", text: "poison" }))).toMatchObject({ reason: "poisoned" })
      expect(yield* test.state(Count, { id: "a" })).toEqual(Option.some({ seen: 1 }))
    }).pipe(Effect.provide(store)),
  )

  it.effect.each([0, 10_000])("R17: belongs to a partition in a source function, with a cache of %i", (cacheBytes) =>
    Effect.gen(function* () {
      const Line = FlowStreams.typed("line", { id: Column.String.required })
      const numbering = Computation.make("numbering", {
        inputs: [Line],
        outputs: [Event],
        states: [Count],
        onMessage: Effect.fnUntraced(function* (message) {
          const count = yield* (yield* RuntimeContext.getState(Count, message)).getOrDefault
          yield* OutputCollector.addMessage(Event, { id: message.payload.id, text: String(++count.seen) })
        }),
      })
      const source = `numbering={computation_class_name="NYT::NFlow::NCompanion::TSwiftOrderedSourceCompanionComputation";
        source_streams={line={source_class_name="NYT::NFlow::TQueueSource"}}; output_stream_ids=[event]; ${declaring(Count)}}`
      const options = { partitions: { line: 2 }, batchSize: 2, cacheBytes }
      const test = yield* TestPipeline.make(
        Pipeline.make("test", { computations: [numbering] }),
        config([source]),
        options,
      )
      yield* test.send(Line, [{ id: "a" }, { id: "b" }, { id: "c" }])
      yield* test.send(Line, { id: "d" }, { partition: 1 })
      yield* test.restart()
      yield* test.send(Line, { id: "e" })
      expect((yield* test.output(Event)).map(({ id, text }) => id + text)).toEqual(["a1", "b2", "c3", "d1", "e4"])
      expect(yield* test.states(Count)).toEqual([
        { key: { partition: "line/0" }, value: { seen: 4 } },
        { key: { partition: "line/1" }, value: { seen: 1 } },
      ])
    }).pipe(Effect.provide(store)),
  )
})
