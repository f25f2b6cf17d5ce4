import { expect } from "@effect/vitest"
import { type Cell, LogicalType, TableSchema } from "@weir/core"
import type { Store, StoreError } from "@weir/runtime"
import * as Effect from "effect/Effect"
import { type Sample, SAMPLES } from "./samples.ts"
import { column, commitOf, expectFailure, PATH, type Restriction, scanAll, SHARD, type Test } from "./support.ts"

const nullable = (type: LogicalType.LogicalType): LogicalType.LogicalType =>
  LogicalType.isNullable(type) ? type : LogicalType.optional(type)

/** Checks that `keys` are as many rows, which a scan gives in this order. */
const checkKeys = Effect.fnUntraced(function* (
  store: Store.Service,
  path: string,
  keyColumns: ReadonlyArray<TableSchema.ColumnSchema>,
  keys: ReadonlyArray<Cell.Row>,
  scansInPages = true,
): Effect.fn.Return<void, StoreError> {
  yield* store.createTable(path, { columns: [...keyColumns, column("rank", "int64")], strict: true, uniqueKeys: true })
  yield* store.write(path, keys.map((key, rank) => ({ key, values: [rank] })).toReversed())
  expect(yield* store.lookup(path, keys)).toStrictEqual(keys.map((_, rank) => [rank]))
  if (!scansInPages && keys.length > 0) {
    yield* expectFailure(store.scan(path, { after: keys.at(-1), limit: 1 }), "Invalid", path, "scan")
  }
  for (const limit of scansInPages ? [1, 3, 1000] : [1000]) {
    expect(yield* scanAll(store, path, limit)).toStrictEqual(keys.map((key, rank) => [...key, rank]))
  }
  yield* store.write(
    path,
    keys.map((key) => ({ key, values: null })),
  )
  expect(yield* scanAll(store, path)).toStrictEqual([])
})

const ascending = (name: string, type: LogicalType.LogicalType): TableSchema.ColumnSchema => ({
  name,
  type,
  sortOrder: "ascending",
})

const sampleTests = (
  test: Test,
  refuses: ReadonlySet<Restriction>,
  { type, ascending: sorted, valuesOnly }: Sample,
): void => {
  const name = LogicalType.format(type)

  test(`${name} values come back exactly`, function* (connect) {
    const store = yield* connect
    yield* store.createTable(PATH, TableSchema.sorted([column("id", "int64")], [{ name: "v", type: nullable(type) }]))
    const rows = [null, ...sorted, ...valuesOnly].map((cell, id) => ({ key: [id], values: [cell] }))
    const lease = yield* store.acquire(SHARD)
    yield* (yield* connect).write(PATH, rows)
    // One at a time too, since a store may read a batch in a way that depends on what is in it.
    for (const { key, values } of rows) expect(yield* store.lookup(PATH, [key])).toStrictEqual([values])
    expect(
      yield* store.lookup(
        PATH,
        rows.map((row) => row.key),
      ),
    ).toStrictEqual(rows.map((row) => row.values))
    expect(yield* scanAll(store, PATH)).toStrictEqual(rows.map((row) => [...row.key, ...row.values]))
    // Each value also equals itself when a commit compares.
    const deletes = rows.map(({ key, values }) => ({ key, before: values, values: null }))
    yield* store.commit(lease, commitOf({ tables: { [PATH]: deletes } }))
    expect(yield* scanAll(store, PATH)).toStrictEqual([])
  })

  test(`${name} keys stay apart and sort as in YTsaurus, with null first`, function* (connect) {
    const store = yield* connect
    const isRefused = (cell: Cell.Cell): boolean => refuses.has("nanKeys") && Number.isNaN(cell)
    const keys = [null, ...sorted].filter((cell) => !isRefused(cell)).map((cell) => [cell])
    const key = ascending("key", nullable(type))
    const pages = !(refuses.has("scansAfterNestedKeys") && ["any", "composite"].includes(LogicalType.wireType(type)))
    yield* checkKeys(store, "//nullable", [key], keys, pages)
    for (const cell of sorted.filter(isRefused)) {
      yield* expectFailure(store.write("//nullable", [{ key: [cell], values: [0] }]), "Invalid", "NaN")
    }
    if (!refuses.has("descendingKeys")) {
      yield* checkKeys(store, "//descending", [{ ...key, sortOrder: "descending" }], keys.toReversed())
    }
    if (name !== "any") yield* checkKeys(store, "//required", [ascending("key", type)], keys.slice(1), pages)
    const integer = LogicalType.simple("int64")
    const triples = [1, 2].flatMap((first) => keys.flatMap(([cell]) => [1, 2].map((last) => [first, cell, last])))
    yield* checkKeys(store, "//between", [ascending("first", integer), key, ascending("last", integer)], triples, pages)
  })
}

export const typeTests = (test: Test, refuses: ReadonlySet<Restriction>): void => {
  for (const sample of SAMPLES) sampleTests(test, refuses, sample)

  const text = LogicalType.optional(LogicalType.simple("string"))

  test("F9: 2^53, 2^53+1 and 2^64-1 are three exact keys, in order", function* (connect) {
    const keys = [[2n ** 53n], [2n ** 53n + 1n], [2n ** 64n - 1n]]
    yield* checkKeys(yield* connect, PATH, [ascending("id", LogicalType.simple("uint64"))], keys)
  })

  test("the cells of a key do not run together", function* (connect) {
    const keys = [
      [null, null],
      [null, ""],
      ["", null],
      ["", "abc"],
      ["a", "bc"],
      ["ab", "c"],
      ["null", null],
    ]
    yield* checkKeys(yield* connect, PATH, [ascending("a", text), ascending("b", text)], keys)
  })

  test("the columns of a key may differ in direction, or are refused for it", function* (connect) {
    const keys = [
      ["a", "b"],
      ["a", "a"],
      ["a", null],
      ["b", "c"],
      ["b", "a"],
    ]
    const columns = [ascending("a", text), { name: "b", type: text, sortOrder: "descending" } as const]
    const checked = checkKeys(yield* connect, PATH, columns, keys)
    yield* refuses.has("descendingKeys") ? expectFailure(checked, "Invalid", PATH, "descending") : checked
  })

  test("0 and -0 are one key", function* (connect) {
    const store = yield* connect
    yield* store.createTable(PATH, TableSchema.sorted([column("id", "double")], [column("count", "int64")]))
    yield* store.write(PATH, [
      { key: [0], values: [1] },
      { key: [-0], values: [2] },
    ])
    expect(yield* store.lookup(PATH, [[0], [-0]])).toStrictEqual([[2], [2]])
    expect(yield* scanAll(store, PATH)).toHaveLength(1)
  })

  test("a key that has no order is refused", function* (connect) {
    const store = yield* connect
    yield* store.createTable(PATH, TableSchema.sorted([column("id", "any")], [column("count", "int64")]))
    yield* expectFailure(store.write(PATH, [{ key: ["{a=1}"], values: [1] }]), "Invalid", PATH)
  })

  test("null is refused in a required column", function* (connect) {
    const store = yield* connect
    const type = LogicalType.simple("int64")
    yield* store.createTable(PATH, TableSchema.sorted([{ name: "id", type }], [{ name: "count", type }]))
    yield* expectFailure(store.write(PATH, [{ key: [null], values: [1] }]), "Invalid", PATH, '"id"')
    yield* expectFailure(store.write(PATH, [{ key: [1], values: [null] }]), "Invalid", PATH, '"count"')
  })
}
