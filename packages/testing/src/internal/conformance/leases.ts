import { expect } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import {
  allPages,
  allTimers,
  commitOf,
  expectFailure,
  page,
  range,
  SCHEMA,
  SHARD,
  type Test,
  timer,
  withTable,
} from "./support.ts"
import { AFTER_FIRST, contents, FIRST_COMMIT, OTHER_PATH, secondCommit } from "./twoCommits.ts"

export const leaseTests = (test: Test): void => {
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
    yield* expectFailure(stalled.commit(oldLease, FIRST_COMMIT), "Fenced", SHARD.pipeline)
    yield* successor.commit(newLease, FIRST_COMMIT)
    yield* expectFailure(stalled.commit(oldLease, secondCommit()), "Fenced", SHARD.pipeline)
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
      expect(yield* store.countTimers(shard, "queue", Infinity)).toBe(1)
      expect(yield* allPages(store, shard, "log")).toEqual([page(index + 1)])
    }
  })
}
