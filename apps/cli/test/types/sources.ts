// A run of a pipeline that lists its sources compiles only with a layer for each of them.
import { Column, DataStream, FlowStreams, Pipeline } from "@weir/core"
import { KafkaSource } from "@weir/kafka"
import { Engine, FileSource, MemoryStore, Source } from "@weir/runtime"
import type { Config } from "@weir/spec"
import { Effect, type Layer } from "effect"

declare const config: Config.Config
declare const source: Source.Source
declare const topic: KafkaSource.Options
declare const nameAtRunTime: string

const [Order, Refund] = [
  FlowStreams.typed("order", { id: Column.String }),
  FlowStreams.typed("refund", { id: Column.String }),
]
const pipeline = Pipeline.make("shop", { sources: [Order, Refund], computations: [] })
const run = Effect.provide(Engine.run(pipeline, { createTables: true }), MemoryStore.layer)
const orders = FileSource.layer("order", "orders.csv")

Effect.runPromise(Effect.provide(run, [orders, Source.layer("refund", source)]))
Effect.runPromise(Effect.provide(run, [orders, KafkaSource.layer("refund", topic)]))
Effect.runPromise(Effect.provide(run, Source.layer(nameAtRunTime, source)))

// @ts-expect-error Nothing feeds "refund".
Effect.runPromise(Effect.provide(run, orders))
// @ts-expect-error The stream is misspelt.
Effect.runPromise(Effect.provide(run, [orders, KafkaSource.layer("refnud", topic)]))
// @ts-expect-error Starting needs the sources too.
Effect.runPromise(Effect.provide(Effect.scoped(Engine.start(pipeline)), [MemoryStore.layer, orders]))

export const needsRefunds: Effect.Effect<unknown, unknown, Source.Provided<"refund">> = Effect.provide(run, orders)

const refunds = DataStream.input("refund", { id: Column.String }).pipe(DataStream.output("copy"))
const copying = Effect.provide(Engine.run(Pipeline.make("copies", { outputs: [refunds] })), MemoryStore.layer)
Effect.runPromise(Effect.provide(copying, Source.layer("refund", source)))
// @ts-expect-error Nothing feeds the input of the DataStream.
Effect.runPromise(Effect.provide(copying, orders))

// A config may name the connectors itself.
Effect.runPromise(Effect.provide(Engine.run(pipeline, config, { leaveOpen: true }), MemoryStore.layer))
export const plainLayer: Layer.Layer<never> = orders
