import { describe, expect } from "@effect/vitest"
import { TestClock } from "effect/testing"
import { alarm, forward, job, range, reader, setTimer, step } from "../engine/jobs.ts"
import { scenario } from "../engine/time.ts"
import { World } from "../engine/world.ts"
import { explained, live, statusOf } from "./support.ts"

const relay = (id, from, to, spec = "") =>
  step(id, {
    inputs: [from],
    outputs: [to],
    spec,
    onMessage: (message) => forward(message, to),
    onTimer: () => setTimer(1),
  })

describe("the search for what holds a watermark", () => {
  scenario("ends at a timer that waits for its own output to come back", function* () {
    const world = new World({ in: { p: live(["a", 10, 50], ["a", 100, 0]) } })
    const spec = `timer_streams = {timer = {streams = [back]}}; streams_dependency = {timer = [in]; out = [in; timer]}`
    const loop = job([reader("in"), alarm("", { inputs: ["in", "back"], spec }), relay("relay", "out", "back")])
    yield* world.start(loop)
    yield* TestClock.adjust("1 minute")
    const status = yield* statusOf(world.store, loop)
    expect(status.state).toBe("running")
    expect(explained(status)).toMatch(/it is held by a timer that waits in alarm\/timer\.$/)
  })

  scenario("does not take each route through a long chain of computations with timers", function* () {
    const spec = (index) =>
      `timer_streams = {timer = {}}; streams_dependency = {timer = [s${index - 1}]; s${index} = [s${index - 1}; timer]}`
    const links = range(24).map((index) => relay(`c${index}`, `s${index - 1}`, `s${index}`, spec(index)))
    const chain = job([reader("s0"), ...links, relay("last", `s${links.length}`, "out")])
    const world = new World({ s0: [["a", 10, 0]] })
    yield* world.run(chain)
    expect((yield* statusOf(world.store, chain)).streams.at(-1)).toMatchObject({ messages: 1, heldBy: null })
  })
})
