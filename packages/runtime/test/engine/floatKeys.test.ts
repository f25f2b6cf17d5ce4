// Flow refuses a key column of type double, but not one of type float, which can hold NaN.
import { expect } from "@effect/vitest"
import { Column, Computation, FlowStreams } from "@weir/core"
import { Effect } from "effect"
import { addToTotal, COLUMNS, emit, job, reader, setTimer, step, stream, Total, values } from "./jobs.ts"
import { scenario } from "./time.ts"
import { World } from "./world.ts"

const Input = FlowStreams.typed("in", { ...COLUMNS, key: Column.Float })

/** Adds up each key's values, and emits the total on a timer. */
const summing = {
  ...step("sum", {
    states: [Total],
    groupBy: "{name = key; type = float}",
    spec: "timer_streams = {timer = {}}",
    onMessage: () => Effect.void,
  }),
  code: Computation.make("sum", {
    inputs: [Input],
    outputs: [stream("out")],
    states: [Total],
    onMessage: (message) => Effect.andThen(addToTotal(message, message.payload.value), setTimer(100)),
    onTimer: (timer) => Effect.flatMap(addToTotal(timer, 0), (total) => emit("out", "total", 100, total)),
  }),
}

for (const batch of [1, 1000]) {
  scenario(`NaN is one key, with one state and one timer, in batches of ${batch}`, function* () {
    const world = new World({ in: [1, 2, 4].map((value) => [NaN, 10, value]) })
    yield* world.run(job([{ ...reader("in"), streams: [Input] }, summing], { batch }))
    expect(values(world.out)).toEqual([7])
    expect(yield* world.store.scan("//state/sum", { limit: 10 })).toEqual([[NaN, 7]])
  })
}
