import { describe, expect } from "@effect/vitest"
import { Effect, Fiber } from "effect"
import { feeding, idsIn, job, numbered, openWorld, range, scenario, sinkOf } from "./support.ts"

const KEY = "{name=id; type=int64; sort_order=ascending}"
const TEXT = "{name=text; type=string}"

const sync = (more = "", path = "//table") =>
  sinkOf("NSortedDynamicTable::TSyncSink", `table_path = "${path}"; ${more}`)
const after = (more = "") => sinkOf("NSortedDynamicTable::TAsyncSink", `table_path = "<cluster=far>//table"; ${more}`)

describe("TSyncSink", () => {
  scenario("writes the last row of each key, and leaves computed and other columns alone", function* () {
    const { main, layer } = yield* openWorld()
    const hash = `{name=hash; type=uint64; expression="farm_hash(id)"; sort_order=ascending}`
    yield* main.createTable("//table", `[${hash}; ${KEY}; {name=other; type=int64}; ${TEXT}]`)
    yield* main.insert("//table", [{ id: 1, text: "old", other: 7 }])
    const rows = [
      { id: 1, text: "a" },
      { id: 2, text: "b" },
      { id: 1, text: "c" },
    ]
    yield* job({ sink: sync() }).catchUp([layer, feeding(rows)])
    expect((yield* main.rows("//table")).toSorted((left, right) => left.id - right.id)).toMatchObject([
      { id: 1, text: "c", other: 7 },
      { id: 2, text: "b", other: null },
    ])
  })

  scenario("does not send a stream's column that the table computes", function* () {
    const { main, client, layer } = yield* openWorld()
    const computed = `{name=id; type=uint64; expression="farm_hash(text)"; sort_order=ascending}`
    yield* main.createTable(
      "//table",
      `[${computed}; {name=text; type=string; sort_order=ascending}; {name=v; type=int64}]`,
    )
    yield* main.insert("//table", [
      { text: "t1", v: 1 },
      { text: "t2", v: 2 },
    ])
    yield* job({ sink: sync("delete_rows = %true") }).catchUp([layer, feeding(numbered(1, 1))])
    const found = yield* client.tables.lookup("//table", [{ text: "t1" }, { text: "t2" }])
    expect(found.map((row) => row?.get("v"))).toEqual([undefined, 2n])
  })

  scenario("adds each row once to an aggregate column, though a reply is lost", function* () {
    const { main, layer } = yield* openWorld()
    yield* main.createTable(
      "//table",
      "[{name=text; type=string; sort_order=ascending}; {name=id; type=int64; aggregate=sum}]",
    )
    const rows = range(1, 6).map((id) => ({ id, text: id % 2 === 0 ? "even" : "odd" }))
    const running = yield* job({ sink: sync("aggregate_columns = [id]"), batch: 4 }).start([layer, feeding(rows)])
    yield* main.inject({ command: "commit_transaction", fault: { kind: "replyLost" } })
    yield* running.catchUp
    expect(yield* main.rows("//table")).toEqual([
      { text: "even", id: 12 },
      { text: "odd", id: 9 },
    ])
  })

  scenario("replaces the value of an aggregate column that is not listed", function* () {
    const { main, layer } = yield* openWorld()
    const sums = ["id", "last"].map((name) => `{name=${name}; type=int64; aggregate=sum}`).join(";")
    yield* main.createTable("//table", `[{name=text; type=string; sort_order=ascending}; ${sums}]`)
    yield* main.createQueue("//in", `[{name=id; type=int64}; ${TEXT}; {name=last; type=int64}]`)
    yield* main.createConsumer("//consumer", ["//in"])
    yield* main.insert(
      "//in",
      [1, 2, 3].map((id) => ({ id, text: "k", last: id })),
    )
    const source = `source_class_name = "NYT::NFlow::TQueueSource"; parameters = {queue_path = "//in"; consumer_path = "//consumer"}`
    const schema = `{name=id; type=int64}; ${TEXT}; {name=last; type=int64}`
    yield* job({ source, schema, sink: sync("aggregate_columns = [id]"), batch: 2 }).catchUp(layer)
    expect(yield* main.rows("//table")).toEqual([{ text: "k", id: 6, last: 3 }])
  })

  for (const [sink, columns, message] of [
    [sync("", "<cluster=far>//table"), `${KEY}; ${TEXT}`, "Use NSortedDynamicTable::TAsyncSink."],
    [sync("", "//home"), `${KEY}; ${TEXT}`, "//home on main is a map_node, not a sorted dynamic table."],
    [
      sync("column_filter = [text]"),
      `${KEY}; ${TEXT}`,
      'The key column "id" of the table //table on main is not among',
    ],
    [sync("column_filter = [id]"), `${KEY}; ${TEXT}`, "writes no column of the table //table on main besides its key"],
    [sync(), `${KEY}; {name=text; type=int64}`, "is int64, but the pipeline writes string."],
    [sync("aggregate_columns = [text]"), `${KEY}; ${TEXT}`, "has no aggregate function"],
    [sync("aggregate_columns = [sum]"), `${KEY}; ${TEXT}`, 'The sink writes no column "sum".'],
    [after("aggregate_columns = [text]"), `${KEY}; ${TEXT}`, "only TSyncSink aggregates"],
  ]) {
    scenario(`refuses: ${message}`, function* () {
      const { main, layer } = yield* openWorld()
      yield* main.createTable("//table", `[${columns}]`)
      expect(yield* job({ sink }).failure([layer, feeding(numbered(1, 1))])).toContain(message)
    })
  }
})

describe("TAsyncSink", () => {
  scenario("writes to another cluster, through lost replies and a crash", function* () {
    const { far, layer } = yield* openWorld()
    yield* far.createTable("//table", `[${KEY}; ${TEXT}]`)
    yield* far.inject({ command: "insert_rows", fault: { kind: "replyLost" } })
    const stalled = yield* far.inject({ command: "insert_rows", fault: { kind: "stall" }, nth: 3 })
    const layers = [layer, feeding(numbered(1, 7))]
    const copy = job({ sink: after(), batch: 2 })
    const crashing = yield* Effect.forkChild(copy.catchUp(layers))
    yield* stalled.reached
    yield* Fiber.interrupt(crashing)
    yield* copy.catchUp(layers)
    expect(yield* far.rows("//table")).toEqual(numbered(1, 7))
  })

  scenario("deletes by key", function* () {
    const { far, layer } = yield* openWorld()
    yield* far.createTable("//table", `[${KEY}; {name=other; type=string}]`)
    yield* far.insert(
      "//table",
      range(1, 4).map((id) => ({ id, other: "" })),
    )
    yield* job({ sink: after("delete_rows = %true") }).catchUp([layer, feeding(numbered(2, 3))])
    expect(yield* idsIn(far, "//table")).toEqual([1, 4])
  })
})
