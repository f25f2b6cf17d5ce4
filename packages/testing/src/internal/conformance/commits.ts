import { expect } from "@effect/vitest"
import type { Store, StoreError } from "@weir/runtime"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import {
  allPages,
  allTimers,
  change,
  commitOf,
  expectFailure,
  largeCommit,
  page,
  PATH,
  range,
  rowCommit,
  scanAll,
  SCHEMA,
  SHARD,
  type Test,
  timer,
  withTable,
} from "./support.ts"

const OTHER_PATH = "//conformance/other"

const contents = (store: Store.Service): Effect.Effect<unknown, StoreError> =>
  Effect.all({
    rows: scanAll(store, PATH),
    timers: allTimers(store, SHARD, "queue"),
    pages: allPages(store, SHARD, "log"),
    checkpoint: store.readCheckpoint(SHARD),
  })

const FIRST = commitOf({
  id: "first",
  tables: { [PATH]: [change("a", null, [1, "x"]), change("b", null, [2, null])] },
  timers: { queue: { set: [timer(10, "a", 5)] } },
  logs: { log: { append: [page(1)] } },
  marks: { position: "1", old: "x" },
})

const AFTER_FIRST = {
  rows: [
    ["a", 1, "x"],
    ["b", 2, null],
  ],
  timers: [timer(10, "a", 5)],
  pages: [page(1)],
  checkpoint: { commitId: Option.some("first"), marks: FIRST.marks },
}

/** Changes everything that `FIRST` wrote, and then `others` in another table. */
const second = (...others: ReadonlyArray<Store.RowChange>): Store.Commit =>
  commitOf({
    id: "second",
    tables: { [PATH]: [change("a", [1, "x"], [3, null]), change("b", [2, null], null)], [OTHER_PATH]: others },
    timers: { queue: { fired: [timer(10, "a", 5)], set: [timer(20, "b")] } },
    logs: { log: { trimThrough: 1, append: [page(2)] } },
    marks: { position: "2", old: null },
  })

const AFTER_SECOND = {
  rows: [["a", 3, null]],
  timers: [timer(20, "b")],
  pages: [page(2)],
  checkpoint: { commitId: Option.some("second"), marks: new Map([["position", "2"]]) },
}

const leaseTests = (test: Test): void => {
  test("a shard has an empty checkpoint until its first commit", function* (connect) {
    const store = yield* connect
    const empty = { commitId: Option.none(), marks: new Map() }
    expect(yield* store.readCheckpoint(SHARD)).toEqual(empty)
    expect(yield* store.acquire(SHARD)).toMatchObject(SHARD)
    expect(yield* store.readCheckpoint(SHARD)).toEqual(empty)
  })

  test("each lease has a higher fence, on any connection", function* (connect) {
    let fence = -Infinity
    for (const _ of range(3)) {
      const lease = yield* Effect.scoped(Effect.flatMap(connect, (store) => store.acquire(SHARD)))
      expect(lease.fence).toBeGreaterThan(fence)
      fence = lease.fence
    }
  })

  test("of leases taken at once, only the highest can commit", function* (connect) {
    const stores = yield* Effect.forEach(range(4), () => connect)
    const leases = yield* Effect.forEach(stores, (store) => store.acquire(SHARD), { concurrency: "unbounded" })
    const fences = leases.map((lease) => lease.fence)
    expect(new Set(fences).size).toBe(4)
    for (const [index, lease] of leases.entries()) {
      const commit = stores[index].commit(lease, commitOf({}))
      yield* lease.fence === Math.max(...fences) ? commit : expectFailure(commit, "Fenced")
    }
  })

  test("F14: after a takeover, the old owner's commit is refused whole", function* (connect) {
    const stalled = yield* withTable(connect)
    yield* stalled.createTable(OTHER_PATH, SCHEMA)
    const oldLease = yield* stalled.acquire(SHARD)
    const successor = yield* connect
    const newLease = yield* successor.acquire(SHARD)
    yield* expectFailure(stalled.commit(oldLease, FIRST), "Fenced", SHARD.pipeline)
    yield* successor.commit(newLease, FIRST)
    yield* expectFailure(stalled.commit(oldLease, second()), "Fenced", SHARD.pipeline)
    expect(yield* contents(successor)).toEqual(AFTER_FIRST)
  })

  test("a lease that was never given cannot commit", function* (connect) {
    const store = yield* connect
    for (const fence of [0, 1]) yield* expectFailure(store.commit({ ...SHARD, fence }, commitOf({})), "Fenced")
    const lease = yield* store.acquire(SHARD)
    yield* expectFailure(store.commit({ ...lease, fence: lease.fence + 1 }, commitOf({})), "Fenced")
  })

  test("shards and pipelines have their own leases, checkpoints, timers and logs", function* (connect) {
    const store = yield* connect
    const names = ["p", "P", "p1", "p'\"; --"]
    const shards = names.flatMap((pipeline) => [0, 1, 11].map((shard) => ({ pipeline, shard })))
    const leases = yield* Effect.forEach(shards, (shard) => store.acquire(shard))
    for (const [index, lease] of leases.entries()) {
      const id = String(index)
      const timers = { queue: { fired: [timer(1, "k")], set: [timer(1, "k", index)] } }
      const logs = { log: { trimThrough: index, append: [page(index + 1)] } }
      yield* store.commit(lease, commitOf({ id, timers, logs, marks: { mark: id } }))
    }
    for (const [index, shard] of shards.entries()) {
      const id = String(index)
      expect(yield* store.readCheckpoint(shard)).toEqual({ commitId: Option.some(id), marks: new Map([["mark", id]]) })
      expect(yield* allTimers(store, shard, "queue")).toEqual([timer(1, "k", index)])
      expect(yield* store.countTimers(shard, "queue")).toBe(1)
      expect(yield* allPages(store, shard, "log")).toEqual([page(index + 1)])
    }
  })
}

