import { mkdtempSync } from "node:fs"
import { join } from "node:path"
import type { Options } from "../options.ts"
import { inBench } from "../paths.ts"
import { run } from "../processes.ts"
import { type Figure, figuresOf } from "../results.ts"
import { median, percentile } from "../statistics.ts"
import type { Place } from "./idleRun.ts"
import type { LiveRun } from "./liveRun.ts"

const DEFAULT_EVENTS = 1_000_000
/** Each single row takes a pause, so a run sends one for so many events. */
const EVENTS_PER_SINGLE_ROW = 25_000

/** Runs a program with no V8 flags, and gives the JSON of its last line. */
const resultOf = async <A>(program: string, ...args: ReadonlyArray<string>): Promise<A> => {
  const { stdout } = await run([process.execPath, inBench(`dist/measurements/${program}.js`), ...args])
  return JSON.parse(stdout.trim().split("\n").at(-1)!)
}

export const measureLatency = async (options: Options): Promise<Array<Figure>> => {
  if (options.runs === 0) return []
  const events = options.events ?? DEFAULT_EVENTS
  const singleRows = Math.ceil(Math.min(events, DEFAULT_EVENTS) / EVENTS_PER_SINGLE_ROW)
  const newFolder = (): string => mkdtempSync(join(options.scratch, "latency-"))
  const taken: Array<LiveRun> = []
  const idle: Record<Place, Array<number>> = { same: [], other: [] }
  for (let round = 0; round < options.runs; round++) {
    taken.push(await resultOf("liveRun", newFolder(), `${events}`))
    console.error(`  latency, ${events} events: p99 ${taken[round].p99.toFixed(0)} ms`)
    for (const [place, delays] of Object.entries(idle)) {
      delays.push(...(await resultOf<Array<number>>("idleRun", place, newFolder(), `${singleRows}`)))
    }
  }
  const idleP99 = (place: Place): number => percentile(Float64Array.from(idle[place]), 0.99)
  const single = "A row sent to an idle pipeline, to committed output"
  const middle = (name: keyof LiveRun): number => median(taken.map((each) => each[name]))
  return figuresOf("latency", [
    [
      "The top rate of a counter with a short commit interval, and a row out for each in",
      middle("topRate"),
      "events/s",
    ],
    ["Input to committed output at half that rate, median", middle("p50"), "ms"],
    ["Input to committed output at half that rate, p99", middle("p99"), "ms", "busy-p99"],
    ["Input to committed output at half that rate, longest", middle("longest"), "ms"],
    [`${single}, median`, median(idle.same), "ms"],
    [`${single}, p99`, idleP99("same"), "ms", "idle-p99"],
    [`${single}, from another process, median`, median(idle.other), "ms"],
    [`${single}, from another process, p99`, idleP99("other"), "ms", "idle-p99"],
  ])
}
