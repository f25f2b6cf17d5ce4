import { existsSync, readFileSync } from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"
import { describe, expect, it, onTestFailed, vi } from "vitest"
import { partitionOf } from "../../../../packages/kafka/src/internal/keys.ts"
import { kafka, noKafka, unique } from "../../../../packages/kafka/test/broker.ts"
import { contentOf, schemaOf } from "../../../../packages/kafka/test/driving.ts"
import { emptyDatabase, noPostgres } from "../../../../packages/store-postgres/test/support.ts"
import { repository } from "../../../../test-support/files.ts"
import { workspace } from "../weir.ts"
import { counter, events } from "./counter.ts"

const soon = { timeout: 120_000, interval: 200 }
const JOIN = `${repository}apps/examples/wait-click-join`

const url = (topic: string, query = ""): string => `kafka://${kafka.address}/${topic}${query && `?${query}`}`

const valuesIn = async (topic: string) =>
  (await contentOf(topic, { format: "raw" }, schemaOf({ data: "string" }))).flat() as Array<string>

const counted = (id: number | bigint, ...counts: Array<number>) => counts.map((n) => `{"id":${id},"count":${n}}`)

const counting = (input: string, output: string) => {
  const store = ["--store", emptyDatabase()]
  return {
    store,
    run: ["run", ".", ...store, "--create-tables", "--input", `event=${input}`, "--output", `count=${output}`],
  }
}

const hit = (id: string, time: number) => `{"hit_id":"${id}","hit_time":${time},"hit_payload":"p"}`
const show = (id: string, time: number) => `{"hit_id":"${id}","hit_time":${time},"action_time":${time}}`

const joining = (hits: string, actions: string, output: string, group: string) => [
  ...Object.entries({ hit: hits, action: actions }).flatMap(([stream, topic]) => [
    "--input",
    `${stream}=${url(topic, `group=${group}`)}`,
  ]),
  "--create-tables",
  "--output",
  `joined_action=${url(output)}`,
]

