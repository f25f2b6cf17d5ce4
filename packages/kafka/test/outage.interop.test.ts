import { describe, expect, it, vi } from "vitest"
import { ownServer } from "../../../test-support/servers.ts"
import { KafkaSource } from "../src/index.ts"
import { brokerOf, kafka, noKafka } from "./broker.ts"
import { contentOf, drain, numbered, opened, openSink, openSource, range, read } from "./driving.ts"

describe.skipIf(noKafka)("with a second broker", () => {
  it("a source is never caught up while its broker is away, and source and sink go on after it", async () => {
    const server = await ownServer("kafka")
    const { connection, topic: makeTopic } = brokerOf(server)
    const topic = await makeTopic()

    const sources = [
      KafkaSource.make({ connection, topic, group: "any" }),
      KafkaSource.make({ connection: kafka.connection, topic: await kafka.topic(), group: "any" }),
    ]
    await expect(opened(sources[0].group!(sources).join)).rejects.toThrow("are on different clusters")

    const { publish } = await openSink(topic, { connection })
    await publish(numbered(1, 3))
    expect(await contentOf(topic, { connection })).toHaveLength(3)
    const { partition } = await openSource(topic, { connection })
    expect(await drain(partition)).toMatchObject({ numbers: [1, 2, 3], status: "waiting" })

    const restarted = server.restart()
    await vi.waitUntil(async () => (await read(partition)).status === "more", { timeout: 30_000 })
    const published = publish(numbered(4, 6))
    for (let reads = 0; reads < 10; reads++) expect(await read(partition)).toMatchObject({ rows: [], status: "more" })
    await Promise.all([restarted, published])
    const after: Array<unknown> = []
    await vi.waitUntil(async () => after.push(...(await drain(partition)).numbers) >= 3, { timeout: 30_000 })
    expect(after).toEqual(range(4, 6))
    expect((await contentOf(topic, { connection })).flat()).toEqual(range(1, 6))
  }, 300_000)
})
