import { describe, expect, it } from "@effect/vitest"
import { Aggregate } from "@weir/core"
import { Effect } from "effect"
import { Changes, Engine } from "../../src/index.ts"
import { changed, pipelineOf, World } from "./shop.ts"

const distinct = Aggregate.distinct("amount")
const mean = Aggregate.where(() => true, Aggregate.mean("amount"))
const channels = Aggregate.distinct("channel")

/** Follows the remedy of each refusal, and then runs to this payment, or to the end. */
const advance = Effect.fnUntraced(function* (world: World, count, shape) {
  for (const { isSafe, remedies } of yield* world.provide(Changes.diff(pipelineOf(shape))))
    if (!isSafe) yield* world.follow(shape, remedies.at(-1).command)
  yield* count === undefined ? world.run(shape) : world.runUntil(count, shape)
})

const reset = (world: World, shape, options) => world.provide(Changes.reset(pipelineOf(shape), options))

const outcome = (world: World, name, skipped = 0) =>
  Effect.map(world.rows("//shop/spent", "user", "total", name), (totals) => [totals, world.published.slice(skipped)])

describe.each([{ tumbling: "5 minutes" }, { hopping: "4 minutes", every: "1 minute" }, { session: "1 minute" }])(
  "with the windows %j",
  (windows) => {
    const having = (more) => changed({ windows, more })

    it.live.each([
      ["a mean", mean, {}],
      ["the only distinct count", distinct, {}],
      ["one of two distinct counts", distinct, { channels }],
    ])("%s that comes back covers only later rows, as a new one does", ([, x, others]) =>
      Effect.gen(function* () {
        const [world, plain] = [new World(), new World()]
        yield* world.runUntil(20, having({ ...others, x }))
        yield* advance(world, 40, having(others))
        yield* plain.runUntil(40, having(others))
        const skipped = plain.published.length
        const { message } = yield* Effect.flip(world.run(having({ ...others, x })))
        expect(message).toMatch(/values may still be in .*minutely.*spent/)
        yield* Effect.forEach([world, plain], (each) => advance(each, undefined, having({ ...others, x })))
        expect(yield* outcome(world, "x", skipped)).toEqual(yield* outcome(plain, "x", skipped))
      }),
    )

    it.live.each([
      ["a mean", mean],
      ["a distinct count", distinct],
    ])("%s keeps its own values when it is renamed, even to a removed one's name", ([, x]) =>
      Effect.gen(function* () {
        const [world, plain] = [new World(), new World()]
        yield* world.runUntil(4, having({ x, y: Aggregate.distinct("score") }))
        yield* advance(world, 10, having({ x }))
        yield* world.provide(Changes.rename(pipelineOf(having({ y: x })), { from: "x", to: "y" }))
        yield* Effect.all([world.run(having({ y: x })), plain.run(having({ y: x }))])
        expect(yield* outcome(world, "y")).toEqual(yield* outcome(plain, "y"))
      }),
    )

    it.live("a first distinct count can be added while windows are open", () =>
      Effect.gen(function* () {
        const [world, plain] = [new World(), new World()]
        yield* Effect.all([world.runUntil(20, having({})), plain.runUntil(20, having({ channels }))])
        yield* advance(world, undefined, having({ distinct }))
        yield* advance(plain, undefined, having({ channels, distinct }))
        const lastOf = ({ published }) => published.slice(-3).map((row) => row.at(-1))
        expect(lastOf(world)).toEqual(lastOf(plain))
        expect(Math.min(...lastOf(world))).toBeGreaterThan(0)
      }),
    )
  },
)

it.live.each([
  [{ keepTables: true }],
  [{ keepTables: true, only: [{ kind: "step", name: "spent" }] }],
  [{ keepTables: true, only: [{ kind: "column", name: "x" }] }],
])("the reset %j keeps a removed aggregate's values, and so its name stays refused", ([options]) =>
  Effect.gen(function* () {
    const [without, having] = [changed({}), changed({ more: { x: Aggregate.count } })]
    for (const runsFirst of [true, false]) {
      const world = new World()
      yield* world.runUntil(20, having)
      if (runsFirst) yield* world.runUntil(30, without)
      yield* reset(world, without, options)
      if (!runsFirst) yield* world.runUntil(30, without)
      const { message } = yield* Effect.flip(world.run(having))
      expect(message).toContain('The code has "x" again')
      yield* reset(world, having, { only: [{ kind: "column", name: "x" }] })
      expect(yield* world.rows("//shop/spent", "x")).toEqual([[null], [null], [null]])
      yield* world.run(having)
    }
  }),
)

it.live("an aggregate that comes back before any run without it goes on with its values", () =>
  Effect.gen(function* () {
    const [world, plain, having] = [new World(), new World(), changed({ more: { distinct } })]
    yield* world.runUntil(20, having)
    yield* world.provide(Engine.migrateTables(pipelineOf(changed({}))))
    yield* reset(world, changed({}), { only: [{ kind: "step", name: "latest" }] })
    yield* Effect.all([world.run(having), plain.run(having)])
    expect(yield* outcome(world, "distinct")).toEqual(yield* outcome(plain, "distinct"))
  }),
)

it.live.each(["//shop/spent", "//shop/spent_distinct"])("a reset of %s empties the step's other table too", (name) =>
  Effect.gen(function* () {
    const [world, plain, having] = [new World(), new World(), changed({ more: { distinct } })]
    for (const [each, part] of [
      [world, { kind: "table", name }],
      [plain, { kind: "step", name: "spent" }],
    ]) {
      yield* each.runUntil(30, having)
      yield* reset(each, having, { only: [part] })
      yield* each.run(having)
    }
    expect(yield* outcome(world, "distinct")).toEqual(yield* outcome(plain, "distinct"))
  }),
)