describe.skipIf(noKafka || noPostgres)("weir run on Kafka and PostgreSQL", { timeout: 300_000 }, () => {
  it("takes its connectors from the spec, with TLS and SASL", async () => {
    const [input, output] = [await kafka.topic(), await kafka.topic()]
    await kafka.send(input, events(1, 1))
    const { env } = kafka
    vi.stubEnv("TEST_KAFKA_PASSWORD", env.WEIR_KAFKA_PASSWORD)
    const { weir } = counter({
      client: `bootstrap_servers = "${env.WEIR_KAFKA_SASL_TLS}"; security_protocol = SASL_SSL;
        sasl_mechanism = "SCRAM-SHA-512"; sasl_username = weir; sasl_password_env = TEST_KAFKA_PASSWORD;
        ssl_ca_location = "${env.WEIR_KAFKA_CERTIFICATE}"; extra_config = {"linger.ms" = "5"}`,
      source: `topic = "${input}"; group_id = "${unique("group")}"; finite = %true`,
      sink: `topic = "${output}"; key_column = id`,
    })
    const { code, stderr } = await weir("run", ".", "--store", "memory:")
    expect(code, stderr).toBe(0)
    expect(stderr).toContain("does not honour this extra_config: linger.ms")
    expect(stderr).not.toContain("these settings")
    expect(await valuesIn(output)).toEqual(counted(1, 1, 2))
  })

  it("F9: shares out 64-bit keys as Java's producer does, keeps them exact, and shows no password", async () => {
    const [input, output] = [await kafka.topic(3), await kafka.topic()]
    const ids = [2n ** 53n, 2n ** 53n + 1n, 2n ** 64n - 1n]
    await kafka.javaProduce(
      input,
      ids.map((id) => `${id}\t${events(id)}`),
    )
    const { WEIR_KAFKA_PASSWORD: password, WEIR_KAFKA_SASL: address } = kafka.env
    const secured = `kafka://weir:${password}@${address}/${output}?sasl=plain`
    const { run, store } = counting(url(input, `finite&group=${unique("group")}`), secured)
    const { weir, ok } = counter()
    const { code, stderr } = await weir(...run, "--share")
    expect(code, stderr).toBe(0)
    expect(stderr).toContain(`Wrote 3 rows of count to kafka://${address}/${output}.`)
    expect(stderr).not.toContain(password)
    expect((await valuesIn(output)).toSorted()).toEqual(ids.flatMap((id) => counted(id, 1)).toSorted())
    const stored = await ok("table", "scan", "//test/counts", ...store)
    for (const id of ids) expect(stored).toContain(`"id":${id},"count":1`)
  })

  it.each([[[]], [["--share"]]])("F16: the lag reaches zero past an aborted transaction: %j", async (flags) => {
    const [input, output, group] = [await kafka.topic(), await kafka.topic(), unique("group")]
    await (await kafka.begin(input, events(1))).commit()
    await (await kafka.begin(input, events(1, 2))).abort()
    counter().start(...counting(url(input, `group=${group}`), url(output)).run, ...flags)
    await vi.waitFor(async () => expect(await kafka.progressOf(group)).toBe(5), soon)
    expect(await kafka.javaLag(group)).toEqual(["0"])
    expect(await valuesIn(output)).toEqual(counted(1, 1))
  })

  it("F14: an instance that stalls in an epoch loses its shard, commits nothing, and forgets its cache", async () => {
    const [input, output] = [await kafka.topic(), await kafka.topic()]
    const { run } = counting(url(input, `group=${unique("group")}&session_timeout=4s`), url(output))
    const { start, write, path } = counter()
    const countsUpTo = async (last: number) => {
      await kafka.send(input, events(7))
      await vi.waitUntil(async () => (await valuesIn(output)).length >= last, soon)
    }
    const stale = start(...run, "--share")
    onTestFailed(async () => console.error((await stale.ended).stderr))
    await countsUpTo(1)
    write("stall", "")
    await kafka.send(input, events(7))
    await vi.waitUntil(() => !existsSync(path("stall")), soon)
    const successor = start(...run, "--share")
    await countsUpTo(3)
    successor.child.kill("SIGTERM")
    await successor.ended
    stale.child.kill("SIGCONT")
    await countsUpTo(4)
    expect(await valuesIn(output)).toEqual(counted(7, 1, 2, 3, 4))
  })

  it("F15: one key in two partitions is counted together by one instance, and stops instances that share", async () => {
    const [input, whole, shared] = [await kafka.topic(2), await kafka.topic(), await kafka.topic()]
    await kafka.send(
      input,
      [0, 1].map((partition) => ({ partition, value: events(7)[0] })),
    )
    const source = url(input, `finite&group=${unique("group")}`)
    const { ok, weir } = counter()
    await ok(...counting(source, url(whole)).run)
    expect(await valuesIn(whole)).toEqual(counted(7, 1, 2))
    const { code, stderr } = await weir(...counting(source, url(shared)).run, "--share")
    expect(code).toBe(1)
    expect(stderr).toMatch(new RegExp(`topic ${input}, partition \\d, offset 0.*murmur2_random`, "s"))
    expect((await valuesIn(shared)).length).toBeLessThan(2)
  })

  it.each([[[]], [["--share"]]])(
    "F1: without idle_partitions, the status names the empty partition: %j",
    async (flags) => {
      const [hits, actions, output] = [await kafka.topic(2), await kafka.topic(2), await kafka.topic()]
      const ids = [0, 1].map((partition) => [..."abcdefgh"].find((id) => partitionOf(id, 2) === partition)!)
      await kafka.send(
        hits,
        ids.flatMap((id, partition) => [40, 100].map((time) => ({ partition, value: hit(id, time) }))),
      )
      await kafka.send(actions, [{ partition: 0, value: show(ids[0], 100) }])
      const store = ["--store", emptyDatabase()]
      const { start, ok } = workspace()
      const running = start("run", JOIN, ...joining(hits, actions, output, unique("group")), ...store, ...flags)
      const name = `topic ${actions}, partition 1`
      const partition = { name, state: "waiting", watermark: null, unread: { count: 0, unit: "rows" } }
      await vi.waitFor(async () => {
        expect(JSON.parse(await ok("status", JOIN, ...store, "--json"))).toMatchObject({
          state: "running",
          shardCount: flags.length > 0 ? 2 : null,
          // A shard has its own watermark, so the other one's first timer has fired.
          timers: [{ nextTrigger: 50, pending: { count: flags.length > 0 ? 3 : 4 }, heldBy: { partition } }],
        })
      }, soon)
      running.child.kill("SIGTERM")
      await running.ended
      const text = await ok("status", JOIN, ...store)
      expect(text).toContain(`it is held by ${name} (stream "action"), which has had no row since`)
      expect(text).toContain("is stopped.")
    },
  )

  it("F1, F2: a partition that is empty lets windows close, and one with hidden records does not", async () => {
    const [hits, actions, output] = [await kafka.topic(3), await kafka.topic(3), await kafka.topic()]
    const spec = readFileSync(`${JOIN}/pipeline.yson`, "utf8").replaceAll(
      'out_of_orderness_bound = "10s"',
      '$&; idle_partitions = {duration = "200ms"; max_ratio = 0.7}',
    )
    const hidden = await kafka.begin(actions, [{ partition: 1, value: show("early", 10) }])
    await kafka.send(hits, [hit("early", 10), hit("later", 1000)])
    await kafka.send(actions, [show("later", 1000)])
    const group = unique("group")
    const flags = joining(hits, actions, output, group)
    workspace({ "idle.yson": spec }).start("run", JOIN, "--spec", "idle.yson", ...flags, "--store", emptyDatabase())
    await vi.waitUntil(async () => (await kafka.progressOf(group)) > 0, soon)
    await sleep(1500)
    await hidden.commit()
    await kafka.send(actions, [{ partition: 1, value: show("later", 1000) }])
    const [row] = await vi.waitUntil(async () => [await valuesIn(output)].find(({ length }) => length > 0), soon)
    expect(JSON.parse(row)).toMatchObject({ hit_id: "early", show_time: 10 })
  })
})
