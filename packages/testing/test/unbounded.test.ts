// A source that states no lateness, behind which a computation takes the rows in event-time order.
import { expect, it } from "@effect/vitest"
import { Column, Computation, FlowStreams, OutputCollector, Pipeline, RuntimeContext } from "@weir/core"
import { Effect } from "effect"
import { TestPipeline } from "../src/index.ts"

const key = { k: Column.String.required }
const columns = { ...key, at: Column.Double.required, n: Column.Int32.required, pad: Column.String }
const Row = FlowStreams.typed("row", columns)
const Sorted = FlowStreams.typed("sorted", columns)
const Seen = FlowStreams.typed("seen", { n: Column.Int32.required, watermark: Column.UnixTime.required })

const sort = Computation.make("sort", {
  inputs: [Row],
  outputs: [Sorted],
  key,
  order: "eventTime",
  onMessage: ({ payload }) => OutputCollector.addMessage(Sorted, payload),
})

const look = Computation.make("look", {
  inputs: [Sorted],
  outputs: [Seen],
  key,
  onMessage: ({ payload: { n } }) =>
    Effect.flatMap(RuntimeContext.getEpochInputEventWatermark, (watermark) =>
      OutputCollector.addMessage(Seen, { n, watermark }),
    ),
})

const source: Pipeline.Source<"row"> = {
  ...Row,
  timing: { time: () => (row) => row[1] as number, lateness: "unbounded" },
}

it.effect("rows of many commits come in order, those of one time as they arrived, each with its watermark", () =>
  Effect.gen(function* () {
    const test = yield* TestPipeline.make(Pipeline.make("p", { sources: [source], computations: [sort, look] }))
    // These 40 MB are more than one commit holds, so rows are also written again while they are released.
    const pad = "x".repeat(10_000)
    const rows = Array.from({ length: 4000 }, (_, n) => ({ k: "a", at: 1000 * (1 + ((n * 1237) % 500)), n, pad }))
    for (let from = 0; from < rows.length; from += 50) {
      yield* test.send(Row, rows.slice(from, from + 50))
      if (from % 1000 === 0) yield* test.restart()
    }
    expect(yield* test.output(Seen)).toEqual([])
    yield* test.finish
    expect(yield* test.output(Seen)).toEqual(
      rows.toSorted((left, right) => left.at - right.at).map(({ n, at }) => ({ n, watermark: at / 1000 })),
    )
  }),
)
