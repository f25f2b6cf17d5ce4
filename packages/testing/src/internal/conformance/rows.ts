import { expect } from "@effect/vitest"
import { type Cell, TableSchema } from "@weir/core"
import * as Effect from "effect/Effect"
import {
  change,
  column,
  expectFailure,
  PATH,
  range,
  type Restriction,
  rowCommit,
  scanAll,
  SHARD,
  type Test,
  withTable,
} from "./support.ts"

export const rowTests = (test: Test, refuses: ReadonlySet<Restriction>): void => {
  test("a lookup answers each key in order, repeated and missing ones included", function* (connect) {
    const store = yield* withTable(connect)
    yield* store.write(PATH, [
      { key: ["a"], values: [1, "x"] },
      { key: ["b"], values: [2, null] },
    ])
    expect(yield* store.lookup(PATH, [["b"], ["A"], ["a"], ["b"]])).toStrictEqual([
      [2, null],
      null,
      [1, "x"],
      [2, null],
    ])
    expect(yield* store.lookup(PATH, [])).toStrictEqual([])
  })

  test("a scan starts after the given key, whether or not that has a row", function* (connect) {
    const store = yield* withTable(connect)
    yield* store.write(
      PATH,
      ["f", "b", "d"].map((id) => ({ key: [id], values: [1, id] })),
    )
    const ids = (after: Cell.Row | undefined, limit: number): Effect.Effect<Array<Cell.Cell>, unknown> =>
      Effect.map(store.scan(PATH, { after, limit }), (rows) => rows.map((row) => row[0]))
    expect(yield* ids(undefined, 2)).toStrictEqual(["b", "d"])
    expect(yield* ids(["b"], 5)).toStrictEqual(["d", "f"])
    expect(yield* ids(["c"], 1)).toStrictEqual(["d"])
    expect(yield* ids(["f"], 5)).toStrictEqual([])
    expect(yield* ids(undefined, 0)).toStrictEqual([])
  })

  test("writes apply in order", function* (connect) {
    const store = yield* withTable(connect)
    yield* store.write(PATH, [
      change("a", null, [1, "first"]),
      change("a", null, [2, null]),
      change("b", null, [1, null]),
      change("b", null, null),
      change("c", null, null),
      change("c", null, [3, null]),
      change("never stored", null, null),
    ])
    expect(yield* scanAll(store, PATH)).toStrictEqual([
      ["a", 2, null],
      ["c", 3, null],
    ])
  })

  test("of many writes to one key, the last stays", function* (connect) {
    const store = yield* connect
    yield* store.createTable(PATH, TableSchema.sorted([column("id", "int64")], [column("count", "int64")]))
    yield* store.write(
      PATH,
      range(3000).map((index) => ({ key: [index % 2], values: [index] })),
    )
    expect(yield* scanAll(store, PATH)).toStrictEqual([
      [0, 2998],
      [1, 2999],
    ])
  })

  test("a write with one row that does not fit stores nothing, and says where", function* (connect) {
    const store = yield* withTable(connect)
    const good = range(600).map((index) => change(`k${index}`, null, [index, null]))
    const write = (bad: Cell.Row) => store.write(PATH, [...good, change("bad", null, bad)])
    yield* expectFailure(write([true, null]), "Invalid", PATH, 'id="bad"', '"count"')
    yield* expectFailure(write([2n ** 63n, null]), "Invalid", PATH, 'id="bad"', '"count"')
    yield* expectFailure(write([1]), "Invalid", PATH)
    yield* expectFailure(store.lookup(PATH, [["a", "b"]]), "Invalid", PATH)
    expect(yield* scanAll(store, PATH)).toStrictEqual([])
  })

  test("a table may have keys alone, or is refused for it", function* (connect) {
    const store = yield* connect
    const create = store.createTable(PATH, TableSchema.sorted([column("id", "string")], []))
    if (refuses.has("tablesOfKeysAlone")) return yield* expectFailure(create, "Invalid", PATH, "key")
    yield* create
    yield* store.write(PATH, [change("a", null, []), change("a", null, [])])
    expect(yield* store.lookup(PATH, [["a"], ["b"]])).toStrictEqual([[], null])
  })

  test("a table may have hundreds of columns", function* (connect) {
    const store = yield* connect
    const values = range(300).map((index) => column(`c${index}`, "int64"))
    yield* store.createTable(PATH, TableSchema.sorted([column("id", "int64")], values))
    const rows = range(260).map((id) => ({ key: [id], values: range(300).map((index) => id + index) }))
    yield* store.write(PATH, rows)
    expect(
      yield* store.lookup(
        PATH,
        rows.map((row) => row.key),
      ),
    ).toEqual(rows.map((row) => row.values))
  })

  test("F10: changing an array that went in or came out changes nothing stored", function* (connect) {
    const store = yield* withTable(connect)
    const written = { key: ["a"], values: [1, "x"] }
    const committed = { key: ["b"], values: [2, "y"], before: null }
    yield* store.write(PATH, [written])
    yield* store.commit(yield* store.acquire(SHARD), rowCommit(committed))
    const read = [...(yield* store.lookup(PATH, [["a"], ["b"]])), ...(yield* scanAll(store, PATH))]
    // A store may also freeze what it gives out, in which case this does nothing.
    for (const row of [written.key, written.values, committed.key, committed.values, ...read]) {
      Reflect.set(row as Cell.Row, 0, "changed")
    }
    expect(yield* scanAll(store, PATH)).toStrictEqual([
      ["a", 1, "x"],
      ["b", 2, "y"],
    ])
    expect(yield* store.lookup(PATH, [["a"]])).toStrictEqual([[1, "x"]])
  })
}
