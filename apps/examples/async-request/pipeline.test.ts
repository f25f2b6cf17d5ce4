import { describe, expect, it } from "@effect/vitest"
import { TestPipeline } from "@weir/testing"
import * as Effect from "effect/Effect"
import { events, expectedTotals } from "../test/requests.ts"
import { stores } from "../test/support.ts"
import pipeline, { Event, Request, Response, Totals } from "./pipeline.ts"

const config = new URL("pipeline.yson", import.meta.url)

describe.each(stores)("async-request on $name", ({ store }) => {
  it.effect("adds up the lengths for keys past 2^53 and 2^63", () =>
    Effect.gen(function* () {
      const test = yield* TestPipeline.make(pipeline, config, { batchSize: 50 })
      yield* test.send(Event, events)
      expect(yield* test.states(Totals)).toEqual(expectedTotals)

      const ids = (yield* test.output(Request)).map(({ request_id }) => request_id)
      expect(new Set(ids).size).toBe(events.length)
      expect(Math.max(...ids.map((id) => id.toString(2).length))).toBe(63)
    }).pipe(Effect.provide(store)),
  )

  it.effect("answers a null request with the length 0", () =>
    Effect.gen(function* () {
      const test = yield* TestPipeline.make(pipeline, config)
      yield* test.send(Event, { key: 1n, data: null })
      const [{ request_id }] = yield* test.output(Request)
      expect(yield* test.output(Response)).toEqual([{ request_id, key: 1n, length: 0 }])
    }).pipe(Effect.provide(store)),
  )
})
