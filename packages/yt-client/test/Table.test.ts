import { expect, it } from "@effect/vitest"
import { Column } from "@weir/core"
import { YtStandIn } from "@weir/testing"
import { Effect, Stream } from "effect"
import { Table, Transactions, YtHttp } from "../src/index.ts"
import { messageOf } from "./cluster.ts"
import { withEnvironment } from "./support.ts"

const Orders = Table.sorted("//tmp/orders", {
  computed: { hash: "farm_hash(shop)" },
  key: { shop: Column.String.required, id: Column.Uint64.required },
  values: { price: Column.Decimal(9, 2), tags: Column.List(Column.String.required) },
})
const key = { shop: "é", id: 2n ** 64n - 1n }

const withCluster = (body) => () =>
  Effect.flatMap(YtStandIn.make(), (standIn) =>
    Effect.provide(Effect.fnUntraced(body)(standIn), YtHttp.layer()).pipe(
      withEnvironment({ YT_PROXY: standIn.address }),
    ),
  )

it.live(
  "a sorted table takes and gives typed rows",
  withCluster(function* () {
    yield* Orders.create()
    const transactions = yield* Transactions.Transactions
    yield* transactions.run(
      Orders.insert([
        { ...key, price: "1.50", tags: ["a"] },
        { shop: "b", id: 1n },
      ]),
    )
    yield* Orders.update([{ ...key, price: null }])
    const row = { ...key, price: null, tags: ["a"] }
    expect(yield* Orders.lookup([key, { shop: "b", id: 2n }])).toEqual([row, null])
    expect(yield* Stream.runCollect(Orders.select("where shop = {shop}", { placeholders: { shop: "é" } }))).toEqual([
      row,
    ])
    yield* Orders.delete([row])
    expect(yield* Stream.runCollect(Orders.select())).toEqual([{ shop: "b", id: 1n, price: null, tags: null }])
  }),
)

it.live(
  "a wrong row, or a key that differs from the table's, is refused by name",
  withCluster(function* () {
    yield* Orders.create()
    expect(yield* messageOf(Orders.insert([{ ...key, prise: "1" }]))).toMatch(/row 1: .*Did you mean "price"/)
    expect(yield* messageOf(Orders.lookup([{ shop: "a" }]))).toContain('row 1: the key column "id" is missing')
    expect(yield* messageOf(Orders.delete([{ shop: "a", id: -1n }]))).toContain('column "id": -1 is outside')
    const narrow = Table.sorted(Orders.path, { key: { shop: Column.String }, values: {} })
    expect(yield* messageOf(narrow.lookup([{ shop: "a" }]))).toBe(
      `lookup_rows //tmp/orders: the key column "id" is missing; the table's key is (shop, id)`,
    )
    expect(() => Table.sorted("//t", { key: { a: Column.Int8 }, values: { a: Column.Int8 } })).toThrow("occurs twice")
  }),
)

it.live(
  "a queue and a static table give typed rows",
  withCluster(function* (standIn) {
    const Clicks = Table.queue("//tmp/clicks", { user: Column.Int64.required })
    yield* Clicks.create({ partitions: 2 })
    yield* Clicks.append([{ user: 7n }], { partition: 1 })
    yield* standIn.createConsumer("//tmp/consumer", [Clicks.path])
    const pulled = [{ row: { user: 7n }, rowIndex: 0, timestamp: null }]
    expect(yield* Clicks.pull({ partition: 1, offset: 0 })).toEqual(pulled)
    expect(yield* Clicks.pullConsumer("//tmp/consumer", { partition: 1 })).toEqual(pulled)

    const Log = Table.staticTable("//tmp/log", { user: Column.Int64Number })
    yield* Log.create()
    yield* standIn.insert(Log.path, [{ user: 1 }, { user: 2n ** 60n }])
    expect(yield* Stream.runCollect(Log.read({ ranges: [{ to: 1 }] }))).toEqual([{ user: 1 }])
    expect(yield* messageOf(Stream.runDrain(Log.read()))).toMatch(
      /^read_table \/\/tmp\/log: Column "user": .*too large/,
    )
  }),
)
