import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { Changes, Engine } from "../../src/index.ts"
import { expectRightEnd } from "./killSuite.ts"
import { changed, ORIGINAL, pipelineOf, type Shape, World } from "./shop.ts"

const stopped = (shape = ORIGINAL) =>
  Effect.suspend(() => {
    const world = new World()
    return Effect.as(world.runUntil(30, shape), world)
  })

const refusalOf = Effect.fnUntraced(function* (world: World, effect) {
  const { writes } = world
  const error = yield* Effect.flip(effect)
  expect(world.writes).toBe(writes)
  expect(error).toBeInstanceOf(Changes.ChangeRefused)
  return error as Changes.ChangeRefused
})

it.live.each<[Partial<Shape>, string, object]>([
  [
    { size: 30_000 },
    'its option "tumbling" was 1m, and is now 30s. It has 1 open window in //shop/minutely and 1 waiting timer',
    { name: "reset" },
  ],
  [{ aggregate: "max" }, 'its aggregate "total" was sum(amount), and is now max(amount)', { name: "reset" }],
  [
    { window: "w" },
    'The step "minutely" is gone, and has 1 open window',
    { name: "rename", from: "minutely", to: "w" },
  ],
  [{ input: "buy" }, "The same input would be counted twice", { name: "rename", from: "payment", to: "buy" }],
  [{ name: "store" }, 'The pipeline "shop" looks like this one', { name: "rename", from: "shop", to: "store" }],
  [
    { hasTotals: false },
    'The step "spent" is gone, and has 3 rows in //shop/spent',
    { only: [{ kind: "step", name: "spent" }] },
  ],
  [
    { totalsTable: "//a/b" },
    "no longer writes //shop/spent, which has 3 rows",
    { name: "rename", from: "//shop/spent", to: "//a/b" },
  ],
  [
    { hasSink: false },
    'Earlier runs wrote "sales" to 1 output, and this one has none',
    { only: [{ kind: "output", name: "sales" }] },
  ],
  [
    { sum: "sum" },
    'The code no longer has "total" of //shop/minutely, and "sum" is new',
    { name: "rename", from: "total", to: "sum" },
  ],
])("%j is refused, with what is at stake and the command for it", ([edit, stake, command]) =>
  Effect.gen(function* () {
    const world = yield* stopped()
    const { message, changes } = yield* refusalOf(world, world.run(changed(edit)))
    expect(message).toContain(stake)
    expect(changes[0].remedies[0].command).toMatchObject(command)
    yield* expectRightEnd(world, ORIGINAL)
  }),
)

it.live("a new aggregate that open windows may have no value for is refused, unless it may be null", () =>
  Effect.gen(function* () {
    const world = yield* stopped()
    const [required, nullable] = [changed({ largest: "required" }), changed({ largest: "nullable" })]
    const before = world.published.length
    yield* world.provide(Engine.migrateTables(pipelineOf(required)))
    const { message } = yield* refusalOf(world, world.run(required))
    expect(message).toContain('"minutely" has the new aggregate "largest", and open windows')
    world.available = 30
    yield* world.run(nullable)
    expect(world.published.slice(before).map((row) => row.at(-1))).toContain(null)
  }),
)

it.live("a new aggregate is refused also once the one that it may have replaced is given up", () =>
  Effect.gen(function* () {
    const world = yield* stopped()
    const renamed = changed({ sum: "sum" })
    yield* world.provide(Changes.reset(pipelineOf(renamed), { only: [{ kind: "column", name: "total" }] }))
    yield* world.provide(Engine.migrateTables(pipelineOf(renamed)))
    expect((yield* refusalOf(world, world.run(renamed))).message).toContain('has the new aggregate "sum"')
  }),
)

it.live("a new step goes through, and gets the later rows", () =>
  Effect.gen(function* () {
    const world = yield* stopped(changed({ hasTotals: false }))
    expect(Changes.describe(yield* world.provide(Changes.diff(pipelineOf(ORIGINAL))))).toContain(
      'The step "spent" is new',
    )
    yield* world.run(ORIGINAL)
    expect(yield* world.rows("//shop/spent", "user")).toHaveLength(3)
  }),
)

it.live("a dropped table is not made again behind the positions, by a run or by createTables", () =>
  Effect.gen(function* () {
    const world = yield* stopped()
    yield* world.store.dropTable("//shop/spent")
    for (const effect of [world.run(ORIGINAL), world.provide(Engine.createTables(pipelineOf(ORIGINAL)))]) {
      expect((yield* refusalOf(world, effect)).message).toContain("//shop/spent has been dropped")
    }
  }),
)

it.live("a table has one writer, until that is deleted", () =>
  Effect.gen(function* () {
    const world = yield* stopped()
    const other = changed({ name: "other", window: "w", totalsTable: "//shop/spent", hasSink: false })
    const { message, changes } = yield* refusalOf(world, world.run(other))
    expect(message).toContain('The pipeline "shop" writes //shop/spent')
    yield* world.follow(other, changes[0].remedies[1].command)
    world.published = []
    yield* expectRightEnd(world, { ...other, hasSink: true })
  }),
)

it.live("the same code runs under a second name once it is said to be new", () =>
  Effect.gen(function* () {
    const world = yield* stopped()
    const twin = changed({ name: "twin", hasSink: false })
    yield* world.run(twin, { isNew: true, leaveOpen: true })
    yield* world.run(twin)
    yield* expectRightEnd(world, ORIGINAL)
  }),
)

it.live("an output that is given only after the input has ended is refused, and not left empty", () =>
  Effect.gen(function* () {
    const world = new World()
    yield* world.run(changed({ hasSink: false }))
    const { message, changes } = yield* refusalOf(world, world.run(ORIGINAL))
    expect(message).toContain('the output "sales", being new or changed, would get no rows')
    yield* world.follow(ORIGINAL, changes[0].remedies[0].command)
    yield* expectRightEnd(world, ORIGINAL)
  }),
)

it.live("the old name of a renamed pipeline is refused", () =>
  Effect.gen(function* () {
    const world = yield* stopped()
    yield* world.follow(changed({ name: "store" }), { name: "rename", from: "shop", to: "store" })
    expect((yield* refusalOf(world, world.run(ORIGINAL))).message).toContain('is now called "store"')
    yield* world.follow(ORIGINAL, { name: "rename", from: "store", to: "shop" })
    yield* expectRightEnd(world, ORIGINAL)
  }),
)
