import { expect } from "@effect/vitest"
import { change, commitOf, PATH, range, SHARD, type Test, timer, withTable } from "./support.ts"

export const countTests = (test: Test): void => {
  test("the optional counts stop at their limit, and keep shards and queues apart", function* (connect) {
    const store = yield* withTable(connect)
    const rows = range(3).map((id) => change(`${id}`, null, [1n, null]))
    const timers = { queue: { set: range(3).map((trigger) => timer(trigger, "a")) }, other: { set: [timer(1, "a")] } }
    yield* store.commit(yield* store.acquire(SHARD), commitOf({ tables: { [PATH]: rows }, timers }))
    expect(yield* store.countTimers(SHARD, "queue")).toBe(3)
    const { countRowsUpTo, countTimersUpTo } = store
    for (const limit of [1, 3, 4]) {
      if (countRowsUpTo) expect(yield* countRowsUpTo(PATH, limit)).toBe(Math.min(limit, 3))
      if (countTimersUpTo) expect(yield* countTimersUpTo(SHARD, "queue", limit)).toBe(Math.min(limit, 3))
    }
    if (countTimersUpTo) expect(yield* countTimersUpTo({ ...SHARD, shard: 1 }, "queue", 4)).toBe(0)
  })
}
