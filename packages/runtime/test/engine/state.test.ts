import { describe, expect } from "@effect/vitest"
import { Column, FarmHash, RuntimeContext, StateDescriptors, TableSchema } from "@weir/core"
import { Effect, Option } from "effect"
import { addToTotal, emit, job, ones, range, reader, step, summing, Total, type Tuning, values } from "./jobs.ts"
import { scenario } from "./time.ts"
import { World } from "./world.ts"

const sum = (tuning?: Tuning) => job([reader("in"), summing()], tuning)

const keyOf = (key: string) => [FarmHash.hash([key]), key]

/** A world whose table has a row, so that the engine cannot know it for empty. */
const withRow = Effect.fnUntraced(function* (world: World, tables = sum()) {
  const { in: feed } = world.feeds
  world.feeds.in = { seed: { rows: [["seed", 1, 1]] } }
  yield* world.run(tables, { leaveOpen: true })
  world.feeds.in = feed
  world.lookups.length = world.commits.length = 0
  return world
})

describe("tables", () => {
  scenario("R1: a missing table is an error that names it, before anything is read", function* () {
    const world = new World({ in: ones("a") })
    const error = yield* Effect.flip(world.run(sum(), { createTables: false }))
    expect(error).toMatchObject({ _tag: "StoreError", reason: "NoSuchTable" })
    expect(error.message).toBe('memory: has no table //state/sum, for the state "/total" of "sum".')
    expect(world.rowsRead).toBe(0)
  })

  scenario("R1: state is rows of the user's own table, whose other columns are kept", function* () {
    const world = new World({ in: ones("aab") })
    const made = new World({ in: [] })
    yield* made.run(sum())
    const key = TableSchema.keyOf(Option.getOrThrow(yield* made.store.tableSchema("//state/sum")))
    const columns = Column.toSchema({ note: Column.String, total: Column.Int64 }).columns
    yield* world.store.createTable("//state/sum", TableSchema.sorted(key.columns, columns))
    yield* world.store.write("//state/sum", [{ key: keyOf("a"), values: ["mine", 40] }])
    yield* world.run(sum(), { createTables: false })
    expect(yield* world.store.lookup("//state/sum", [keyOf("a"), keyOf("b")])).toEqual([
      ["mine", 42],
      [null, 1],
    ])
  })

  scenario("R2: a table whose key is not the group_by_schema is refused", function* () {
    const world = new World({ in: ones("a") })
    const key = Column.toSchema({ key: Column.String }).columns
    yield* world.store.createTable("//state/sum", TableSchema.sorted(key, Total.schema!.columns))
    const error = yield* Effect.flip(world.run(sum()))
    expect(error._tag).toBe("SpecError")
    expect(error.message).toMatch(/The table \/\/state\/sum has the key .* "sum" is keyed by .*hash/)
    expect(world.rowsRead).toBe(0)
  })

  scenario("R2: state belongs to all columns of the key", function* () {
    const world = new World({ in: [1, 2, 1].map((time) => ["a", time, 1]) })
    const groupBy = `{name = hash; type = uint64; required = %true; expression = "farm_hash(key)"};
      {name = key; type = string}; {name = time; type = uint64}`
    yield* world.run(job([reader("in"), step("sum", { states: [Total], groupBy, onMessage: (m) => addToTotal(m, 1) })]))
    expect(yield* world.store.scan("//state/sum", { limit: 10 })).toEqual([
      [...keyOf("a"), 1, 2],
      [...keyOf("a"), 2, 1],
    ])
  })
})

describe("loading", () => {
  scenario("an epoch loads each state once, and never a key that is cached", function* () {
    const Other = StateDescriptors.external("/other", { seen: Column.Boolean })
    const onMessage = Effect.fnUntraced(function* (message) {
      yield* addToTotal(message, 1)
      yield* (yield* RuntimeContext.getState(Other, message)).set({ seen: true })
    })
    const both = job([reader("in"), step("sum", { states: [Total, Other], onMessage })], { batch: 4, commitMillis: 0 })
    const world = yield* withRow(new World({ in: ones("abab" + "bcad" + "dcba") }), both)
    yield* world.run(both)
    expect(world.lookups).toEqual([
      { path: "//state/sum", keys: ["a", "b"] },
      { path: "//state/sum/other", keys: ["a", "b"] },
      { path: "//state/sum", keys: ["c", "d"] },
      { path: "//state/sum/other", keys: ["c", "d"] },
    ])
  })

  scenario("a miss is cached too", function* () {
    const world = yield* withRow(new World({ in: ones("aaa") }))
    const look = step("sum", {
      states: [Total],
      onMessage: (message) => Effect.flatMap(RuntimeContext.getState(Total, message), (state) => state.get),
    })
    yield* world.run(job([reader("in"), look], { batch: 1, commitMillis: 0 }))
    expect(world.lookups.map(({ keys }) => keys)).toEqual([["a"]])
  })

  scenario("a table that starts empty needs no lookup while it fits the cache", function* () {
    const world = new World({ in: ones("abcabc") })
    yield* world.run(sum({ batch: 2, commitMillis: 0 }))
    expect(world.lookups).toEqual([])
    expect(yield* world.totals("sum")).toEqual({ a: 2, b: 2, c: 2 })
  })

  for (const cacheBytes of [0, 1, 300]) {
    scenario(`a cache of ${cacheBytes} bytes lets rows go, and reads them back`, function* () {
      const world = new World({ in: ones("abcdefgh".repeat(3)) })
      yield* world.run(sum({ batch: 2, commitMillis: 0, cacheBytes }))
      expect(values(world.out)).toEqual([1, 2, 3].flatMap((total) => Array(8).fill(total)))
      expect(world.lookups.flatMap(({ keys }) => keys).filter((key) => key === "a").length).toBeGreaterThan(1)
    })
  }
})

