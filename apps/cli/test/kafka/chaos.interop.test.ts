// WEIR_CHAOS_EVENTS sets the size.
import { spawn } from "node:child_process"
import { once } from "node:events"
import { setTimeout as sleep } from "node:timers/promises"
import { describe, expect, it, onTestFinished, vi } from "vitest"
import { brokerOf } from "../../../../packages/kafka/test/broker.ts"
import { repository } from "../../../../test-support/files.ts"
import { noServer, ownServer } from "../../../../test-support/servers.ts"
import { writeTraffic } from "../../../examples/wait-click-join/traffic.ts"
import { lines, type Running, workspace } from "../weir.ts"

const EVENTS = Number(process.env.WEIR_CHAOS_EVENTS ?? 20_000)
const PARTITIONS = 12
const TIMEOUT = 600_000 + EVENTS
const patiently = { timeout: TIMEOUT / 3, interval: 200 }
const GROUP = "wait-click-join"

/** The join, worked out from the files with no engine. */
const expectedRows = (hits: Array<string>, actions: Array<string>): Array<string> => {
  const times = new Map<string, { show?: number; click?: number }>()
  for (const { hit_id, hit_time, action_time, is_click } of actions.map((line) => JSON.parse(line))) {
    if (action_time >= hit_time + 10) continue
    times.set(hit_id, { ...times.get(hit_id), [is_click ? "click" : "show"]: action_time })
  }
  return hits.flatMap((line) => {
    const { hit_id, hit_time, hit_payload } = JSON.parse(line)
    const { show, click = 0 } = times.get(hit_id) ?? {}
    const row = { hit_id, hit_time, is_click: click > 0, show_time: show, click_time: click, hit_payload }
    return show === undefined ? [] : [JSON.stringify(row)]
  })
}

/** Kafka's console producer, which stays up and waits out the broker's restart. */
const producerOf = (address: string, topic: string, rows: Array<string>) => {
  const settings = ["retries=100000", "linger.ms=20"].concat(
    ["delivery.timeout.ms", "max.block.ms"].map((name) => `${name}=${TIMEOUT}`),
    "request.timeout.ms=30000",
  )
  const args = ["--bootstrap-server", address, "--topic", topic, "--reader-property", "parse.key=true"]
  const child = spawn(
    `${repository}.ci/services/kafka`,
    ["tool", "console-producer", ...args, ...settings.flatMap((setting) => ["--command-property", setting])],
    { stdio: ["pipe", "ignore", "ignore"] },
  )
  onTestFinished(() => void child.kill("SIGKILL"))
  let sent = 0
  return {
    sendUpTo: (share: number): void => {
      const more = rows.slice(sent, Math.round(share * rows.length))
      sent += more.length
      child.stdin.write(more.map((row) => `${JSON.parse(row).hit_id}\t${row}\n`).join(""))
    },
    end: () => once(child.stdin.end() && child, "exit"),
  }
}

describe.skipIf(noServer("kafka", "postgres"))("three instances on 12 partitions", () => {
  it(
    "join exactly through kills, a pause, a newcomer, and restarts of both servers",
    { timeout: TIMEOUT },
    async () => {
      const [broker, postgres] = await Promise.all([ownServer("kafka"), ownServer("postgres")])
      const kafka = brokerOf(broker)
      for (const name of ["hits", "actions", "joined"]) await kafka.topic(PARTITIONS, name)
      const { path, read, start, ok } = workspace()
      const files = { hitsFile: path("hits"), actionsFile: path("actions") }
      const traffic = writeTraffic({ events: EVENTS, hitsPerSecond: Math.ceil(EVENTS / 1000), ...files })
      const [hits, actions] = [lines(read("hits")), lines(read("actions"))]
      const producers = [producerOf(kafka.address, "hits", hits), producerOf(kafka.address, "actions", actions)]

      const store = ["--store", postgres.env.WEIR_POSTGRES_URL]
      const everyone: Array<Running> = []
      const launch = (query = ""): Running => {
        const input = (topic: string) => `kafka://${kafka.address}/${topic}?session_timeout=3s${query}`
        const streams = ["--input", `hit=${input("hits")}`, "--input", `action=${input("actions")}`]
        const output = ["--output", `joined_action=kafka://${kafka.address}/joined?key=hit_id`]
        const dir = `${repository}apps/examples/wait-click-join`
        everyone.push(start("run", dir, ...store, "--create-tables", "--share", ...streams, ...output))
        return everyone.at(-1)!
      }
      const waitFor = async (condition: () => Promise<boolean>): Promise<void> => {
        const hasFailed = () => everyone.find(({ child }) => child.exitCode === 1)
        await vi.waitUntil(async () => hasFailed() !== undefined || condition(), patiently)
        if (hasFailed()) expect.fail((await hasFailed()!.ended).stderr)
      }
      const members = (count: number) =>
        waitFor(async () => {
          const group = (await kafka.admin((admin) => admin.describeGroups({ groups: [GROUP] }))).get(GROUP)!
          return /stable/i.test(group.state) && group.members.size === count
        })
      const stateRows = async () => lines(await ok("table", "scan", "//weir/examples/join-state", ...store)).length

      const instances = [launch(), launch(), launch()]
      await members(3)
      const replace = async (index: number): Promise<void> => {
        instances[index].child.kill("SIGKILL")
        instances[index] = launch()
      }
      const disturbances = [
        () => replace(0),
        async () => {
          instances[1].child.kill("SIGSTOP")
          await members(2)
          await sleep(1000)
          instances[1].child.kill("SIGCONT")
        },
        () => postgres.restart(),
        async () => void instances.push(launch()),
        () => broker.restart(),
        () => replace(2),
      ]
      // Each strikes while its share of the events is flowing.
      for (const [index, disturb] of disturbances.entries()) {
        const flowing = (async () => {
          for (let tick = 1; tick <= 50; tick++) {
            for (const { sendUpTo } of producers) sendUpTo((index + tick / 50) / disturbances.length)
            await sleep(100)
          }
        })()
        await waitFor(async () => (await kafka.progressOf(GROUP)) > (EVENTS * index) / disturbances.length)
        await Promise.all([disturb(), flowing])
      }
      for (const { end } of producers) expect(await end()).toEqual([0, null])
      await waitFor(async () => (await kafka.progressOf(GROUP)) === EVENTS)
      expect(await stateRows()).toBeGreaterThan(0)

      // Only the end of the input closes the last windows.
      for (const { child } of instances) child.kill("SIGTERM")
      for (const { code, stderr } of await Promise.all(instances.map(({ ended }) => ended)))
        expect(code, stderr).toBe(143)
      const closing = [launch("&finite"), launch("&finite")]
      for (const { code, stderr } of await Promise.all(closing.map(({ ended }) => ended))) expect(code, stderr).toBe(0)

      // A reader that has seen every partition's last record has seen all.
      const ends = Array.from({ length: PARTITIONS }, (_, partition) => ({ partition, value: "end" }))
      await kafka.send("joined", ends)
      const expected = [...expectedRows(hits, actions), ...ends.map(({ value }) => value)].sort()
      expect(expected).toHaveLength(traffic.joined + PARTITIONS)
      const [actual, left] = await Promise.all([kafka.javaConsume("joined", expected.length), stateRows()])
      const wrong = actual.sort().findIndex((row, index) => row !== expected[index])
      expect({ rows: actual.length, wrong: actual[wrong] }).toEqual({ rows: expected.length, wrong: expected[wrong] })
      expect(left).toBe(0)
    },
  )
})
