import { expect, it } from "@effect/vitest"
import { Aggregate, DataStream, Pipeline, RuntimeContext, StateDescriptors } from "@weir/core"
import { DateTime, Effect, Option, Schema } from "effect"
import { TestBatch, TestPipeline } from "../src/index.ts"

const START = Date.parse("2024-05-01T10:00:00Z")
const Order = Schema.Struct({ sku: Schema.String, units: Schema.Int, at: Schema.DateTimeUtcFromString })
const order = (sku: string, units: number, millis: number) => ({ sku, units, at: DateTime.makeUnsafe(START + millis) })
const orders = DataStream.input("order", Order, { time: "at", lateness: "1 second" })
const bySku = orders.pipe(DataStream.keyBy("sku"))

const counts = bySku.pipe(
  DataStream.window("counted", { tumbling: "250 millis" }, { count: Aggregate.count }),
  DataStream.select("sku", "count"),
  DataStream.output("counts"),
)

it.effect("`run` seeds tables, and gives outputs, tables and late rows", () =>
  Effect.gen(function* () {
    const Product = Schema.Struct({
      sku: Schema.String,
      maker: Schema.Struct({ name: Schema.String, age: Schema.Int }),
    })
    const totals = bySku.pipe(
      DataStream.lookup("products", { schema: Product }),
      DataStream.keyBy({ maker: "right.maker.name" }),
      DataStream.aggregate("totals", { units: Aggregate.sum("left.units") }),
    )
    const products = [{ sku: "a", maker: { name: "Acme", age: 3 } }]
    const outcome = yield* TestPipeline.run(Pipeline.make("shop", { outputs: [totals, counts] }), [
      TestPipeline.table("products", Product, products),
      TestPipeline.input(orders, [order("a", 2, 0), order("b", 1, 5000), order("a", 3, 10)]),
    ])
    expect(outcome.output(counts)).toEqual([
      { sku: "a", count: 1 },
      { sku: "b", count: 1 },
    ])
    expect(outcome.deadLetters.map(({ computationId }) => computationId)).toEqual(["counted"])
    expect(outcome.table("totals")).toMatchObject([{ maker: "Acme", units: 5 }])
    expect(outcome.table("products")).toEqual(products)
    expect(outcome.table("//shop/products", Product)).toEqual(products)
    expect(() => outcome.table("total")).toThrow('Did you mean "totals"')
    expect(() => outcome.table("totals", Product)).toThrow('Table //shop/totals: There is no column "sku"')
  }),
)

it.effect("watermarks and timers are exact to the millisecond", () =>
  Effect.gen(function* () {
    const test = yield* TestPipeline.make(Pipeline.make("shop", { outputs: [counts] }))
    yield* test.send(orders, order("a", 1, 0))
    const [{ triggerTime, triggerMillis }] = yield* test.timers
    expect([triggerTime, triggerMillis]).toEqual([DateTime.makeUnsafe(START + 250), START + 250])
    yield* test.advanceEventTime({ millis: START + 249 })
    expect(yield* test.table("counted")).toMatchObject([{ sku: "a", count: 1 }])
    yield* test.advanceEventTime(triggerTime)
    expect(yield* test.output(counts)).toEqual([{ sku: "a", count: 1 }])
    expect(yield* test.table("counted")).toEqual([])
  }),
)

const Units = Schema.Struct({ units: Schema.Int })
const History = StateDescriptors.list("/history", Units)
const Sizes = StateDescriptors.map("/sizes", { key: Units, value: Schema.Struct({ times: Schema.Int }) })
const noting = Pipeline.make("shop", {
  outputs: [
    bySku.pipe(
      DataStream.process("note", {
        states: [History, Sizes],
        onMessage: Effect.fnUntraced(function* (message) {
          const { units } = message.payload
          yield* (yield* RuntimeContext.getState(History, message)).append({ units })
          const sizes = yield* RuntimeContext.getState(Sizes, message)
          yield* sizes.set(units, { times: 1 + (Option.getOrUndefined(yield* sizes.get(units))?.times ?? 0) })
        }),
      }),
    ),
  ],
})

const key = { sku: "a" }
const SEEDED = [{ units: 9 }, { units: 8 }]
const LIST = [...SEEDED, { units: 7 }, { units: 1 }]
const PAIRS = [
  [1, { times: 1 }],
  [7, { times: 5 }],
]

it.effect("lists and maps are seeded and read as arrays", () =>
  Effect.gen(function* () {
    const test = yield* TestPipeline.make(noting)
    yield* test.send(orders, [order("a", 3, 0), order("b", 3, 0)])
    yield* test.seed(History, key, SEEDED)
    yield* test.seed(Sizes, key, [[7, { times: 4 }]])
    yield* test.send(orders, [order("a", 7, 0), order("a", 1, 0)])
    expect(yield* test.state(Sizes, key)).toEqual(Option.some(PAIRS))
    expect(yield* test.states(History)).toEqual([
      { key, value: LIST },
      { key: { sku: "b" }, value: [{ units: 3 }] },
    ])
    yield* test.unseed(History, key)
    expect(yield* test.state(History, key)).toEqual(Option.none())
    expect((yield* Effect.flip(test.table("note"))).message).toContain("//shop/history, //shop/sizes")
  }),
)

it.effect("an append does not replace an item that another program has written under the next serial number", () =>
  Effect.gen(function* () {
    const Item = Schema.Struct({ sku: Schema.String, list_serial: Schema.Int, units: Schema.Int })
    const test = yield* TestPipeline.make(noting)
    yield* test.send(orders, order("a", 1, 0))
    yield* test.seedTable("history", Item, [{ sku: "a", list_serial: 2, units: 2 }])
    yield* test.send(orders, order("a", 3, 0))
    expect(yield* test.state(History, key)).toEqual(Option.some([{ units: 1 }, { units: 2 }, { units: 3 }]))
  }),
)

it.effect("`TestBatch` takes and gives lists and maps in the same form", () =>
  Effect.gen(function* () {
    const outcome = yield* TestBatch.run(noting, "note", {
      states: [TestBatch.state(History, key, SEEDED), TestBatch.state(Sizes, key, [[7, { times: 4 }]])],
      messages: [TestBatch.message(orders, order("a", 7, 0)), TestBatch.message(orders, order("a", 1, 0))],
    })
    expect([outcome.state(History, key), outcome.state(Sizes, key)]).toEqual([Option.some(LIST), Option.some(PAIRS)])
  }),
)
