// Turns the benchmark's JSON files into the tables and the chart of docs/performance.md.
import { readFileSync, writeFileSync } from "node:fs"
import { parseFlags, refuse } from "./flags.ts"
import { chartOf } from "./report/chart.ts"
import { markdownOf, targetsTableOf } from "./report/tables.ts"
import { isRate, type Result } from "./results.ts"
import { NOT_AVAILABLE } from "./systems/companions.ts"

const USAGE = `node apps/bench/dist/report.js [--targets] [--chart FILE.svg] FILE.json...

Prints all the tables as Markdown, or with --targets only the table of targets. A later file's results for a workload
and system replace an earlier one's.`

const { values, positionals } = parseFlags(USAGE, {
  options: { targets: { type: "boolean" }, chart: { type: "string" } },
  allowPositionals: true,
})
if (positionals.length === 0) refuse(`Name at least one file.\n\n${USAGE}`)

const read = (file: string): Array<Result> => {
  try {
    const results: unknown = JSON.parse(readFileSync(file, "utf8"))
    if (Array.isArray(results) && results.every((result) => result?.workload && result.hardware)) return results
    return refuse(`${file} was not written by the benchmark's --json.`)
  } catch (error) {
    return refuse(`Cannot read ${file}: ${(error as Error).message}`)
  }
}

const byWorkload = new Map<string, Map<string, Array<Result>>>()
for (const results of positionals.map(read)) {
  for (const { workload, system } of results) {
    const own = results.filter((result) => result.workload === workload && result.system === system)
    byWorkload.set(workload, (byWorkload.get(workload) ?? new Map()).set(system, own))
  }
}
const merged = [...byWorkload.values()].flatMap((bySystem) => [...bySystem.values()].flat())

console.log(
  values.targets ? targetsTableOf(merged) : markdownOf(merged, byWorkload.has("companion") ? NOT_AVAILABLE : {}),
)
if (values.chart !== undefined) writeFileSync(values.chart, chartOf(merged.filter(isRate)))
