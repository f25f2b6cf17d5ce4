import { expect } from "@effect/vitest"
import { type Cell, Key, LogicalType, TableSchema } from "@weir/core"
import type { Store, StoreError } from "@weir/runtime"
import * as Effect from "effect/Effect"
import * as Random from "effect/Random"
import { SAMPLES } from "./samples.ts"
import { column, expectFailure, PATH, range, type Restriction, rowCommit, SHARD, type Test } from "./support.ts"

const LIST = TableSchema.sorted([column("id", "string"), column("at", "int64")], [column("value", "int64")])

/** A key column, and the cells that random keys take in it. */
interface Domain {
  readonly type: LogicalType.LogicalType
  readonly cells: Cell.Row
  readonly descending?: boolean
}

const required = (name: LogicalType.SimpleName, cells: Cell.Row): Domain => ({ type: LogicalType.simple(name), cells })

const nullable = (domain: Domain): Domain => ({
  ...domain,
  type: LogicalType.isNullable(domain.type) ? domain.type : LogicalType.optional(domain.type),
  cells: [null, ...domain.cells],
})

const descending = (domain: Domain): Domain => ({ ...domain, descending: true })

const HASHES = required("uint64", [7, 2n ** 64n - 1n])
const INTEGERS = required("int64", [-(2n ** 63n), -1, 0, 1, 2, 1000, 2n ** 53n + 1n, 2n ** 63n - 1n])
const STRINGS = required("string", ["", "a", "a\0", "a'\"{k0}", "B", "\uFFFD", "😀", "\uDCFF"])
const DOUBLES = required("double", [-Infinity, -1.5, 0, 1e-9, 2e-9, 3, Number.MAX_VALUE, Infinity])
const BOOLEANS = required("boolean", [false, true])
const TIMESTAMPS = required("timestamp", [0, 1, 1_700_000_000_000_001])

const KEYS: Record<string, ReadonlyArray<Domain>> = {
  "required columns": [HASHES, STRINGS, INTEGERS, BOOLEANS],
  "nullable columns": [STRINGS, TIMESTAMPS, INTEGERS, BOOLEANS].map(nullable),
  "doubles after other columns": [BOOLEANS, nullable(DOUBLES), nullable(DOUBLES)],
  "doubles before other columns": [DOUBLES, nullable(STRINGS), INTEGERS],
}

/** What the interface says a range holds, worked out from all keys of the table. */
const expected = (
  schema: TableSchema.TableSchema,
  keys: ReadonlyArray<Cell.Row>,
  of: Store.RowRange,
): Array<Cell.Row> => {
  const order = Key.order(schema)
  const compare = (key: Cell.Row, cells: Cell.Row): number =>
    order(key.slice(0, of.prefix.length + cells.length), [...of.prefix, ...cells])
  const found = keys
    .filter((key) => compare(key, []) === 0)
    .filter((key) => !of.lower || compare(key, of.lower.cells) >= (of.lower.inclusive ? 0 : 1))
    .filter((key) => !of.upper || compare(key, of.upper.cells) <= (of.upper.inclusive ? 0 : -1))
    .sort(order)
  return (of.reverse ? found.toReversed() : found).slice(0, of.limit)
}

