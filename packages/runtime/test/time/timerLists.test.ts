import { OutputCollector } from "@weir/core"
import { Effect } from "effect"
import { expect } from "vitest"
import { alarm, emit, job, reader } from "../engine/jobs.ts"
import { scenario } from "../engine/time.ts"
import { World } from "../engine/world.ts"
import { withOptions } from "./parts.ts"

const onMessage = () =>
  Effect.all([
    OutputCollector.addTimer({ name: "x", triggerMillis: 10_000 }),
    OutputCollector.addTimer({ name: "y", triggerMillis: 20_000 }),
  ])

const onTimers = (timers) =>
  Effect.forEach(timers, (timer) =>
    Effect.andThen(
      emit("out", timer.key.key + timer.name, timer.trigger, 0),
      OutputCollector.cancelTimer("y", { parents: timer }),
    ),
  )

for (const batch of [1, 1000]) {
  scenario(`a batch handler gets no timer that an earlier one has cancelled, with batches of ${batch}`, function* () {
    const world = new World({
      in: [
        ["a", 1, 0],
        ["b", 1, 0],
      ],
    })
    const part = withOptions(alarm("", { onMessage }), { namedTimers: true, onTimer: undefined, onTimers })
    yield* world.run(job([reader("in"), part], { batch }))
    expect(world.out.map(([name]) => name)).toEqual(["ax", "bx"])
  })
}
