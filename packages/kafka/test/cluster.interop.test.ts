import { once } from "node:events"
import { type AddressInfo, createServer } from "node:net"
import { Effect } from "effect"
import { describe, expect, it, onTestFinished, vi } from "vitest"
import { KafkaSource } from "../src/index.ts"
import { Cluster, GENERAL, leaderOf } from "../src/internal/client/Cluster.ts"
import { kafka, noKafka, unique } from "./broker.ts"
import { opened } from "./driving.ts"

describe.skipIf(noKafka)("a cluster", () => {
  it("that has answered is waited for, though an answer names no broker", async () => {
    const topic = await kafka.topic()
    const { value: cluster } = await opened(Cluster.acquire({ ...kafka.connection, startTimeout: 0 }))
    await Effect.runPromise(cluster.topic(topic))
    const request = cluster.links.request.bind(cluster.links)
    vi.spyOn(cluster.links, "request").mockImplementationOnce(async (...given) => ({
      ...((await request(...given)) as object),
      brokers: [],
    }))
    const finding = Effect.flatMap(cluster.topic(topic, 0), (found) => leaderOf(found, 0))
    expect(await Effect.runPromise(cluster.persist(finding))).toMatchObject({ host: "127.0.0.1" })
  })

  it("is named as the source of an address that the user did not give", async () => {
    const server = createServer().listen(0, "127.0.0.1")
    onTestFinished(() => void server.close())
    await once(server, "listening")
    server.on("connection", (socket) => socket.destroy())
    const broker = { host: "127.0.0.1", port: (server.address() as AddressInfo).port }
    const failureWith = async (brokers: Array<string>) => {
      const { value: cluster } = await opened(Cluster.acquire({ brokers, tls: {} }))
      return (await Effect.runPromise(Effect.flip(cluster.send(broker, GENERAL, async () => {})))).message
    }
    expect(await failureWith([kafka.address])).toContain(`${broker.port} (from the broker's advertised.listeners)`)
    expect(await failureWith([`127.0.0.1:${broker.port}`])).not.toContain("advertised")
  })

  it("is given the session timeout of whichever source has one", async () => {
    const common = { connection: kafka.connection, topic: await kafka.topic(), group: unique("group") }
    const sources = [KafkaSource.make(common), KafkaSource.make({ ...common, sessionTimeout: "1 millis" })]
    const { value: membership } = await opened(sources[0].group!(sources).join)
    await expect(Effect.runPromise(membership.confirm(0))).rejects.toThrow("does not allow this session timeout")
  })
})