/** Writes and deletes random keys, and after each round checks random ranges against a plain map. */
const checkRandomRanges = Effect.fnUntraced(function* (
  store: Store.Service,
  path: string,
  domains: ReadonlyArray<Domain>,
  { rounds, ranges: count }: { readonly rounds: number; readonly ranges: number },
): Effect.fn.Return<void, StoreError> {
  const keyColumns = domains.map((domain, index): TableSchema.ColumnSchema => {
    return { name: `k${index}`, type: domain.type, sortOrder: domain.descending ? "descending" : "ascending" }
  })
  const schema = { columns: [...keyColumns, column("value", "int64")], strict: true, uniqueKeys: true }
  yield* store.createTable(path, schema)
  const allKeys = domains.reduce<Array<Cell.Row>>(
    (keys, { cells }) => keys.flatMap((key) => cells.map((cell) => [...key, cell])),
    [[]],
  )
  const pick = <A>(from: ReadonlyArray<A>): Effect.Effect<A> =>
    Effect.map(Random.next, (fraction) => from[Math.floor(fraction * from.length)])
  const randomRange = Effect.gen(function* () {
    const length = yield* pick(range(domains.length + 1))
    const bound = Effect.gen(function* () {
      const end = length + (yield* pick([0, 1, 1, 1, 2, 2, 3, 4]))
      const found = { cells: (yield* pick(allKeys)).slice(length, end), inclusive: yield* Random.nextBoolean }
      return yield* pick([found, undefined])
    })
    const prefix = (yield* pick(allKeys)).slice(0, length)
    const [reverse, limit] = [yield* Random.nextBoolean, yield* pick([0, 1, 1, 2, 3, 10, 1000])]
    return { prefix, lower: yield* bound, upper: yield* bound, reverse, limit }
  })

  const model = new Map<Cell.Row, number>()
  for (const round of range(rounds)) {
    const writes: Array<Store.RowWrite> = []
    for (const [index, key] of allKeys.entries()) {
      const action = yield* pick(["write", "write", "delete", "leave"])
      if (action === "write") model.set(key, index + round)
      if (action === "delete") model.delete(key)
      if (action !== "leave") writes.push({ key, values: action === "write" ? [index + round] : null })
    }
    yield* store.write(path, writes)
    const ranges = yield* Effect.replicateEffect(randomRange, count)
    const found = yield* store.readRanges(path, ranges)
    expect(found.length).toBe(count)
    ranges.forEach((each, index) => {
      const rows = expected(schema, [...model.keys()], each).map((key) => [...key, model.get(key)])
      expect({ path, range: each, rows: found[index] }).toStrictEqual({ path, range: each, rows })
    })
  }
})

