import { describe, expect } from "@effect/vitest"
import { Effect, Fiber, Latch } from "effect"
import { TestClock } from "effect/testing"
import { OutputError } from "../../src/index.ts"
import { job, ones, range, reader, SHARD, summing, type Tuning, values } from "./jobs.ts"
import { complete, scenario } from "./time.ts"
import { storeFailure, World } from "./world.ts"

const sum = (tuning?: Tuning) => job([reader("in"), summing()], tuning)
const EACH_ROW = { batch: 1, commitMillis: 0 }

/** Each message takes 400 ms, so that a commit begins after every third. */
const slowSum = (tuning: Tuning, handled: Array<number> = []) =>
  job([reader("in"), summing(({ payload }) => Effect.map(Effect.sleep(400), () => handled.push(payload.time)))], {
    batch: 1,
    ...tuning,
  })

const expectCounted = Effect.fnUntraced(function* (world: World, count: number) {
  expect(values(world.out)).toEqual(range(count))
  expect(yield* world.totals("sum")).toEqual({ a: count })
})

describe("commits", () => {
  scenario("one holds the epochs of a batch_duration, and progress is told after each", function* () {
    const world = new World({ in: ones("a".repeat(7)) })
    const told: Array<[number, number]> = []
    const report = yield* world.run(slowSum({}), {
      onProgress: ({ rowsRead }) => Effect.sync(() => void told.push([rowsRead, world.out.length])),
    })
    expect(told).toEqual([3, 6, 7, 7].map((rows) => [rows, rows]))
    expect(report).toMatchObject({ status: "complete", epochs: 7, commits: 4, rowsRead: 7 })
  })

  scenario("changes of many megabytes are committed before batch_duration is over", function* () {
    const key = "k".repeat(16 * 1024)
    const world = new World({ in: range(2500).map((time) => [key, time, 1]) })
    yield* world.run(sum({ batch: 250 }))
    expect(world.commits.filter(({ tables }) => tables.size > 0)).toHaveLength(3)
  })

  scenario("epochs go on during a slow commit, and the next one holds them all", function* () {
    const world = new World({ in: ones("a".repeat(12)) })
    const handled: Array<number> = []
    world.on("commit", (proceed) => Effect.delay(proceed, "1 minute"))
    const fiber = yield* world.start(slowSum({}, handled))
    yield* TestClock.adjust("50 seconds")
    expect(handled).toEqual(range(12))
    expect(world.out).toEqual([])
    yield* complete(fiber)
    yield* expectCounted(world, 12)
    expect(world.commits.filter(({ tables }) => tables.size > 0)).toHaveLength(2)
  })

  scenario("but they go no further than what the next one can hold", function* () {
    const key = "k".repeat(16 * 1024)
    const world = new World({ in: range(5000).map((time) => [key, time, 1]) })
    world.on("commit", (proceed) => Effect.delay(proceed, "1 minute"))
    const fiber = yield* world.start(sum({ batch: 250 }))
    yield* TestClock.adjust("50 seconds")
    expect(world.rowsRead).toBe(2000)
    yield* complete(fiber)
    expect(values(world.out)).toEqual(range(5000))
  })

  for (const cacheBytes of [0, 200, 1e8]) {
    scenario(`a row that a slow commit writes or deletes is never read stale (cache ${cacheBytes})`, function* (logs) {
      // Commits begin after each group of three.
      const script = ["a1 b1 c1", "a1 d1 b0", "b1 b0 b1", "c0 a0 e1", "a0 a1 c1", "b1 a1 d1"].join(" ").split(" ")
      const world = new World({ in: script.map(([key, value], index) => [key, index + 1, Number(value)]) })
      world.on("commit", (proceed) => Effect.delay(proceed, "10 seconds"))
      yield* world.run(slowSum({ cacheBytes }))
      expect(values(world.out)).toEqual([1, 1, 1, 2, 1, 1, 1, 1, 1, 1, 2, 2, 2])
      expect(yield* world.totals("sum")).toEqual({ a: 2, b: 2, c: 1, d: 2, e: 1 })
      // A conflict would repair a stale read, and so hide it.
      expect(logs.join()).not.toContain("Going back")
    })
  }

  scenario("a failed commit ends the run, and nothing of it or of later epochs is kept", function* () {
    const world = new World({ in: ones("a".repeat(12)) })
    world.on("commit", (proceed, count) => (count === 2 ? Effect.delay(storeFailure("Failed"), 500) : proceed))
    expect(yield* Effect.flip(world.run(slowSum({})))).toMatchObject({ _tag: "StoreError", reason: "Failed" })
    yield* expectCounted(world, 3)
    expect(yield* world.run(sum())).toMatchObject({ rowsRead: 9 })
    yield* expectCounted(world, 12)
  })

  scenario("a store that is away for a while is asked again", function* () {
    const world = new World({ in: ones("aaa") })
    for (const call of ["acquire", "readCheckpoint", "scan", "readLog", "lookup", "commit"] as const) {
      world.on(call, (proceed, count) => (count % 3 === 0 ? proceed : storeFailure("Unavailable")))
    }
    yield* world.run(sum({ ...EACH_ROW, cacheBytes: 0 }))
    yield* expectCounted(world, 3)
  })

  scenario("a store that stays away ends the run", function* () {
    const world = new World({ in: ones("a") })
    world.on("commit", () => storeFailure("Unavailable"))
    expect(yield* Effect.flip(world.run(sum()))).toMatchObject({ reason: "Unavailable" })
    expect(world.out).toEqual([])
  })

  for (const applied of [true, false]) {
    scenario(`a commit of unknown outcome that ${applied ? "was" : "was not"} applied counts once`, function* (logs) {
      const world = new World({ in: ones("aaaa") })
      world.on("commit", (proceed, count) =>
        count % 2 === 0 ? proceed : Effect.andThen(applied ? proceed : Effect.void, storeFailure("UnknownOutcome")),
      )
      const report = yield* world.run(sum(EACH_ROW))
      yield* expectCounted(world, 4)
      expect(new Set(world.commits.map(({ id }) => id)).size).toBe(world.commits.length)
      expect(report).toMatchObject({ rowsRead: 4, commits: world.commits.length })
      expect(logs.join()).not.toContain("Going back")
    })
  }

  scenario("a commit is not sent again while its outcome cannot be found out", function* () {
    const world = new World({ in: ones("aaaa") })
    let sent = 0
    world.on("commit", (proceed, count) => {
      sent = count
      return count === 2 ? Effect.andThen(proceed, storeFailure("UnknownOutcome")) : proceed
    })
    world.on("readCheckpoint", (proceed) => (sent > 0 ? storeFailure("Unavailable") : proceed))
    expect(yield* Effect.flip(world.run(sum(EACH_ROW)))).toMatchObject({ reason: "UnknownOutcome" })
    expect(sent).toBe(2)
    world.heal()
    yield* world.run(sum())
    yield* expectCounted(world, 4)
  })
})

