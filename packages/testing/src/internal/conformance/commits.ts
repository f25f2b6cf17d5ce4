import { expect } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import {
  change,
  commitOf,
  expectFailure,
  largeCommit,
  PATH,
  range,
  rowCommit,
  scanAll,
  SCHEMA,
  SHARD,
  type Test,
  withTable,
} from "./support.ts"
import { AFTER_FIRST, AFTER_SECOND, contents, FIRST_COMMIT, OTHER_PATH, secondCommit } from "./twoCommits.ts"

export const commitTests = (test: Test): void => {
  test("all of a commit outlasts its connection and its lease", function* (connect) {
    yield* Effect.scoped(
      Effect.gen(function* () {
        const store = yield* withTable(connect)
        yield* store.commit(yield* store.acquire(SHARD), FIRST_COMMIT)
      }),
    )
    const store = yield* connect
    yield* store.acquire(SHARD)
    expect(yield* contents(store)).toEqual(AFTER_FIRST)
  })

  test("a refused commit leaves nothing behind, and the lease stays good", function* (connect) {
    const store = yield* withTable(connect)
    const lease = yield* store.acquire(SHARD)
    yield* store.commit(lease, FIRST_COMMIT)
    yield* expectFailure(store.commit(lease, secondCommit(change("k", null, [1, null]))), "NoSuchTable", OTHER_PATH)
    expect(yield* contents(store)).toEqual(AFTER_FIRST)

    yield* store.createTable(OTHER_PATH, SCHEMA)
    yield* expectFailure(store.commit(lease, secondCommit(change("k", null, ["one", null]))), "Invalid", OTHER_PATH)
    expect(yield* contents(store)).toEqual(AFTER_FIRST)

    yield* store.write(OTHER_PATH, [{ key: ["k"], values: [9, null] }])
    yield* expectFailure(store.commit(lease, secondCommit(change("k", null, [1, null]))), "Conflict", OTHER_PATH)
    expect(yield* contents(store)).toEqual(AFTER_FIRST)

    yield* store.commit(lease, secondCommit(change("k", [9, null], [1, null])))
    expect(yield* contents(yield* connect)).toEqual(AFTER_SECOND)
    expect(yield* scanAll(store, OTHER_PATH)).toStrictEqual([["k", 1, null]])
  })

  test("a commit that changes nothing still records its id", function* (connect) {
    const store = yield* withTable(connect)
    const lease = yield* store.acquire(SHARD)
    yield* store.commit(lease, FIRST_COMMIT)
    yield* store.commit(lease, commitOf({ id: "007" }))
    const checkpoint = { commitId: Option.some("007"), marks: FIRST_COMMIT.marks }
    expect(yield* contents(store)).toEqual({ ...AFTER_FIRST, checkpoint })
  })

  test("marks hold any text, and those that a commit does not name stay", function* (connect) {
    const store = yield* connect
    const lease = yield* store.acquire(SHARD)
    const marks = new Map([
      ["__proto__", "1.0"],
      ["", ""],
      ["a", "'\"😀"],
      ["A", "18446744073709551615"],
    ])
    yield* store.commit(lease, { ...commitOf({}), marks })
    const earlier = yield* store.readCheckpoint(SHARD)
    yield* store.commit(lease, commitOf({ marks: { a: null, A: "new", absent: null } }))
    expect((yield* store.readCheckpoint(SHARD)).marks).toEqual(
      new Map([
        ["__proto__", "1.0"],
        ["", ""],
        ["A", "new"],
      ]),
    )
    expect(earlier.marks).toEqual(marks)
  })

  test("one commit takes 100,000 row changes, or as many as the store allows", function* (connect) {
    const store = yield* withTable(connect)
    const lease = yield* store.acquire(SHARD)
    const numbers = range(largeCommit(store))
    yield* store.commit(lease, commitOf({ tables: { [PATH]: numbers.map((n) => change(`k${n}`, null, [n, null])) } }))
    yield* store.write(PATH, [{ key: ["outside"], values: [0, null] }])
    const next = (n: number): [number, string] | null => (n % 100 === 0 ? [n + 1, "kept"] : null)
    yield* store.commit(
      lease,
      commitOf({ tables: { [PATH]: numbers.map((n) => change(`k${n}`, [n, null], next(n))) } }),
    )
    expect(
      yield* store.lookup(
        PATH,
        numbers.map((n) => [`k${n}`]),
      ),
    ).toEqual(numbers.map(next))
    expect(yield* scanAll(store, PATH)).toHaveLength(Math.ceil(numbers.length / 100) + 1)
  })

  test("a commit past the store's limit, if it has one, is refused whole", function* (connect) {
    const store = yield* withTable(connect)
    const lease = yield* store.acquire(SHARD)
    const changes = range((store.maxRowsInCommit ?? 0) + 1).map((n) => change(`k${n}`, null, [n, null]))
    const commit = store.commit(lease, commitOf({ tables: { [PATH]: changes } }))
    yield* store.maxRowsInCommit === undefined ? commit : expectFailure(commit, "TooLarge", "rows")
    expect(yield* scanAll(store, PATH)).toHaveLength(store.maxRowsInCommit === undefined ? 1 : 0)
  })

  test("a lookup sees what another connection has just committed", function* (connect) {
    const [writer, reader] = [yield* withTable(connect), yield* connect]
    expect(yield* reader.lookup(PATH, [["a"]])).toStrictEqual([null])
    yield* writer.commit(yield* writer.acquire(SHARD), rowCommit(change("a", null, [1, null])))
    expect(yield* reader.lookup(PATH, [["a"]])).toStrictEqual([[1, null]])
  })
}
