import { expect, it } from "@effect/vitest"
import type { Store } from "@weir/runtime"
import { Effect } from "effect"
import { filledStore, outsider, rowCommit, SHARD } from "./support.ts"

const timerCommit = (changes: Partial<Store.TimerChanges>): Store.Commit => ({
  ...rowCommit([], null, null),
  tables: new Map(),
  timers: new Map([["q", { fired: [], set: [], ...changes }]]),
})

const timersOf = (length: number, trigger: (index: number) => number): Array<Store.Timer> =>
  Array.from({ length }, (_, index) => ({ trigger: trigger(index), key: `key ${index}`, eventTime: index }))

it.live.each([
  ["one trigger", () => 7],
  ["a trigger each", (index: number) => (index * 7919) % 5000],
] as const)("timers with %s share rows, in whatever commits they come, and leave none behind", ([, trigger]) =>
  Effect.gen(function* () {
    const { file, store } = yield* filledStore
    const user = yield* outsider(file)
    const countPacks = () => Number(user.rows("SELECT count(*) FROM weir_timer_packs")[0][0])
    const lease = yield* store.acquire(SHARD)
    const timers = timersOf(5000, trigger)
    for (let part = 0; part < 25; part++) {
      yield* store.commit(lease, timerCommit({ set: timers.filter((_, index) => index % 25 === part) }))
    }
    expect(yield* store.countTimers(SHARD, "q", Infinity)).toBe(5000)
    expect(countPacks()).toBeLessThan(60)
    yield* store.commit(lease, timerCommit({ fired: timers }))
    expect(countPacks()).toBe(0)
  }),
)

it.live("a read stops with the payload that passes its bytes", () =>
  Effect.gen(function* () {
    const { store } = yield* filledStore
    const set = timersOf(9, (index) => index).map((timer) => ({ ...timer, payload: "é".repeat(50) }))
    yield* store.commit(yield* store.acquire(SHARD), timerCommit({ set }))
    expect(yield* store.readTimers(SHARD, "q", { from: 0, limit: 9, bytes: 250 })).toEqual(set.slice(0, 3))
  }),
)
