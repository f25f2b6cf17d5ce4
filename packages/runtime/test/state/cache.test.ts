import { describe, expect, it } from "@effect/vitest"
import { Column, Computation, Pipeline, StateDescriptors } from "@weir/core"
import { TestPipeline } from "../../../testing/src/index.ts"
import { Effect } from "effect"
import { caching, config, declaring, Event, observer, reader, rows, STORES, transform, watching } from "./support.ts"

const Names = StateDescriptors.externalReadOnly("/names", { name: Column.String })

const start = Effect.fnUntraced(function* (cache: string, options?: TestPipeline.Options) {
  const { computation, take } = observer("join", Names)
  const spec = config(
    [reader("event"), transform("join", "event", declaring(Names))],
    `join={${caching(Names, cache)}}`,
  )
  const test = yield* TestPipeline.make(Pipeline.make("test", { computations: [computation] }), spec, options)
  return {
    ...test,
    put: (id: string, name: string) => test.seed(Names, { id }, { name }),
    join: (...ids: Array<string>) =>
      Effect.map(test.send(Event, rows(...ids)), () => take().map((row: any) => row?.name ?? null)),
  }
})

describe.each(STORES)("a joiner's cache on %s", (_, store) => {
  it.effect("R11: is off by default, so each outside write is seen", () =>
    Effect.gen(function* () {
      const { put, join, unseed } = yield* start("")
      expect(yield* join("a")).toEqual([null])
      yield* put("a", "one")
      expect(yield* join("a", "b")).toEqual(["one", null])
      yield* unseed(Names, { id: "a" })
      expect(yield* join("a")).toEqual([null])
    }).pipe(Effect.provide(store)),
  )

  it.effect("R11: keeps a row for the TTL, which a hit does not renew", () =>
    Effect.gen(function* () {
      const { put, join, advanceWallTime } = yield* start('ttl="10s"')
      yield* put("a", "old")
      yield* join("a")
      yield* put("a", "new")
      yield* advanceWallTime(9999)
      expect(yield* join("a")).toEqual(["old"])
      yield* advanceWallTime(1)
      expect(yield* join("a")).toEqual(["new"])
    }).pipe(Effect.provide(store)),
  )

  it.effect.each([
    ['ttl="1h"; miss_ttl="2s"', "old"],
    ['ttl="2s"', "new"],
    ['miss_ttl="2s"', "new"],
  ])("F8: finds a new row once the miss has expired (%#)", ([cache, changed]) =>
    Effect.gen(function* () {
      const { put, join, advanceWallTime } = yield* start(cache)
      yield* put("changed", "old")
      expect(yield* join("changed", "added")).toEqual(["old", null])
      yield* put("changed", "new")
      yield* put("added", "new")
      yield* advanceWallTime(1999)
      expect(yield* join("added")).toEqual([null])
      yield* advanceWallTime(1)
      expect(yield* join("changed", "added")).toEqual([changed, "new"])
    }).pipe(Effect.provide(store)),
  )

  it.effect("F8: keeps no miss with a miss_ttl of 0, and nothing over a restart", () =>
    Effect.gen(function* () {
      const { put, join, restart } = yield* start('ttl="1h"; miss_ttl=0')
      yield* join("a")
      yield* put("a", "old")
      expect(yield* join("a")).toEqual(["old"])
      yield* put("a", "new")
      yield* restart()
      expect(yield* join("a")).toEqual(["new"])
    }).pipe(Effect.provide(store)),
  )

  it.effect("R11: looks up a batch's new keys in one call, and no key inside its TTL", () =>
    watching(
      Effect.fnUntraced(function* (lookups) {
        const { put, join, advanceWallTime } = yield* start('ttl="10s"')
        const lookedUp = (...ids: Array<string>) => Effect.map(join(...ids), () => lookups().map(({ keys }) => keys))
        yield* put("a", "one")
        lookups()
        expect(yield* lookedUp("a", "b", "a", "b")).toEqual([["a", "b"]])
        yield* advanceWallTime("5 seconds")
        expect(yield* lookedUp("b", "a")).toEqual([])
        expect(yield* lookedUp("a", "c")).toEqual([["c"]])
        yield* advanceWallTime("5 seconds")
        expect(yield* lookedUp("a", "b", "c")).toEqual([["a", "b"]])
      }),
    ).pipe(Effect.provide(store)),
  )

  it.effect.each([0, 4000])("R11: stays within %i bytes, and still serves a larger batch", (cacheBytes) =>
    watching(
      Effect.fnUntraced(function* (lookups) {
        const { put, join } = yield* start("ttl=%inf", { cacheBytes })
        const ids = Array.from({ length: 100 }, (_id, index) => `k${index}`)
        const names = ids.map((id, index) => (index % 10 === 0 ? id : null))
        for (const name of names) if (name !== null) yield* put(name, name)
        expect(yield* join(...ids)).toEqual(names)
        lookups()
        expect(yield* join(...ids)).toEqual(names)
        const kept = ids.length - lookups()[0].keys.length
        // No entry takes less than 100 bytes, nor any of these more than 400.
        expect(kept).toBeLessThanOrEqual(cacheBytes / 100)
        expect(kept).toBeGreaterThanOrEqual(cacheBytes / 400)
      }),
    ).pipe(Effect.provide(store)),
  )

  it.effect("F8: a cache that is full of rows makes room for a miss", () =>
    Effect.gen(function* () {
      const { put, join, advanceWallTime } = yield* start('ttl="1h"; miss_ttl="1m"', { cacheBytes: 1000 })
      for (const id of "abcdefghij") yield* put(id, id)
      yield* join(..."abcdefghij")
      yield* advanceWallTime("1 second")
      yield* join("x", "y", "z")
      yield* put("x", "new")
      expect(yield* join("x")).toEqual([null])
    }).pipe(Effect.provide(store)),
  )

  it.effect("F8: expired misses do not push out a row that is inside its TTL", () =>
    Effect.gen(function* () {
      const { put, join, advanceWallTime } = yield* start('ttl="1h"; miss_ttl="1s"', { cacheBytes: 1000 })
      yield* put("a", "old")
      yield* join("a")
      yield* put("a", "new")
      for (let second = 0; second < 10; second++) yield* Effect.andThen(join("absent"), advanceWallTime("1 second"))
      expect(yield* join("a")).toEqual(["old"])
    }).pipe(Effect.provide(store)),
  )
})

