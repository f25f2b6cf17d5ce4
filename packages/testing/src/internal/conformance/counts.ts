import { expect } from "@effect/vitest"
import { change, commitOf, expectFailure, PATH, range, SHARD, type Test, timer, withTable } from "./support.ts"

export const countTests = (test: Test): void => {
  test("counts stop at their limit, and keep shards and queues apart", function* (connect) {
    const store = yield* withTable(connect)
    const rows = range(3).map((id) => change(`${id}`, null, [1n, null]))
    const timers = { queue: { set: range(3).map((trigger) => timer(trigger, "a")) }, other: { set: [timer(1, "a")] } }
    yield* store.commit(yield* store.acquire(SHARD), commitOf({ tables: { [PATH]: rows }, timers }))
    for (const limit of [0, 1, 3, 4, Infinity]) {
      expect(yield* store.countRows(PATH, limit)).toBe(Math.min(limit, 3))
      expect(yield* store.countTimers(SHARD, "queue", limit)).toBe(Math.min(limit, 3))
    }
    expect(yield* store.countTimers({ ...SHARD, shard: 1 }, "queue", 4)).toBe(0)
    yield* expectFailure(store.countRows("//conformance/absent", 4), "NoSuchTable")
  })
}
