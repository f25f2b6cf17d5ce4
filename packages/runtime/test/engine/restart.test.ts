// What a restart costs, in calls to the store. `npm run bench:restart` measures it in time and memory.
import { expect } from "@effect/vitest"
import { Effect } from "effect"
import { TestClock } from "effect/testing"
import { alarm, job, range, reader, SHARD, summing } from "./jobs.ts"
import { NOW, scenario } from "./time.ts"
import { World } from "./world.ts"

const OPEN = { leaveOpen: true }
const KEYS = 5000
const DAYS_30 = 30 * 24 * 3600

scenario("F7: however many timers wait, a restart holds one page of them, and each still fires once", function* () {
  const world = new World({ in: range(KEYS).map((key) => [`k${key}`, NOW, NOW + DAYS_30 + key]) })
  const reminders = job([reader("in"), alarm()], { timerLimit: 100 })
  yield* world.run(reminders, OPEN)
  world.timerPages.length = 0
  world.feeds.in.p.rows.push(["one more", NOW, NOW + DAYS_30])
  expect(yield* world.run(reminders, OPEN)).toMatchObject({ rowsRead: 1, timersFired: 0 })
  expect(world.timerPages.reduce((sum, size) => sum + size)).toBeLessThanOrEqual(100)

  yield* TestClock.adjust("31 days")
  yield* world.run(reminders)
  expect(Math.max(...world.timerPages)).toBeLessThanOrEqual(100)
  expect([world.out.length, new Set(world.out.map(([key]) => key)).size]).toEqual([KEYS + 1, KEYS + 1])
  expect(yield* world.store.countTimers(SHARD, "timers/alarm/timer", Infinity)).toBe(0)
})

scenario("F17: after a restart, the first record is handled without reading the table", function* () {
  const world = new World({ in: range(KEYS).map((key) => [`k${key}`, key, key]) })
  const totals = job([reader("in"), summing()])
  yield* world.run(totals, OPEN)
  let scanned = 0
  world.on("scan", (proceed) => Effect.tap(proceed, (rows) => Effect.sync(() => (scanned += rows.length))))
  world.lookups.length = 0
  world.feeds.in.p.rows.push(["k70", KEYS, 1])
  yield* world.run(totals, OPEN)
  expect(world.out.at(-1)).toEqual(["k70", KEYS, 71])
  expect(world.lookups).toEqual([{ path: "//state/sum", keys: ["k70"] }])
  // A few rows are read to learn how large they are.
  expect(scanned).toBeLessThanOrEqual(4)
})
