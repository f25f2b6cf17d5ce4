import { describe, expect, it } from "@effect/vitest"
import { TestPipeline } from "@weir/testing"
import * as Effect from "effect/Effect"
import { range, stores } from "../test/support.ts"
import pipeline, { Queue, ShuffleState } from "./pipeline.ts"

const config = new URL("pipeline.yson", import.meta.url)

const event = (index: number) => {
  const [key_a, key_b, key_c, key_d] = [1, 10, 100, 1000].map((unit) => Math.floor(index / unit) % 10)
  return { data: JSON.stringify({ key_a, key_b, key_c, key_d, value: `data_${index}` }) }
}

describe.each(stores)("shuffle on $name", ({ store }) => {
  it.effect("counts each of 1500 values four times, across restarts", () =>
    Effect.gen(function* () {
      const test = yield* TestPipeline.make(pipeline, config, { partitions: { queue: 3 }, batchSize: 128 })
      for (const partition of range(3)) {
        const events = range(500).map((index) => event(index * 3 + partition))
        yield* test.send(Queue, events, { partition })
        yield* test.restart()
      }
      const values = range(1500).map((index) => `data_${index}`)
      expect(yield* test.states(ShuffleState)).toEqual(
        values.sort().map((value) => ({ key: { value }, value: { count: 4 } })),
      )
    }).pipe(Effect.provide(store)),
  )

  it.effect.each([
    { title: "bad JSON", data: "{", cause: /JSON/ },
    {
      title: "a key that JSON.parse would round",
      data: event(0).data.replace("0", "9007199254740993"),
      cause: /key_a/,
    },
  ])("fails on $title", ({ data, cause }) =>
    Effect.gen(function* () {
      const test = yield* TestPipeline.make(pipeline, config)
      const { message } = yield* Effect.flip(test.send(Queue, { data }))
      expect(message).toContain('"reader"')
      expect(message).toMatch(cause)
    }).pipe(Effect.provide(store)),
  )
})
