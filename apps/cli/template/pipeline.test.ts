import { expect, it } from "@effect/vitest"
import { TestPipeline } from "@weir/testing"
import { Effect } from "effect"
import pipeline, { alerts, payments } from "./pipeline.ts"

it.effect("raises an alert when a total passes the limit, even across a restart", () =>
  Effect.gen(function* () {
    const test = yield* TestPipeline.make(pipeline)
    yield* test.send(payments, { user: "u1", amount: 70 })
    expect(yield* test.output(alerts)).toEqual([])

    yield* test.restart()
    yield* test.send(payments, [
      { user: "u2", amount: 50 },
      { user: "u1", amount: 45 },
    ])
    expect(yield* test.output(alerts)).toEqual([{ user: "u1", total: 115 }])
  }),
)
