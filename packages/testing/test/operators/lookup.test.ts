import { expect, it } from "@effect/vitest"
import { Aggregate, DataStream, Pipeline } from "@weir/core"
import { Effect, Schema } from "effect"
import { TestPipeline } from "../../src/index.ts"

const Row = Schema.Struct({ id: Schema.String, at: Schema.Int })

const row = (id: string, seconds: number) => ({ id, at: 1_700_000_000 + seconds })

const lookUp = (table: string) =>
  DataStream.lookup("found", { table, schema: Schema.Struct({ at: Schema.Int }), type: "left" })

it.effect.each([
  ["with a lateness", "1 minute", "products"],
  ["with no lateness", undefined, "products"],
  ["by its path", "1 minute", "//shop/products"],
] as const)("a lookup sees the earlier rows of a table that waits for the watermark, %s", ([, lateness, table]) =>
  Effect.gen(function* () {
    const products = DataStream.input("product", Row, { time: "at", lateness })
    const orders = DataStream.input("order", Row, { time: "at", lateness: "1 second" })
    const kept = products.pipe(DataStream.keyBy("id"), DataStream.toTable("products"))
    const found = orders.pipe(DataStream.keyBy("id"), lookUp(table), DataStream.output("priced"))
    const test = yield* TestPipeline.make(Pipeline.make("shop", { outputs: [found, kept] }))
    yield* test.send(products, row("a", 0))
    yield* test.send(orders, row("a", 5))
    yield* test.send(orders, row("b", 10))
    yield* test.restart()
    yield* test.finish
    expect((yield* test.output(found)).map(({ right }) => right)).toEqual([{ at: row("a", 0).at }, null])
  }),
)

it.effect("a lookup does not wait for a table that its own rows fill", () =>
  Effect.gen(function* () {
    const visits = DataStream.input("visit", Row, { time: "at", lateness: "1 minute" })
    const found = visits.pipe(DataStream.keyBy("id"), lookUp("latest"))
    const kept = found.pipe(
      DataStream.keyBy("left.id"),
      DataStream.aggregate("latest", { at: Aggregate.max("left.at") }),
    )
    const seen = found.pipe(DataStream.output("seen"))
    const test = yield* TestPipeline.make(Pipeline.make("shop", { outputs: [seen, kept] }))
    yield* test.send(visits, row("a", 0))
    yield* test.send(visits, row("a", 5))
    expect((yield* test.output(seen)).map(({ right }) => right)).toEqual([null, { at: row("a", 0).at }])
  }),
)

const products = DataStream.input("product", Row)
const kept = products.pipe(DataStream.keyBy("id"), DataStream.toTable("products", { table: "//catalog/all" }))

it.effect("a lookup by a step's id reads that step's table, wherever it is", () =>
  Effect.gen(function* () {
    const found = kept.pipe(lookUp("products"), DataStream.output("priced"))
    const test = yield* TestPipeline.make(Pipeline.make("shop", { outputs: [found] }))
    yield* test.send(products, row("a", 0))
    expect((yield* test.output(found)).map(({ right }) => right)).toEqual([{ at: row("a", 0).at }])
  }),
)

it("a lookup in the table of a step that the pipeline lacks is refused", () => {
  const misspelt = kept.pipe(lookUp("product"), DataStream.output("priced"))
  expect(() => Pipeline.make("shop", { outputs: [misspelt] })).toThrow(/no step "product" .* Did you mean "products"/)
  const alone = products.pipe(DataStream.keyBy("id"), lookUp("products"), DataStream.output("priced"))
  expect(() => Pipeline.make("shop", { outputs: [alone] })).toThrow("must be in `outputs`")
})