describe("crashes", () => {
  scenario("F13: a position is never committed ahead of a slow message", function* () {
    const world = new World({ in: ones("aaaa") })
    const stalling = summing(({ payload }) => (payload.time === 3 ? Effect.never : Effect.void))
    const fiber = yield* world.start(job([reader("in"), stalling], { batch: 2, commitMillis: 0 }))
    yield* TestClock.adjust("1 minute")
    expect(world.rowsRead).toBe(4)
    yield* Fiber.interrupt(fiber)
    yield* expectCounted(world, 2)
    yield* world.run(sum())
    yield* expectCounted(world, 4)
  })

  scenario("F14: a run that wakes after a takeover commits and publishes nothing", function* () {
    const world = new World({ in: ones("aaaa") })
    const woken = yield* Latch.make()
    const stalling = summing(({ payload }) => (payload.time === 3 ? woken.await : Effect.void))
    const first = yield* world.start(job([reader("in"), stalling], EACH_ROW))
    expect(yield* world.run(sum())).toMatchObject({ status: "complete", rowsRead: 2 })
    yield* woken.open
    expect(yield* Effect.flip(complete(first))).toMatchObject({ _tag: "StoreError", reason: "Fenced" })
    yield* expectCounted(world, 4)
  })

  scenario("rows that a sink failed to take are published by the next run, and then trimmed", function* () {
    const world = new World({ in: ones("a".repeat(5000)) })
    const full = new OutputError({ message: "The disk is full." })
    world.on("publish", (proceed, count) => (count === 2 ? Effect.fail(full) : proceed))
    expect(yield* Effect.flip(world.run(sum()))).toBe(full)
    expect(world.out).toHaveLength(1)
    expect(yield* world.run(sum())).toMatchObject({ rowsRead: 0 })
    yield* expectCounted(world, 5000)
    expect(yield* world.store.readLog(SHARD, "sink/out", { after: 0, limit: 1 })).toEqual([])
  })
})
