import { readFileSync } from "node:fs"
import { Column, Computation, FlowStreams, OutputCollector, Pipeline } from "@weir/core"
import { Effect, Layer } from "effect"
import { Engine, MemoryStore, Store } from "../../src/index.ts"

export const key = { id: Column.Int32.required }
const columns = { ...key, name: Column.String }

export const In = FlowStreams.typed("in", columns)
export const Out = FlowStreams.typed("out", columns)

export const pipelineOf = (...computations) => Pipeline.make("p", { sources: [In], computations })

export const copying = pipelineOf(
  Computation.make("copy", {
    inputs: [In],
    outputs: [Out],
    onMessage: ({ payload }) => OutputCollector.addMessage(Out, payload),
  }),
)

/** Gives a function that runs a pipeline to the end of its input, each time on the same new store. */
export const runner = (options: Engine.Options = { leaveOpen: true }) => {
  const store = Layer.succeed(Store.Store, Effect.runSync(MemoryStore.make))
  return (pipeline, layers, config?): Promise<Engine.Report> =>
    Effect.runPromise(
      Effect.provide(Engine.run(pipeline, config, { createTables: true, ...options }), [store, ...layers]),
    )
}

export const idsIn = (file: string): Array<number> =>
  readFileSync(file, "utf8")
    .split("\n")
    .filter((line) => line !== "")
    .map((line) => JSON.parse(line).id)
    .sort((left, right) => left - right)
