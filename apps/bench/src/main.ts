import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { parseArgs } from "node:util"
import { compare } from "./compare.ts"
import { nodeLoop } from "./systems/nodeLoop.ts"
import { weir } from "./systems/weir.ts"
import { ENGINE_WORKLOADS } from "./workloads.ts"

const { values: flags } = parseArgs({
  options: {
    workload: { type: "string", multiple: true },
    system: { type: "string", multiple: true },
    events: { type: "string", default: "10000000" },
    runs: { type: "string", default: "3" },
    keep: { type: "string" },
  },
})
const scratch = mkdtempSync(join(tmpdir(), "weir-bench-"))
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }))
const [events, runs] = [Number(flags.events), Number(flags.runs)]
const options = { events, runs, parallelism: undefined, inputs: flags.keep ?? scratch, scratch }
const systems = [weir, nodeLoop].filter(({ name }) => flags.system?.includes(name) ?? true)
for (const workload of ENGINE_WORKLOADS.filter((name) => flags.workload?.includes(name) ?? true)) {
  console.table(await compare(workload, systems, options))
}