describe("writing", () => {
  const comeAndGo = range(1500).flatMap((time) => [1, 0].map((value) => [`k${time}`, time, value]))

  for (const cacheBytes of [0, 1e8]) {
    scenario(`a row set and cleared between commits is never written (cache ${cacheBytes})`, function* () {
      const world = new World({ in: [...comeAndGo, ["kept", 4000, 7]] })
      yield* world.run(sum({ batch: 301, cacheBytes }))
      expect(world.commits.flatMap(({ tables }) => [...(tables.get("//state/sum") ?? [])])).toEqual([
        { key: keyOf("kept"), values: [7], before: null },
      ])
    })
  }

  scenario("a row that ends as it began is not written, and a cleared one is deleted", function* () {
    const world = yield* withRow(new World({ in: [5, -5].map((value) => ["seed", 2, value]) }))
    yield* world.run(sum({ batch: 1 }), { leaveOpen: true })
    expect(world.commits.filter(({ tables }) => tables.size > 0)).toEqual([])
    world.feeds.in.p.rows.push(["seed", 3, 0])
    yield* world.run(sum())
    expect(yield* world.totals("sum")).toEqual({})
  })

  scenario("F10: a value changed in place is neither stored nor cached", function* () {
    const Bag = StateDescriptors.external("/bag", { list: Column.List(Column.Int32), bytes: Column.Bytes })
    const onMessage = Effect.fnUntraced(function* (message) {
      const state = yield* RuntimeContext.getState(Bag, message)
      const first = { list: [1], bytes: Uint8Array.of(1) }
      if (message.payload.time === 1) yield* state.set(first)
      const { list, bytes } = (yield* state.getOrDefault) as typeof first
      yield* emit("out", "a", list.length, bytes[0])
      for (const each of [first, { list, bytes }]) {
        each.list.push(9)
        each.bytes[0] = 9
      }
    })
    const bag = job([reader("in"), step("bag", { states: [Bag], onMessage })], { batch: 2 })
    const world = new World({ in: ones("aaaa") })
    yield* world.run(bag, { leaveOpen: true })
    world.feeds.in.p.rows.push(["a", 5, 1])
    yield* world.run(bag)
    expect(world.out).toEqual(Array(5).fill(["a", 1, 1]))
  })
})

describe("outside edits", () => {
  const edit = (world: World, total: number) => world.store.write("//state/sum", [{ key: keyOf("a"), values: [total] }])

  scenario("F18: an edit of a cached row is taken in, and the work is counted once", function* (logs) {
    const world = new World({ in: ones("aaaa") })
    world.on("commit", (proceed) =>
      Effect.gen(function* () {
        if ((yield* world.totals("sum")).a === 2) yield* edit(world, 100)
        yield* proceed
      }),
    )
    const report = yield* world.run(sum({ batch: 1, commitMillis: 0 }))
    expect(values(world.out)).toEqual([1, 2, 101, 102])
    expect(report).toMatchObject({ rowsRead: 4, streams: new Map(Object.entries({ in: 4, out: 4 })) })
    expect(logs.join("\n")).toMatch(/changed from outside.* Going back to the last commit/)
  })

  scenario("F18: a row inserted into a table that was taken for empty is not overwritten", function* () {
    const world = new World({ in: ones("a") })
    world.on("read", (proceed, count) => (count === 1 ? Effect.andThen(edit(world, 100), proceed) : proceed))
    yield* world.run(sum())
    expect(yield* world.totals("sum")).toEqual({ a: 101 })
  })

  scenario("F18: edits that never let up end the run with the conflict", function* () {
    const world = new World({ in: ones("a") })
    world.on("commit", (proceed, count) => Effect.andThen(edit(world, 100 * count), proceed))
    expect(yield* Effect.flip(world.run(sum()))).toMatchObject({ _tag: "StoreError", reason: "Conflict" })
    expect(world.out).toEqual([])
  })
})
