import { expect } from "@effect/vitest"
import { type Cell, LogicalType, TableSchema } from "@weir/core"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import {
  change,
  column,
  expectFailure,
  PATH,
  range,
  type Restriction,
  rowCommit,
  scanAll,
  SCHEMA,
  SHARD,
  type Test,
  withTable,
} from "./support.ts"

const catalogTests = (test: Test, refuses: ReadonlySet<Restriction>): void => {
  test("a new store has a name and no tables", function* (connect) {
    const store = yield* connect
    expect(store.name).not.toBe("")
    expect(yield* store.listTables).toStrictEqual([])
    expect(yield* store.tableSchema(PATH)).toStrictEqual(Option.none())
  })

  test("a table's schema comes back whole on a later connection", function* (connect) {
    const hash = { ...column("hash", "uint64"), expression: "farm_hash(id)" }
    const tags: LogicalType.LogicalType = { kind: "list", item: LogicalType.decimal(5, 2) }
    const schema = TableSchema.sorted([hash, column("id", "string")], [{ name: "tags", type: tags }])
    expect(yield* Effect.scoped(Effect.flatMap(connect, (store) => store.createTable(PATH, schema)))).toBe(true)
    expect(yield* (yield* connect).tableSchema(PATH)).toEqual(Option.some(schema))
  })

  test("creating a table again changes neither its schema nor its rows", function* (connect) {
    const store = yield* withTable(connect)
    yield* store.write(PATH, [{ key: ["a"], values: [1, "x"] }])
    expect(yield* store.createTable(PATH, TableSchema.sorted([column("other", "int64")], []))).toBe(false)
    expect(yield* store.tableSchema(PATH)).toEqual(Option.some(SCHEMA))
    expect(yield* scanAll(store, PATH)).toStrictEqual([["a", 1, "x"]])
  })

  test("paths may hold any text, stay apart when they differ in case alone, and are listed sorted", function* (connect) {
    const store = yield* connect
    const paths = ["//A", "//a", '//a"; DROP TABLE x; --', "//a.b'c?", "//я", "//\uFFFD", "//😀"]
    if (!refuses.has("relativePaths")) paths.push("__proto__")
    else yield* expectFailure(store.createTable("__proto__", SCHEMA), "Invalid", "__proto__")
    for (const path of paths.toReversed()) {
      expect(yield* store.createTable(path, SCHEMA)).toBe(true)
      yield* store.write(path, [{ key: ["k"], values: [1, path] }])
    }
    expect(yield* store.listTables).toStrictEqual(paths)
    for (const path of paths) expect(yield* scanAll(store, path)).toStrictEqual([["k", 1, path]])
  })

  test("column names may hold any text", function* (connect) {
    const store = yield* connect
    const names = ['a"b', "select", "t.x", "it's ?", "__proto__", "rowid", "column1", "имя", "ИМЯ"]
    const columns = names.map((name) => column(name, "string"))
    yield* store.createTable(PATH, TableSchema.sorted(columns.slice(0, 2), columns.slice(2)))
    const key = names.slice(0, 2)
    yield* store.write(PATH, [{ key, values: names.slice(2) }])
    expect(yield* store.lookup(PATH, [key])).toStrictEqual([names.slice(2)])
    expect(yield* scanAll(store, PATH, 1)).toStrictEqual([names])
    yield* store.write(PATH, [{ key, values: null }])
    expect(yield* scanAll(store, PATH)).toStrictEqual([])
  })

  test("a schema with no key, or with a column twice, is refused", function* (connect) {
    const store = yield* connect
    const twice = column("twice", "int64")
    yield* expectFailure(store.createTable(PATH, TableSchema.make([twice])), "Invalid", PATH, "key")
    yield* expectFailure(store.createTable(PATH, TableSchema.sorted([twice], [twice])), "Invalid", PATH, '"twice"')
    expect(yield* store.listTables).toStrictEqual([])
  })

  test("every use of a missing table names it", function* (connect) {
    const store = yield* connect
    const lease = yield* store.acquire(SHARD)
    yield* expectFailure(store.lookup(PATH, [["a"]]), "NoSuchTable", PATH)
    yield* expectFailure(store.scan(PATH, { limit: 1 }), "NoSuchTable", PATH)
    yield* expectFailure(store.write(PATH, [{ key: ["a"], values: null }]), "NoSuchTable", PATH)
    yield* expectFailure(store.commit(lease, rowCommit(change("a", null, [1, null]))), "NoSuchTable", PATH)
  })

  test("a connection sees a table that another one created later", function* (connect) {
    const store = yield* connect
    yield* expectFailure(store.lookup(PATH, [["a"]]), "NoSuchTable")
    yield* (yield* withTable(connect)).write(PATH, [{ key: ["a"], values: [1, null] }])
    expect(yield* store.lookup(PATH, [["a"]])).toStrictEqual([[1, null]])
  })
}

const rowTests = (test: Test, refuses: ReadonlySet<Restriction>): void => {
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

export const tableTests = (test: Test, refuses: ReadonlySet<Restriction>): void => {
  catalogTests(test, refuses)
  rowTests(test, refuses)
}
