import { expect } from "@effect/vitest"
import { FarmHash, RuntimeContext } from "@weir/core"
import { Effect, Latch } from "effect"
import { TestClock } from "effect/testing"
import { untyped } from "../sharing/parts.ts"
import { job, ones, range, reader, step, Total } from "./jobs.ts"
import { complete, scenario } from "./time.ts"
import { World } from "./world.ts"

scenario("while a commit is stalled, rows that are only read stop the input before they fill the memory", function* () {
  const looking = step("sum", { states: [Total], onMessage: (message) => RuntimeContext.getState(Total, message) })
  const rows = range(5000).map((index) => [String(index).padEnd(10_000), index + 1, 1])
  const world = new World({ in: rows })
  const released = yield* Latch.make()
  world.on("commit", (proceed) => released.whenOpen(proceed))
  world.on("lookup", (proceed, count) => (count === 1 ? Effect.delay(proceed, "2 seconds") : proceed))
  const fiber = yield* world.start(job([reader("in"), looking], { batch: 100, cacheBytes: 0 }))
  yield* TestClock.adjust("10 seconds")
  expect(world.rowsRead).toBeGreaterThan(200)
  expect(world.rowsRead).toBeLessThan(2000)
  yield* released.open
  yield* complete(fiber)
  expect(world.rowsRead).toBe(5000)
})

scenario("a key visitor names a row that was inserted with a wrong hash", function* () {
  const visiting = untyped("visit", {
    states: [Total],
    spec: `key_visitor_streams = {sweep = {external_names = ["/total"]}}`,
    onMessage: () => Effect.void,
    onVisit: () => Effect.void,
  })
  const world = new World({ in: ones("a") })
  yield* world.run(job([reader("in"), visiting]), { leaveOpen: true })
  yield* world.store.write("//state/visit", [{ key: [7, "b"], values: [1] }])
  const { message } = yield* Effect.flip(world.run(job([reader("in"), visiting])))
  expect(message).toContain(`the key (key="b") whose "hash" is 7, and not ${FarmHash.hash(["b"])}.`)
})