describe.each(STORES)("loading on %s", (_, store) => {
  it.effect("R11, R17: takes at most one lookup for each state and epoch", () =>
    watching(
      Effect.fnUntraced(function* (lookups) {
        const states = [Names, StateDescriptors.external("/own", { name: Column.String }), StateDescriptors.raw("raw")]
        const code = Computation.make("join", { inputs: [Event], states, onMessage: () => Effect.void })
        const fields = states.map((state) => declaring(state).replace("//table", `/${state.name}`))
        const test = yield* TestPipeline.make(
          Pipeline.make("test", { computations: [code] }),
          config([reader("event"), transform("join", "event", ...fields)]),
          { batchSize: 3, cacheBytes: 0 },
        )
        yield* test.send(Event, rows(..."abacdde"))
        const byTable = Object.entries(
          lookups().reduce<Record<string, Array<string>>>(
            (all, { path, keys }) => ({ ...all, [path]: [...(all[path] ?? []), keys.join("")] }),
            {},
          ),
        )
        expect((yield* test.progress).epochs).toBe(3)
        expect(byTable).toEqual(
          ["//names", "//own", "//weir/internal/test/join/raw"].map((path) => [path, ["ab", "cd", "e"]]),
        )
      }),
    ).pipe(Effect.provide(store)),
  )
})
