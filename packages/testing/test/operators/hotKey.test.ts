import { expect, it } from "@effect/vitest"
import { Aggregate, DataStream, Pipeline } from "@weir/core"
import { Effect, Schema } from "effect"
import { TestPipeline } from "../../src/index.ts"

const Row = Schema.Struct({ key: Schema.String, id: Schema.Int, at: Schema.Int })
const START = 1_700_000_000

const inputOf = (id: string) => DataStream.input(id, Row, { time: "at", lateness: "1 second" })
const [left, right] = [inputOf("left"), inputOf("right")]
const [lefts, rights] = [left.pipe(DataStream.keyBy("key")), right.pipe(DataStream.keyBy("key"))]

it.effect.each([
  ["joinAsOf", lefts.pipe(DataStream.joinAsOf("join", rights, { type: "left" })), 7],
  ["a window", lefts.pipe(DataStream.join("join", rights, { type: "left", window: { tumbling: "1 second" } })), null],
  ["an interval", lefts.pipe(DataStream.join("join", rights, { type: "left", within: "1 second" })), null],
] as const)(
  "a join by %s releases several pages of one key's rows at once, and none is late after it",
  ([, joined, id]) =>
    Effect.gen(function* () {
      const totals = joined.pipe(
        DataStream.window(
          "totals",
          { tumbling: "1 millis" },
          { rows: Aggregate.count, ids: Aggregate.distinct("left.id"), partner: Aggregate.max("right.id") },
        ),
        DataStream.output("total"),
      )
      const rows = Array.from({ length: 2500 }, (_, index) => ({ key: "hot", id: index, at: START }))
      const outcome = yield* TestPipeline.run(Pipeline.make("test", { outputs: [totals] }), [
        TestPipeline.input(right, [
          { key: "hot", id: 7, at: START - 60 },
          { key: "hot", id: 8, at: START + 60 },
        ]),
        TestPipeline.input(left, rows),
      ])
      expect(outcome.output(totals)).toMatchObject([{ rows: 2500, ids: 2500, partner: id }])
    }),
)
