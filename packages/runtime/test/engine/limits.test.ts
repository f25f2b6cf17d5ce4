import { describe, expect } from "@effect/vitest"
import { Clock, Effect } from "effect"
import { job, ones, range, reader, summing, values } from "./jobs.ts"
import { NOW, scenario } from "./time.ts"
import { storeFailure, World } from "./world.ts"

const sum = (batch) => job([reader("in"), summing()], { batch, commitMillis: 0 })
const secondsGone = Effect.map(Clock.currentTimeMillis, (millis) => millis / 1000 - NOW)

describe("an outage of the store", () => {
  scenario("of most of a minute is waited out", function* () {
    const world = new World({ in: ones("aaa") })
    world.on("commit", (proceed) =>
      Effect.flatMap(secondsGone, (gone) => (gone < 55 ? storeFailure("Unavailable") : proceed)),
    )
    yield* world.run(sum(1))
    expect(values(world.out)).toEqual(range(3))
  })

  scenario("that lasts ends the run soon after a minute", function* () {
    const world = new World({ in: ones("a") })
    world.on("commit", () => storeFailure("Unavailable"))
    yield* Effect.flip(world.run(sum(1)))
    expect(yield* secondsGone).toBeLessThan(70)
  })

  scenario("in which each call hangs gets several tries", function* () {
    const world = new World({ in: ones("a") })
    world.on("commit", (proceed, count) =>
      count <= 3 ? Effect.delay(storeFailure("Unavailable"), "2 minutes") : proceed,
    )
    yield* world.run(sum(1))
    expect(values(world.out)).toEqual([1])
  })
})

describe("batches that were made smaller", () => {
  scenario("grow again when the cause has passed", function* () {
    const world = new World({ in: ones("a".repeat(800)) })
    world.on("commit", (proceed, count) => (count <= 3 ? storeFailure("TooLarge") : proceed))
    const told = [0]
    yield* world.run(sum(8), { onProgress: ({ rowsRead }) => Effect.sync(() => void told.push(rowsRead)) })
    const sizes = told.slice(1).map((rows, index) => rows - told[index])
    expect([...new Set(sizes)].filter((size) => size > 0).slice(0, 4)).toEqual([1, 2, 4, 8])
    expect(values(world.out)).toEqual(range(800))
  })

  scenario("try to grow ever more seldom while the cause stays", function* (logs) {
    const world = new World({ in: range(600).map((time) => [`k${time}`, time, 1]) })
    const { commit } = world.store
    const isLarge = ({ tables }) => [...tables.values()].flatMap((rows) => [...rows]).length > 1
    Object.assign(world.store, {
      commit: (lease, all) => (isLarge(all) ? storeFailure("TooLarge") : commit(lease, all)),
    })
    yield* world.run(sum(2))
    expect(values(world.out)).toEqual(Array(600).fill(1))
    // At the start, and after 64, 128 and 256 more commits.
    expect(logs.filter((line) => line.includes("smaller batches"))).toHaveLength(4)
  })
})
