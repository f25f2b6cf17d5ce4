import { expect } from "@effect/vitest"
import type { Store, StoreError } from "@weir/runtime"
import * as Effect from "effect/Effect"
import { allTimers, commitOf, largeCommit, range, SHARD, type Test, timer } from "./support.ts"

const changeTimers = (store: Store.Service, changes: Partial<Store.TimerChanges>): Effect.Effect<void, StoreError> =>
  Effect.flatMap(store.acquire(SHARD), (lease) => store.commit(lease, commitOf({ timers: { queue: changes } })))

export const timerTests = (test: Test): void => {
  test("a queue that was never written is empty", function* (connect) {
    const store = yield* connect
    expect(yield* allTimers(store, SHARD, "queue")).toEqual([])
    expect(yield* store.countTimers(SHARD, "queue")).toBe(0)
  })

  test("timers come by trigger, and then by the bytes of the key", function* (connect) {
    const store = yield* connect
    const keys = ["", '"\\\n', "007", "10", "9", "B", "a", "a ", "é", "\uFFFD", "😀", "😀".repeat(300)]
    const timers = [0, 9, 10, 2 ** 32, Number.MAX_SAFE_INTEGER].flatMap((at) => keys.map((key) => timer(at, key, at)))
    yield* changeTimers(store, { set: timers.toReversed() })
    expect(yield* allTimers(store, SHARD, "queue")).toEqual(timers)
    expect(yield* store.readTimers(SHARD, "queue", { from: 0, limit: 100 })).toEqual(timers)
    expect(yield* store.countTimers(SHARD, "queue")).toBe(timers.length)
  })

  test("a read starts at the given trigger and stops at the limit", function* (connect) {
    const store = yield* connect
    const timers = [timer(10, "z"), timer(20, ""), timer(20, "b"), timer(30, "a")]
    yield* changeTimers(store, { set: timers })
    expect(yield* store.readTimers(SHARD, "queue", { from: 20, limit: 2 })).toEqual(timers.slice(1, 3))
    expect(yield* store.readTimers(SHARD, "queue", { from: 21, limit: 2 })).toEqual(timers.slice(3))
    expect(yield* store.readTimers(SHARD, "queue", { from: 31, limit: 2 })).toEqual([])
    expect(yield* store.readTimers(SHARD, "queue", { from: 0, limit: 0 })).toEqual([])
    for (const [index, { trigger: from, key }] of timers.entries()) {
      const read = (fromKey: string) => store.readTimers(SHARD, "queue", { from, fromKey, limit: 9 })
      expect(yield* read(key)).toEqual(timers.slice(index))
      expect(yield* read(`${key}\u0001`)).toEqual(timers.slice(index + 1))
    }
  })

  test("a timer that is set again keeps the smaller event time", function* (connect) {
    const store = yield* connect
    yield* changeTimers(store, { set: [timer(10, "a", 5), timer(10, "b", 5)] })
    yield* changeTimers(store, { set: [timer(10, "a", 3), timer(10, "b", 7)] })
    expect(yield* allTimers(store, SHARD, "queue")).toEqual([timer(10, "a", 3), timer(10, "b", 5)])
    expect(yield* store.countTimers(SHARD, "queue")).toBe(2)
  })

  test("a fired timer is found by trigger and key, and one that is not stored is ignored", function* (connect) {
    const store = yield* connect
    yield* changeTimers(store, { set: [timer(10, "a", 5), timer(10, "b"), timer(20, "a")] })
    yield* changeTimers(store, { fired: [timer(10, "a", 9), timer(20, "b")] })
    expect(yield* allTimers(store, SHARD, "queue")).toEqual([timer(10, "b"), timer(20, "a")])
    expect(yield* store.countTimers(SHARD, "queue")).toBe(2)
  })

  test("firedBefore removes nothing that is not fired, and spares what the commit sets", function* (connect) {
    const store = yield* connect
    yield* changeTimers(store, { set: [timer(10, "a"), timer(15, "a"), timer(20, "a"), timer(20, "b")] })
    const fired = [timer(10, "a"), timer(15, "a"), timer(20, "a")]
    yield* changeTimers(store, { fired, firedBefore: 20, set: [timer(12, "c")] })
    expect(yield* allTimers(store, SHARD, "queue")).toEqual([timer(12, "c"), timer(20, "b")])
  })

  test("a timer that fires and is set in one commit stays, with its new event time", function* (connect) {
    const store = yield* connect
    yield* changeTimers(store, { set: [timer(10, "a", 1)] })
    yield* changeTimers(store, { fired: [timer(10, "a", 1)], set: [timer(10, "a", 8)] })
    expect(yield* allTimers(store, SHARD, "queue")).toEqual([timer(10, "a", 8)])
  })

  test("queues are kept apart", function* (connect) {
    const store = yield* connect
    yield* changeTimers(store, { set: [timer(10, "a")] })
    const timers = { Queue: { fired: [timer(10, "a")], set: [timer(20, "b")] } }
    yield* store.commit(yield* store.acquire(SHARD), commitOf({ timers }))
    expect(yield* allTimers(store, SHARD, "queue")).toEqual([timer(10, "a")])
    expect(yield* allTimers(store, SHARD, "Queue")).toEqual([timer(20, "b")])
  })

  test("one commit sets or fires 100,000 timers, or as many as the store allows", function* (connect) {
    const store = yield* connect
    const timers = range(largeCommit(store)).map((n) => timer(n < 60_000 ? 1 : n, String(n).padStart(6, "0"), n))
    yield* changeTimers(store, { set: timers.toReversed() })
    expect(yield* store.countTimers(SHARD, "queue")).toBe(timers.length)
    expect(yield* store.readTimers(SHARD, "queue", { from: 0, limit: 5000 })).toEqual(timers.slice(0, 5000))
    yield* changeTimers(store, { fired: timers.slice(1, -1) })
    expect(yield* allTimers(store, SHARD, "queue")).toEqual([timers[0], timers.at(-1)])
  })
}
