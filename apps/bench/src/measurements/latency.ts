import { mkdtempSync } from "node:fs"
import { join } from "node:path"
import type { Options } from "../options.ts"
import { inBench } from "../paths.ts"
import { engineProgram, run } from "../processes.ts"
import { type Figure, figuresOf } from "../results.ts"
import { median } from "../statistics.ts"
import type { LiveRun } from "./liveRun.ts"

const DEFAULT_EVENTS = 1_000_000

export const measureLatency = async (options: Options): Promise<Array<Figure>> => {
  if (options.runs === 0) return []
  const events = String(options.events ?? DEFAULT_EVENTS)
  const taken: Array<LiveRun> = []
  for (let round = 0; round < options.runs; round++) {
    const folder = mkdtempSync(join(options.scratch, "latency-"))
    const { stdout } = await run(engineProgram(inBench("dist/measurements/liveRun.js"), folder, events))
    taken.push(JSON.parse(stdout.trim().split("\n").at(-1)!) as LiveRun)
    console.error(`  latency, ${events} events: p99 ${taken[round].p99.toFixed(0)} ms`)
  }
  const middle = (name: keyof LiveRun): number => median(taken.map((each) => each[name]))
  return figuresOf("latency", [
    [
      "The top rate of a counter with a short commit interval, and a row out for each in",
      middle("topRate"),
      "events/s",
    ],
    ["Input to committed output at half that rate, median", middle("p50"), "ms"],
    ["Input to committed output at half that rate, p99", middle("p99"), "ms"],
    ["Input to committed output at half that rate, longest", middle("longest"), "ms"],
  ])
}
