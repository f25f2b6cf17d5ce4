import { Engine, OutputError, Sink } from "@weir/runtime"
import { KafkaSink, KafkaSource } from "@weir/kafka"
import { Config } from "@weir/spec"
import { PostgresStore } from "@weir/store-postgres"
import { Effect } from "effect"
import { describe, expect, it } from "vitest"
import { kafka, noKafka, unique } from "../../../../packages/kafka/test/broker.ts"
import { contentOf, range, schemaOf } from "../../../../packages/kafka/test/driving.ts"
import { emptyDatabase, noPostgres } from "../../../../packages/store-postgres/test/support.ts"
import { repository } from "../../../../test-support/files.ts"
import pipeline from "../../../examples/wait-click-join/pipeline.ts"

const crash = Effect.fail(new OutputError({ message: "crash" }))

const crashing = (sink: Sink.Sink, publishes: boolean): Sink.Sink => ({
  open: (options) =>
    Effect.map(sink.open(options), ({ writer, position }) => ({
      position,
      writer: { publish: (batch) => (publishes ? Effect.andThen(writer.publish(batch), crash) : crash) },
    })),
})

describe.skipIf(noKafka || noPostgres)("a crash after the store's commit", () => {
  it.each([
    ["before", false],
    ["after", true],
  ])("and %s Kafka's leaves each row once", async (_, publishes) => {
    const { connection } = kafka
    const [hits, actions, output] = [await kafka.topic(), await kafka.topic(), await kafka.topic()]
    const times = range(1, 100)
    const rowAt = (time: number) => `{"hit_id":"h","hit_time":${time},"action_time":${time},"hit_payload":"p"}`
    for (const topic of [hits, actions]) await kafka.send(topic, times.map(rowAt))
    const [url, group] = [emptyDatabase(), unique("group")]
    const config = await Effect.runPromise(Config.load(`${repository}apps/examples/wait-click-join/pipeline.yson`))
    const runWith = (sink: Sink.Sink) =>
      Effect.runPromise(
        Effect.provide(Engine.run(pipeline, config, { createTables: true }), [
          PostgresStore.layer({ url }),
          KafkaSource.layer("hit", { connection, topic: hits, group, finite: true }),
          KafkaSource.layer("action", { connection, topic: actions, group, finite: true }),
          Sink.layer("joined_action", sink),
        ]),
      )
    const written = async () => (await contentOf(output, {}, schemaOf({ hit_time: "uint64" }))).flat()
    const sink = KafkaSink.make({ connection, topic: output })
    await expect(runWith(crashing(sink, publishes))).rejects.toThrow("crash")
    expect((await written()).length > 0).toBe(publishes)
    await runWith(sink)
    expect(await written()).toEqual(times)
  })
})
