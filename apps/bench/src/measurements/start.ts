// How soon `weir --help` ends, and how soon a restarted counter gives its first row, against an empty Node process.
import {
  appendFileSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs"
import { join } from "node:path"
import { userOf } from "../inputs/visits.ts"
import type { Options } from "../options.ts"
import { type Command, run, secondsUntil, start } from "../processes.ts"
import { type Figure, figuresOf } from "../results.ts"
import { median } from "../statistics.ts"
import { weir, weirCommand } from "../systems/weir.ts"
import { visitInput } from "../workloads.ts"
import { measureSmallRuns } from "./smallRuns.ts"

const DEFAULT_ROWS = 5_000_000
/** These runs are short, so they are repeated more. */
const SAMPLES_PER_RUN = 5

interface Stopped {
  readonly resume: Command
  readonly visits: string
  readonly output: string
}

/** A counter that has read one visit by each user. It is kept with the inputs, since it takes long to make. */
const stoppedCounter = async (cache: string, rows: number): Promise<Stopped> => {
  const folder = join(cache, `stopped-counter-${rows}`)
  const [visits, output, finished] = ["visit.jsonl", "rows.jsonl", "finished"].map((name) => join(folder, name))
  const input = { workload: "counter", events: rows, folder } as const
  const command = await weir.prepare({ input, stateFolder: folder, outputFolder: folder, parallelism: 1 })
  const resume: Command = [...command, "--leave-open"]
  if (!existsSync(finished)) {
    rmSync(folder, { recursive: true, force: true })
    mkdirSync(folder, { recursive: true })
    copyFileSync(join(visitInput(cache, rows, rows).folder, "visit.jsonl"), visits)
  }
  // On a kept store too, so that a migration or an interrupted run is out of the way.
  await run(resume)
  writeFileSync(finished, "")
  return { resume, visits, output }
}

/** Adds a second visit by the next user. The row that it gives shows that the stored count was read. */
const secondsToFirstRow = async ({ resume, visits, output }: Stopped): Promise<number> => {
  const before = readFileSync(output, "latin1")
  const user = userOf(before.split("\n").length)
  appendFileSync(visits, `${JSON.stringify({ user })}\n`)
  const started = start(resume)
  const seconds = await secondsUntil(started, () => statSync(output).size > before.length)
  await started.ended
  const added = readFileSync(output, "latin1").slice(before.length)
  if (added !== `${JSON.stringify({ user, count: 2 })}\n`) throw new Error(`start: a restart gave ${added}`)
  return seconds
}

export const measureStart = async (options: Options): Promise<Array<Figure>> => {
  const rows = options.events ?? DEFAULT_ROWS
  const stopped = await stoppedCounter(options.inputs, rows)
  if (options.runs === 0) return []
  const samples: Array<Array<number>> = []
  for (let sample = 0; sample < options.runs * SAMPLES_PER_RUN; sample++) {
    samples.push([
      (await run([process.execPath, "--eval", "0"])).seconds,
      (await run(weirCommand("--help"))).seconds,
      await secondsToFirstRow(stopped),
    ])
  }
  const [empty, help, restart] = [0, 1, 2].map((index) => 1000 * median(samples.map((sample) => sample[index])))
  const firstResult = `The first result after a restart on ${rows.toLocaleString("en-US")} rows`
  const figures = figuresOf("start", [
    ["An empty Node process", empty, "ms"],
    ["`weir --help`", help, "ms"],
    ["`weir --help`, against an empty process", help / empty, "times"],
    [firstResult, restart, "ms"],
    [`${firstResult}, against an empty process`, restart / empty, "times"],
  ])
  return [...figures, ...(await measureSmallRuns(options, samples.length))]
}
