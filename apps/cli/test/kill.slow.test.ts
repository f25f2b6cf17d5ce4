// WEIR_KILLS sets how many kills must hit a working process, WEIR_KILL_EVENTS the size of the run, and WEIR_SEED the
// moments of the kills.
import { readFileSync, statSync } from "node:fs"
import { join } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { describe, expect, it } from "@effect/vitest"
import { writeTraffic } from "@weir/examples/wait-click-join/traffic"
import fc from "fast-check"
import { repository } from "../../../test-support/files.ts"
import { lines, sortedRows, workspace } from "./weir.ts"

const KILLS = Number(process.env.WEIR_KILLS ?? 9)
const EVENTS = Number(process.env.WEIR_KILL_EVENTS ?? Math.max(100_000, 4000 * KILLS))
/** On a busy machine a short run may get to its end between two kills, so only a count that is asked for is binding. */
const LEAST_KILLS = process.env.WEIR_KILLS === undefined ? 3 : KILLS
/** The kills are spread over this much of the output, which leaves the last ones room to be late. */
const SPREAD = 0.9
const WINDOW_SECONDS = 10
const NO_TIME_LIMIT = 0

const example = join(repository, "apps/examples/wait-click-join")

/** With commits this frequent, a kill is as likely to land in a commit or a write as in a handler. */
const config = readFileSync(join(example, "pipeline.yson"), "utf8").replace(
  /\}\s*$/,
  'dynamic_spec = {computations = {join = {batch_duration = "10ms"; max_rows_per_batch = 200}}}}',
)

/** Quick calls would stay on the main thread. The first call in another one leaves a file behind. */
const slowCode = `
import { writeFileSync } from "node:fs"
import { isMainThread } from "node:worker_threads"
let hasWorked = false
const work = () => {
  if (!isMainThread && !hasWorked) writeFileSync("worked", "")
  hasWorked = true
  for (const end = performance.now() + 0.02; performance.now() < end; );
}
${readFileSync(join(example, "pipeline.ts"), "utf8").replaceAll(/function\* \(.*\{$/gm, "$& work()")}`

const FLAGS = [
  ["--spec", "quick.yson", "--store", "s.db", "--create-tables"],
  ["--input", "hit=hits.jsonl", "--input", "action=actions.jsonl", "--output", "joined_action=out.jsonl"],
].flat()

/** The same join with no streams, state or timers. */
const batchJoin = (hits: string, actions: string): Array<string> => {
  const [shows, clicks] = [new Map<string, number>(), new Map<string, number>()]
  for (const line of lines(actions)) {
    const { hit_id, hit_time, action_time, is_click } = JSON.parse(line)
    if (action_time < hit_time + WINDOW_SECONDS) (is_click ? clicks : shows).set(hit_id, action_time)
  }
  return lines(hits).flatMap((line) => {
    const { hit_id, hit_time, hit_payload } = JSON.parse(line)
    if (!shows.has(hit_id)) return []
    const times = { show_time: shows.get(hit_id), click_time: clicks.get(hit_id) ?? 0 }
    return [JSON.stringify({ hit_id, hit_time, is_click: clicks.has(hit_id), ...times, hit_payload })]
  })
}

const rounds = fc.sample(
  fc.noBias(fc.record({ startDelay: fc.nat(80), progress: fc.nat(99), workDelay: fc.nat(25) })),
  KILLS,
)

describe.each([
  { how: "on one thread", dir: example, counts: [1] },
  { how: "with threads", dir: "slow", counts: [2, 3, 2, 1] },
])("a run $how that is killed again and again", ({ dir, counts }) => {
  let runs = 0
  const command = (): Array<string> => ["run", dir, ...FLAGS, "--threads", `${counts[runs++ % counts.length]}`]

  it("ends with each row once, and running it again changes nothing", { timeout: NO_TIME_LIMIT }, async () => {
    const { ok, path, read, start } = workspace({ "quick.yson": config, "slow/pipeline.ts": slowCode })
    writeTraffic({
      events: EVENTS,
      hitsPerSecond: 100,
      hitsFile: path("hits.jsonl"),
      actionsFile: path("actions.jsonl"),
    })
    const expected = batchJoin(read("hits.jsonl"), read("actions.jsonl")).sort()
    const finalSize = expected.reduce((size, row) => size + row.length + 1, 0)
    const stat = (name: string) => statSync(path(name), { throwIfNoEntry: false })
    const written = (): number => stat("out.jsonl")?.size ?? 0

    // Each kill waits for a sign of progress, so that it lands in the same phase on a machine of any speed.
    const kills = { atWork: 0, afterNewOutput: 0 }
    const runAndKill = async (isTime: () => boolean, delay: number): Promise<void> => {
      const before = written()
      const { child, ended, until } = start(...command())
      await until(isTime)
      await sleep(delay)
      child.kill("SIGKILL")
      const { code, signal, stderr } = await ended
      if (signal !== "SIGKILL") expect(code, stderr).toBe(0)
      if (signal !== "SIGKILL" || written() >= finalSize) return
      kills.atWork++
      if (written() > before) kills.afterNewOutput++
    }

    for (const [round, { startDelay, progress, workDelay }] of rounds.entries()) {
      if (round % 3 === 0) {
        // While the store is being created, or the last kill is being recovered from.
        const touched = stat("s.db-wal")?.mtimeMs
        await runAndKill(() => stat("s.db-wal")?.mtimeMs !== touched, startDelay)
      } else {
        const goal = Math.max(written(), (SPREAD * finalSize * (round + progress / 100)) / KILLS)
        await runAndKill(() => written() > goal, workDelay)
      }
    }
    // Between the last write and the commit that records it.
    await runAndKill(() => written() >= finalSize, 0)
    await ok(...command())

    if (process.env.WEIR_KILLS !== undefined) console.log({ events: EVENTS, rows: expected.length, kills })
    expect(kills.atWork).toBeGreaterThanOrEqual(LEAST_KILLS)
    expect(kills.afterNewOutput).toBeGreaterThanOrEqual(Math.floor((2 * LEAST_KILLS) / 3))
    expect(stat("worked") !== undefined).toBe(counts.length > 1)
    const output = read("out.jsonl")
    const actual = sortedRows(output)
    // A diff of the whole lists would be too long to read.
    const wrong = expected.findIndex((row, index) => row !== actual[index])
    expect([actual.length, actual[wrong]]).toEqual([expected.length, expected[wrong]])

    // A row that no run would leave behind shows whether the next one touches the table.
    const table = ["//weir/examples/join-state", "--store", "s.db"]
    await ok("table", "put", ...table, '{"hit_id":"hit-0","hit_time":1714215000,"hit_payload":"kept"}')
    const modified = stat("out.jsonl")!.mtimeMs
    await ok(...command())
    expect([read("out.jsonl") === output, stat("out.jsonl")!.mtimeMs]).toEqual([true, modified])
    const left = lines(await ok("table", "scan", ...table)).map((line) => JSON.parse(line))
    expect(left).toMatchObject([{ hit_id: "hit-0", hit_payload: "kept", show_time: null, click_time: null }])
  })
})
