import { expect, it } from "@effect/vitest"
import { TestPipeline } from "@weir/testing"
import { Effect, Option } from "effect"
import pipeline, { Alert, Payment, Spent } from "./pipeline.ts"

it.effect("raises one alert when a total passes the limit, even across a restart", () =>
  Effect.gen(function* () {
    const test = yield* TestPipeline.make(pipeline)
    yield* test.send(Payment, { user: "u1", amount: 70n })
    expect(yield* test.output(Alert)).toEqual([])

    yield* test.restart()
    yield* test.send(Payment, [
      { user: "u1", amount: 45n },
      { user: "u1", amount: 5n },
    ])
    expect(yield* test.output(Alert)).toEqual([{ user: "u1", total: 115n }])
    expect(yield* test.state(Spent, { user: "u1" })).toEqual(Option.some({ total: 120n }))
  }),
)