export const commitTests = (test: Test): void => {
  leaseTests(test)

  test("all of a commit outlasts its connection and its lease", function* (connect) {
    yield* Effect.scoped(
      Effect.gen(function* () {
        const store = yield* withTable(connect)
        yield* store.commit(yield* store.acquire(SHARD), FIRST)
      }),
    )
    const store = yield* connect
    yield* store.acquire(SHARD)
    expect(yield* contents(store)).toEqual(AFTER_FIRST)
  })

  test("a refused commit leaves nothing behind, and the lease stays good", function* (connect) {
    const store = yield* withTable(connect)
    const lease = yield* store.acquire(SHARD)
    yield* store.commit(lease, FIRST)
    yield* expectFailure(store.commit(lease, second(change("k", null, [1, null]))), "NoSuchTable", OTHER_PATH)
    expect(yield* contents(store)).toEqual(AFTER_FIRST)

    yield* store.createTable(OTHER_PATH, SCHEMA)
    yield* expectFailure(store.commit(lease, second(change("k", null, ["one", null]))), "Invalid", OTHER_PATH)
    expect(yield* contents(store)).toEqual(AFTER_FIRST)

    yield* store.write(OTHER_PATH, [{ key: ["k"], values: [9, null] }])
    yield* expectFailure(store.commit(lease, second(change("k", null, [1, null]))), "Conflict", OTHER_PATH)
    expect(yield* contents(store)).toEqual(AFTER_FIRST)

    yield* store.commit(lease, second(change("k", [9, null], [1, null])))
    expect(yield* contents(yield* connect)).toEqual(AFTER_SECOND)
    expect(yield* scanAll(store, OTHER_PATH)).toStrictEqual([["k", 1, null]])
  })

  test("a commit that changes nothing still records its id", function* (connect) {
    const store = yield* withTable(connect)
    const lease = yield* store.acquire(SHARD)
    yield* store.commit(lease, FIRST)
    yield* store.commit(lease, commitOf({ id: "007" }))
    const checkpoint = { commitId: Option.some("007"), marks: FIRST.marks }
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
    const changes = range((store.mostRowsInCommit ?? 0) + 1).map((n) => change(`k${n}`, null, [n, null]))
    const commit = store.commit(lease, commitOf({ tables: { [PATH]: changes } }))
    yield* store.mostRowsInCommit === undefined ? commit : expectFailure(commit, "TooLarge", "rows")
    expect(yield* scanAll(store, PATH)).toHaveLength(store.mostRowsInCommit === undefined ? 1 : 0)
  })

  test("a lookup sees what another connection has just committed", function* (connect) {
    const [writer, reader] = [yield* withTable(connect), yield* connect]
    expect(yield* reader.lookup(PATH, [["a"]])).toStrictEqual([null])
    yield* writer.commit(yield* writer.acquire(SHARD), rowCommit(change("a", null, [1, null])))
    expect(yield* reader.lookup(PATH, [["a"]])).toStrictEqual([[1, null]])
  })
}