export const rangeTests = (test: Test, refuses: ReadonlySet<Restriction>): void => {
  const withList = Effect.fnUntraced(function* (store: Store.Service, lengths: Record<string, number>) {
    yield* store.createTable(PATH, LIST)
    const keys = Object.entries(lengths).flatMap(([id, length]) => range(length).map((at) => [id, at] as const))
    yield* store.write(
      PATH,
      keys.map((key) => ({ key, values: [key[1] * 10] })),
    )
    return store
  })
  const rowsOf = (id: string, positions: ReadonlyArray<number>): Array<Cell.Row> =>
    positions.map((at) => [id, at, at * 10])

  test("each range gets its own rows, in the order asked for", function* (connect) {
    const store = yield* withList(yield* connect, { a: 5, ab: 2, b: 3 })
    const [lower, upper] = [
      { cells: [1], inclusive: false },
      { cells: [3], inclusive: true },
    ]
    const ranges = [
      { prefix: ["b"], limit: 2 },
      { prefix: ["absent"], limit: 2 },
      { prefix: ["a"], lower, upper, limit: 9 },
      { prefix: ["a"], upper, reverse: true, limit: 2 },
      { prefix: ["b"], limit: Infinity },
    ]
    const rows = [rowsOf("b", [0, 1]), [], rowsOf("a", [2, 3]), rowsOf("a", [3, 2]), rowsOf("b", [0, 1, 2])]
    expect(yield* store.readRanges(PATH, ranges)).toStrictEqual(rows)
    expect(yield* store.readRanges(PATH, [])).toStrictEqual([])
  })

  test("a thousand prefixes each get their first rows, however long their neighbours are", function* (connect) {
    const lengths = range(1000).map((index) => (index % 400 === 7 ? 5000 : index % 7 === 0 ? index % 6 : 0))
    const store = yield* withList(yield* connect, Object.fromEntries(lengths.map((length, id) => [`k${id}`, length])))
    const ranges = lengths.map((_, id) => ({ prefix: [`k${id}`], limit: 4 }))
    const rows = lengths.map((length, id) => rowsOf(`k${id}`, range(Math.min(length, 4))))
    expect(yield* store.readRanges(PATH, ranges)).toStrictEqual(rows)
    const last = yield* store.readRanges(PATH, [{ prefix: ["k7"], reverse: true, limit: 700 }])
    expect(last).toStrictEqual([rowsOf("k7", range(5000).slice(-700).toReversed())])
  })

  test("a range that does not fit the key is refused", function* (connect) {
    const store = yield* withList(yield* connect, { a: 1 })
    const read = (prefix: Cell.Row, cells: Cell.Row): Effect.Effect<unknown, StoreError> =>
      store.readRanges(PATH, [{ prefix, upper: { cells, inclusive: true }, limit: 1 }])
    yield* expectFailure(read([1], []), "Invalid", PATH, '"id"')
    yield* expectFailure(read(["a"], ["text"]), "Invalid", PATH, '"at"')
    yield* expectFailure(read(["a"], [1, 2]), "Invalid", PATH, "2 key cells")
    yield* expectFailure(store.readRanges("//conformance/absent", [{ prefix: [], limit: 1 }]), "NoSuchTable")
  })

  test("outside edits to rows of a range, and to rows that were never read, are conflicts", function* (connect) {
    const store = yield* withList(yield* connect, { a: 3 })
    const lease = yield* store.acquire(SHARD)
    const [[edited, deleted, untouched]] = yield* store.readRanges(PATH, [{ prefix: ["a"], limit: 9 }])
    yield* (yield* connect).write(PATH, [
      { key: ["a", 0], values: [-1] },
      { key: ["a", 1], values: null },
      { key: ["a", 3], values: [-1] },
      { key: ["unread", 0], values: [-1] },
    ])
    const commit = (row: Cell.Row, values: Cell.Row | null): Effect.Effect<void, StoreError> =>
      store.commit(lease, rowCommit({ key: row.slice(0, 2), before: row.length > 2 ? row.slice(2) : null, values }))
    for (const row of [edited, deleted, ["a", 3], ["unread", 0]]) {
      for (const values of [[7], null]) yield* expectFailure(commit(row, values), "Conflict", PATH)
    }
    yield* commit(untouched, [7])
    yield* commit(["unread", 1], [8])
    const [all] = yield* store.readRanges(PATH, [{ prefix: [], limit: 9 }])
    expect(all.map((row) => row.join())).toStrictEqual(["a,0,-1", "a,2,7", "a,3,-1", "unread,0,-1", "unread,1,8"])
  })

  const keys = { ...KEYS }
  if (!refuses.has("descendingKeys")) {
    keys["descending columns"] = [descending(nullable(STRINGS)), INTEGERS, descending(nullable(DOUBLES))]
  }
  if (!refuses.has("nanKeys")) keys["NaN"] = [BOOLEANS, nullable({ ...DOUBLES, cells: [1, Infinity, Number.NaN] })]
  for (const [name, domains] of Object.entries(keys)) {
    test(`random ranges between random writes, in a key with ${name}`, function* (connect) {
      yield* Random.withSeed(checkRandomRanges(yield* connect, PATH, domains, { rounds: 3, ranges: 80 }), name)
    })
  }

  test("random ranges in a key with a column of each type", function* (connect) {
    const store = yield* connect
    for (const [index, { type, ascending }] of SAMPLES.entries()) {
      const cells = ascending.filter((cell) => cell !== null && !(refuses.has("nanKeys") && Number.isNaN(cell)))
      const domains = [BOOLEANS, nullable({ type, cells }), BOOLEANS]
      yield* Random.withSeed(checkRandomRanges(store, `${PATH}${index}`, domains, { rounds: 1, ranges: 30 }), index)
    }
  })
}
