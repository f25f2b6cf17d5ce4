// Runs each system on each workload in turn, checks that their outputs are equal, and prints medians and ratios.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { cpus, tmpdir } from "node:os"
import { dirname, join } from "node:path"
import { fileURLToPath } from "node:url"
import { parseArgs } from "node:util"
import { writeTraffic } from "@weir/examples/wait-click-join/traffic"
import { digestOfLines, type Measurement, measureNode, median } from "./measure.ts"

const { values: flags } = parseArgs({
  options: {
    events: { type: "string", default: "2000000" },
    runs: { type: "string", default: "3" },
    json: { type: "string" },
  },
})
const [events, runs] = [Number(flags.events), Number(flags.runs)]
if (![events, runs].every((value) => Number.isInteger(value) && value > 0)) {
  throw new Error("--events and --runs take a whole number above 0")
}

const pathOf = (specifier: string): string => fileURLToPath(import.meta.resolve(specifier))

const folder = mkdtempSync(join(tmpdir(), "weir-bench-"))
const [hitsFile, actionsFile, runFolder] = ["hits.jsonl", "actions.jsonl", "run"].map((name) => join(folder, name))
const outputFile = join(runFolder, "joined.jsonl")

// A window stays open for 20 s of event time: 10 s of waiting, and 10 s for events that are out of order.
const WORKLOADS = [
  { workload: "click-join, 10,000 open keys", hitsPerSecond: 500 },
  { workload: "click-join, 100,000 open keys", hitsPerSecond: 5000 },
]

const SYSTEMS = {
  "node-loop": [pathOf("./peers/nodeLoop.js"), hitsFile, actionsFile, outputFile],
  weir: [
    pathOf("@weir/cli/bin/weir.js"),
    "run",
    dirname(pathOf("@weir/examples/wait-click-join/pipeline.yson")),
    `--store=${join(runFolder, "state.db")}`,
    "--create-tables",
    `--input=hit=${hitsFile}`,
    `--input=action=${actionsFile}`,
    `--output=joined_action=${outputFile}`,
  ],
}

interface Result {
  readonly workload: string
  readonly system: string
  readonly eventsPerSecond: number
  readonly peakMegabytes: number
}

const runWorkload = async ({ workload, hitsPerSecond }: (typeof WORKLOADS)[number]): Promise<Array<Result>> => {
  const { joined } = writeTraffic({ events, hitsPerSecond, hitsFile, actionsFile })
  const measurements = new Map(Object.keys(SYSTEMS).map((system) => [system, [] as Array<Measurement>]))
  let expected: string | undefined
  for (let run = 0; run < runs; run++) {
    for (const [system, args] of Object.entries(SYSTEMS)) {
      rmSync(runFolder, { recursive: true, force: true })
      mkdirSync(runFolder)
      measurements.get(system)!.push(measureNode(args))
      const digest = await digestOfLines(outputFile)
      if (digest !== (expected ??= digest) || !digest.startsWith(`${joined} `)) {
        throw new Error(`${system} gave ${digest}; expected ${joined} lines, as in ${expected}`)
      }
    }
  }
  return [...measurements].map(([system, taken]) => ({
    workload,
    system,
    eventsPerSecond: Math.round(events / median(taken.map(({ seconds }) => seconds))),
    peakMegabytes: Math.round(Math.max(...taken.map(({ peakMegabytes }) => peakMegabytes))),
  }))
}

const results: Array<Result> = []
try {
  console.log(
    `${events.toLocaleString("en-US")} events, ${runs} runs, Node ${process.version}, ${cpus().length} × ${cpus()[0].model}`,
  )
  for (const workload of WORKLOADS) {
    const own = await runWorkload(workload)
    results.push(...own)
    console.log(`\n${workload.workload}`)
    for (const { system, eventsPerSecond, peakMegabytes } of own) {
      const rate = `${eventsPerSecond.toLocaleString("en-US").padStart(10)} events/s`
      const ratio = (eventsPerSecond / own[0].eventsPerSecond).toFixed(2)
      console.log(
        `  ${system.padEnd(10)}${rate}  ${ratio} of node-loop  ${String(peakMegabytes).padStart(4)} MB at peak`,
      )
    }
  }
} finally {
  rmSync(folder, { recursive: true, force: true })
}
if (flags.json !== undefined) writeFileSync(flags.json, `${JSON.stringify(results, null, 2)}\n`)
