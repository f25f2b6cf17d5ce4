import { describe, expect } from "@effect/vitest"
import { Effect, Fiber, Latch } from "effect"
import { OutputError } from "../../src/index.ts"
import { job, ones, reader, SHARD, summing, values } from "./jobs.ts"
import { scenario } from "./time.ts"
import { World } from "./world.ts"

const sum = job([reader("in"), summing()], { batch: 1, commitMillis: 0 })

/** Leaves two rows published and trimmed, and a third one in the log. */
const failAtThirdRow = (world: World) => {
  world.on("publish", (proceed) =>
    Effect.suspend(() => (values(world.out).at(-1) === 2 && isThirdCommitted(world) ? broken : proceed)),
  )
  return Effect.flip(world.run(sum))
}

const broken = Effect.fail(new OutputError({ message: "The sink is broken." }))

const isThirdCommitted = ({ commits }: World): boolean =>
  commits.some(({ logs }) => logs.get("sink/out")?.append.some(({ last }) => last === 3))

describe("a sink is never given rows under the wrong numbers", () => {
  scenario("by a run that is overtaken between reading the sink's mark and its log", function* () {
    const world = new World({ in: ones("aaaa") })
    const awake = yield* Latch.make()

    world.on("readLog", (proceed, count) => (count === 1 ? awake.whenOpen(proceed) : proceed))
    const stalled = yield* world.start(sum)
    yield* failAtThirdRow(world)
    world.on("openSink", () => Effect.die("The sink is opened with row 3 for row 1."))
    yield* awake.open
    expect(yield* Effect.flip(Fiber.join(stalled))).toMatchObject({ reason: "Fenced" })

    world.heal()
    yield* world.run(sum)
    expect(values(world.out)).toEqual([1, 2, 3, 4])
  })

  scenario("from a log that does not go on where the mark ends", function* () {
    const world = new World({ in: ones("aaaa") })
    yield* failAtThirdRow(world)
    world.heal()
    const marks = new Map([["sink/out", '{"published":1,"position":"1"}']])
    const lease = yield* world.store.acquire(SHARD)
    yield* world.store.commit(lease, { id: "damage", marks, tables: new Map(), timers: new Map(), logs: new Map() })
    expect((yield* Effect.flip(world.run(sum))).message).toContain("rows are missing from the log sink/out")
  })
})
