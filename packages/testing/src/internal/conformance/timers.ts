import { expect } from "@effect/vitest"
import { MemoryStore, type Store, type StoreError } from "@weir/runtime"
import * as Effect from "effect/Effect"
import * as Random from "effect/Random"
import { allTimers, commitOf, largeCommit, range, SHARD, type Test, timer } from "./support.ts"

const changeTimers = (store: Store.Service, changes: Partial<Store.TimerChanges>): Effect.Effect<void, StoreError> =>
  Effect.flatMap(store.acquire(SHARD), (lease) => store.commit(lease, commitOf({ timers: { queue: changes } })))

const upTo = (most: number): Effect.Effect<number> => Random.nextIntBetween(0, most)

/** A stretch of a fixed list of timers. Its first 600 share a trigger, and the others have one each. */
const someTimers = Effect.fnUntraced(function* (): Effect.fn.Return<Array<Store.Timer>> {
  const [start, step, eventTime] = [yield* upTo(900), 1 + (yield* upTo(2)), yield* upTo(9)]
  return range([0, 1, 20, 400][yield* upTo(3)]).map((index) => {
    const n = start + index * step
    const payload = n % 7 === 0 ? "p".repeat(n % 91 === 0 ? 9000 : n % 200) : undefined
    return { ...timer(n < 600 ? 800 : n, `${(n * 7919) % 10_007}`, eventTime), payload }
  })
})

const compareWithMemory = Effect.fnUntraced(function* (store: Store.Service): Effect.fn.Return<void, StoreError> {
  const model = yield* MemoryStore.make
  for (let round = 0; round < 30; round++) {
    const firedBefore = round % 4 === 3 ? 600 + (yield* upTo(400)) : 0
    const due = (yield* allTimers(model, SHARD, "queue")).filter(({ trigger }) => trigger < firedBefore)
    const cancelled = (yield* someTimers()).filter(({ trigger }) => trigger >= firedBefore)
    const changes = { fired: [...due, ...cancelled], firedBefore, set: yield* someTimers() }
    const part = { from: 790 + (yield* upTo(20)), fromKey: `${yield* upTo(9)}`, limit: yield* upTo(300) }
    const [found, wanted] = yield* Effect.forEach([store, model], (each) =>
      Effect.all([
        changeTimers(each, changes),
        allTimers(each, SHARD, "queue"),
        each.readTimers(SHARD, "queue", part),
        each.countTimers(SHARD, "queue", Infinity),
      ]),
    )
    expect(found).toEqual(wanted)
  }
})

export const timerTests = (test: Test): void => {
  test("a queue that was never written is empty", function* (connect) {
    const store = yield* connect
    expect(yield* allTimers(store, SHARD, "queue")).toEqual([])
    expect(yield* store.countTimers(SHARD, "queue", Infinity)).toBe(0)
  })

  test("timers come by trigger, and then by the bytes of the key", function* (connect) {
    const store = yield* connect
    const keys = ["", '"\\\n', "007", "10", "9", "B", "a", "a ", "é", "\uFFFD", "😀", "😀".repeat(300)]
    const timers = [0, 9, 10, 2 ** 32, Number.MAX_SAFE_INTEGER].flatMap((at) => keys.map((key) => timer(at, key, at)))
    yield* changeTimers(store, { set: timers.toReversed() })
    expect(yield* allTimers(store, SHARD, "queue")).toEqual(timers)
    expect(yield* store.readTimers(SHARD, "queue", { from: 0, limit: 100 })).toEqual(timers)
    expect(yield* store.countTimers(SHARD, "queue", Infinity)).toBe(timers.length)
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
    expect(yield* store.countTimers(SHARD, "queue", Infinity)).toBe(2)
  })

  test("a fired timer is found by trigger and key, and one that is not stored is ignored", function* (connect) {
    const store = yield* connect
    yield* changeTimers(store, { set: [timer(10, "a", 5), timer(10, "b"), timer(20, "a")] })
    yield* changeTimers(store, { fired: [timer(10, "a", 9), timer(20, "b")] })
    expect(yield* allTimers(store, SHARD, "queue")).toEqual([timer(10, "b"), timer(20, "a")])
    expect(yield* store.countTimers(SHARD, "queue", Infinity)).toBe(2)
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

  test("a payload comes back as it was set, and an empty one differs from none", function* (connect) {
    const store = yield* connect
    const payloads = ["", "\uFEFF1", '"\\\n\u0001', "é😀\u{10FFFF}", "x".repeat(10_000)]
    const timers = range(600).map((n) => ({
      ...timer(4.2e12, `${1000 + n}`),
      ...(n % 2 === 0 && { payload: payloads[n % 5] }),
    }))
    yield* changeTimers(store, { set: timers })
    expect(yield* allTimers(store, SHARD, "queue")).toStrictEqual(timers)
  })

  test("a payload may have 20 MB", function* (connect) {
    const store = yield* connect
    const payload = `a${"😀".repeat(5_000_000)}`
    yield* changeTimers(store, { set: [{ ...timer(5, "b"), payload }] })
    yield* changeTimers(store, { set: [timer(5, "a"), timer(5, "c")] })
    const found = yield* allTimers(store, SHARD, "queue")
    expect(found.map((each) => `${each.key} ${each.payload === payload}`)).toEqual(["a false", "b true", "c false"])
    yield* changeTimers(store, { fired: [timer(5, "b")] })
    expect(yield* allTimers(store, SHARD, "queue")).toEqual([timer(5, "a"), timer(5, "c")])
  })

  test("a timer that is in both lists gets the new payload, or loses the old one", function* (connect) {
    const store = yield* connect
    const old = [timer(10, "a"), timer(10, "b")]
    yield* changeTimers(store, { set: old.map((each) => ({ ...each, payload: "old" })) })
    const set = [{ ...timer(10, "a", 8), payload: "new" }, timer(10, "b", 8)]
    yield* changeTimers(store, { fired: old, set })
    expect(yield* allTimers(store, SHARD, "queue")).toEqual(set)
  })

  test("a read with a bound on bytes gives at least one timer, and skips none", function* (connect) {
    const store = yield* connect
    const timers = range(5).map((n) => ({ ...timer(n, "a"), payload: "x".repeat(100) }))
    yield* changeTimers(store, { set: timers })
    for (const [bytes, least] of [
      [0, 1],
      [250, 3],
      [500, 5],
    ]) {
      const found = yield* store.readTimers(SHARD, "queue", { from: 0, limit: 9, bytes })
      expect(found).toEqual(timers.slice(0, Math.max(least, found.length)))
    }
  })

  test("many timers that are set, cancelled, replaced and fired agree with the memory store", function* (connect) {
    yield* Random.withSeed(compareWithMemory(yield* connect), 1)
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
    expect(yield* store.countTimers(SHARD, "queue", Infinity)).toBe(timers.length)
    expect(yield* store.readTimers(SHARD, "queue", { from: 0, limit: 5000 })).toEqual(timers.slice(0, 5000))
    yield* changeTimers(store, { fired: timers.slice(1, -1) })
    expect(yield* allTimers(store, SHARD, "queue")).toEqual([timers[0], timers.at(-1)])
  })
}
