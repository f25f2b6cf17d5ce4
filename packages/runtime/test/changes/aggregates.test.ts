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
    for (const runsBetween of [true, false]) {
      const world = new World()
      yield* world.runUntil(20, having)
      if (runsBetween) yield* world.runUntil(30, without)
      yield* reset(world, without, options)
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
