// A row with no usable event time stops the run, as one that does not parse does.
import { Column, FlowStreams, Pipeline } from "@weir/core"
import { Effect, Layer } from "effect"
import { describe, expect, it } from "vitest"
import { Engine, FileSink, FileSource, MemoryStore, Store } from "../../src/index.ts"
import { folder, read } from "../files/support.ts"
import { job, range, reader, times } from "./jobs.ts"
import { scenario } from "./time.ts"
import { World } from "./world.ts"

const Row = FlowStreams.typed("row", { id: Column.Int64.required, time: Column.Int64 })
const pipeline = Pipeline.make("copy", {
  sources: [Pipeline.source(Row, { time: "time", lateness: "1 second" })],
  computations: [],
})

describe.each([1, 3, 4, 1000])("in batches of %i", (batchSize) => {
  it.each([null, 4_070_908_800])("the rows before the time %s are committed, and a repair goes on", async (bad) => {
    const file = folder()
    const store = Layer.succeed(Store.Store, Effect.runSync(MemoryStore.make))
    const runWith = (fifth: number | null) => {
      const lines = range(8).map((id) => `${JSON.stringify({ id, time: id === 5 ? fifth : 1_700_000_000 + id })}\n`)
      const input = FileSource.layer("row", file("in.jsonl", lines.join("")))
      const layers = Layer.mergeAll(store, input, FileSink.layer("row", file("out.jsonl")))
      return Effect.provide(Engine.run(pipeline, { batchSize }), layers)
    }
    const written = async () => (await read(file("out.jsonl"))).rows.map(([id]) => id)

    expect((await Effect.runPromise(Effect.flip(runWith(bad)))).message).toContain("in.jsonl, line 5")
    expect(await written()).toEqual(range(4))
    await Effect.runPromise(runWith(1_700_000_005))
    expect(await written()).toEqual(range(8))
  })
})

scenario("a source with no position inside a chunk has its earlier chunks committed", function* () {
  const rows = range(8).map((time) => ["k", time === 5 ? 0 : time, 1])
  const world = new World({ in: rows }, ["in"])
  const copy = job([reader("in")], { batch: 3 })
  expect((yield* Effect.flip(world.run(copy))).message).toContain("p, row 5")
  expect(times(world.outputs.in)).toEqual(range(3))
  rows[4][1] = 5
  yield* world.run(copy)
  expect(times(world.outputs.in)).toEqual(range(8))
})