it.live("a step whose only table was reset can be run, and renamed", () =>
  Effect.gen(function* () {
    const world = new World()
    yield* world.runUntil(30)
    yield* reset(world, changed({}), { only: [{ kind: "table", name: "//shop/spent" }] })
    expect(yield* world.provide(Changes.diff(pipelineOf(changed({}))))).toEqual([])
    yield* world.follow(changed({ output: "sold" }), { name: "rename", from: "sales", to: "sold" })
    yield* world.run(changed({ output: "sold" }))
    expect(yield* world.rows("//shop/spent", "user")).toHaveLength(3)
  }),
)

it.live("a reset deletes what an earlier one has kept", () =>
  Effect.gen(function* () {
    const world = new World()
    yield* world.runUntil(30)
    yield* reset(world, changed({}), { keepTables: true })
    expect(yield* world.rows("//shop/spent", "user")).toHaveLength(3)
    yield* reset(world, changed({}), {})
    expect(yield* world.rows("//shop/spent", "user")).toEqual([])
  }),
)

it.live.each([
  [{ sum: "sum" }, { from: "total", to: "sum" }],
  [{ totals: "paid" }, { from: "spent", to: "paid" }],
])("the rename %j waits for a run after a reset that has kept the table", ([edit, request]) =>
  Effect.gen(function* () {
    const world = new World()
    const rename = world.follow(changed(edit), { name: "rename", ...request })
    yield* world.runUntil(30)
    yield* reset(world, changed({}), { keepTables: true, only: [{ kind: "step", name: "spent" }] })
    expect((yield* Effect.flip(rename)).message).toContain("A reset has kept //shop/spent")
    yield* world.runUntil(30)
    expect(yield* rename).toContainEqual(expect.objectContaining(request))
  }),
)

it.live("a function cannot rename a distinct count", () =>
  Effect.gen(function* () {
    const world = new World()
    yield* world.runUntil(30, changed({ more: { x: distinct } }))
    const convert = Object.fromEntries(["//shop/spent", "//shop/minutely"].map((path) => [path, ({ x }) => ({ y: x })]))
    const migration = Engine.migrateTables(pipelineOf(changed({ more: { y: distinct } })), { convert })
    const { changes } = yield* Effect.flip(world.provide(migration))
    expect(changes[0].remedies[0].command).toEqual({ name: "rename", from: "x", to: "y" })
  }),
)

it.live("a step's main table is not renamed to its table of distinct values", () =>
  Effect.gen(function* () {
    const [world, moved] = [new World(), changed({ more: { distinct }, totalsTable: "//a/new" })]
    yield* world.runUntil(30, { ...moved, totalsTable: "//a/old" })
    const { changes } = yield* Effect.flip(world.run(moved))
    expect(changes.flatMap(({ remedies }) => remedies.flatMap(({ command }) => command.to ?? []))).toEqual(["//a/new"])
    const rename = world.follow(moved, { name: "rename", from: "//a/old", to: "//a/new_distinct" })
    expect((yield* Effect.flip(rename)).message).toContain("hold different kinds of rows")
  }),
)

it.live("an aggregate that is named like the window's own columns does not take them along", () =>
  Effect.gen(function* () {
    const [world, having] = [new World(), changed({ more: { window: Aggregate.count } })]
    yield* world.runUntil(20, having)
    yield* world.runUntil(30)
    const { changes } = yield* Effect.flip(world.run(having))
    expect(changes[0].remedies[0].command.only).toEqual([{ kind: "column", name: "window" }])
  }),
)

it.live("a reset spares a table that the pipeline has left, which may be another's by now", () =>
  Effect.gen(function* () {
    const [world, moved] = [new World(), changed({ totalsTable: "//a/new" })]
    yield* world.runUntil(20, changed({ totalsTable: "//a/old", more: { distinct } }))
    yield* advance(world, 30, changed({ totalsTable: "//a/old" }))
    yield* advance(world, 40, moved)
    const left = Effect.all([world.rows("//a/old", "distinct"), world.rows("//a/old_distinct", "distinct_value")])
    const before = yield* left
    yield* reset(world, moved, { only: [{ kind: "column", name: "distinct" }] })
    yield* reset(world, moved, {})
    expect(yield* left).toEqual(before)
  }),
)

it.live("a step whose windows a reset has deleted can be renamed at once", () =>
  Effect.gen(function* () {
    const world = new World()
    yield* world.runUntil(30)
    yield* reset(world, changed({}), { keepTables: true, only: [{ kind: "step", name: "minutely" }] })
    expect(yield* world.follow(changed({ window: "w" }), { name: "rename", from: "minutely", to: "w" })).not.toEqual([])
  }),
)

it.live("a whole reset deletes the distinct values of a count that has left the code", () =>
  Effect.gen(function* () {
    const [world, plain, having] = [new World(), new World(), changed({ more: { distinct } })]
    yield* world.runUntil(30, having)
    yield* reset(world, having, { keepTables: true })
    yield* reset(world, changed({}), {})
    yield* Effect.all([world.run(having), plain.run(having)])
    expect(yield* world.rows("//shop/spent", "distinct")).toEqual(yield* plain.rows("//shop/spent", "distinct"))
  }),
)
