import { join } from "node:path"
import { inBench, inRepository } from "../paths.ts"
import { type Command, run } from "../processes.ts"
import type { Workload } from "../workloads.ts"
import type { Job, System } from "./System.ts"

const STREAMS: Record<Workload, { readonly inputs: ReadonlyArray<string>; readonly output: string }> = {
  "click-join": { inputs: ["hit", "action"], output: "joined_action" },
  counter: { inputs: ["visit"], output: "milestone" },
  sessions: { inputs: ["bid"], output: "session" },
  enrich: { inputs: ["bid"], output: "enriched" },
}

export const weirCommand = (...args: ReadonlyArray<string>): Command => [
  process.execPath,
  inRepository("apps/cli/bin/weir.js"),
  ...args,
]

export const pipelineFolder = (workload: Workload): string => inBench(`src/pipelines/${workload}`)

export const runOnFiles = ({ input: { workload, folder }, outputFolder }: Job, store: string): Command => {
  const { inputs, output } = STREAMS[workload]
  return weirCommand(
    "run",
    pipelineFolder(workload),
    store,
    "--create-tables",
    ...inputs.map((stream) => `--input=${stream}=${join(folder, `${stream}.jsonl`)}`),
    `--output=${output}=${join(outputFolder, "rows.jsonl")}`,
  )
}

const prepare = async (job: Job): Promise<Command> => {
  const { workload, folder } = job.input
  const store = `--store=${join(job.stateFolder, "state.db")}`
  if (workload === "enrich") {
    await run(weirCommand("table", "create", pipelineFolder(workload), store))
    await run(weirCommand("table", "import", "//bench/side", join(folder, "side.jsonl"), store))
  }
  return runOnFiles(job, store)
}

export const weir: System = {
  name: "weir",
  settings:
    "`weir run` on SQLite, with a durable commit each second, or back to back while one takes longer, and the configs in " +
    "`apps/bench/src/pipelines`. The side table of `enrich` is imported before the run, and cached",
  install: async () => `Node ${process.versions.node}`,
  prepare,
}
