import { existsSync } from "node:fs"
import { join } from "node:path"
import { inRepository } from "../paths.ts"
import { type Command, run } from "../processes.ts"
import { isNexmark, queryOf, type Workload } from "../workloads.ts"
import type { Job, System } from "./System.ts"

interface Ends {
  readonly inputs: ReadonlyArray<string>
  readonly output: string
  /** The table that gets the rows of `side.jsonl` before the run. */
  readonly sideTable?: string
}

const ENDS: Record<Workload, Ends> = {
  "click-join": { inputs: ["hit", "action"], output: "joined_action" },
  counter: { inputs: ["visit"], output: "milestone" },
  sessions: { inputs: ["bid"], output: "session" },
  enrich: { inputs: ["bid"], output: "enriched", sideTable: "//bench/side" },
  threads: { inputs: ["task"], output: "scored" },
  "nexmark-q0": { inputs: ["bid"], output: "result" },
  "nexmark-q3": { inputs: ["person", "auction"], output: "result" },
  "nexmark-q5": { inputs: ["bid"], output: "result" },
  "nexmark-q7": { inputs: ["bid"], output: "result" },
  "nexmark-q8": { inputs: ["person", "auction"], output: "result" },
  "nexmark-q11": { inputs: ["bid"], output: "result" },
  "nexmark-q13": { inputs: ["bid"], output: "result", sideTable: "//nexmark-q13/side_input" },
  "nexmark-q20": { inputs: ["auction", "bid"], output: "result" },
}

const THIS_CHECKOUT = inRepository("")

const scriptIn = (checkout: string): string => join(checkout, "apps/cli/bin/weir.js")

export const weirCommand = (...args: ReadonlyArray<string>): Command => [
  process.execPath,
  scriptIn(THIS_CHECKOUT),
  ...args,
]

export const pipelineFolder = (workload: Workload, checkout = THIS_CHECKOUT): string =>
  isNexmark(workload)
    ? join(checkout, "apps/examples/nexmark", queryOf(workload))
    : join(checkout, "apps/bench/src/pipelines", workload)

export const runOnFiles = (
  { input: { workload, folder }, outputFolder }: Job,
  store: string,
  checkout = THIS_CHECKOUT,
): Command => {
  const { inputs, output } = ENDS[workload]
  return [
    process.execPath,
    scriptIn(checkout),
    "run",
    pipelineFolder(workload, checkout),
    store,
    "--create-tables",
    ...inputs.map((stream) => `--input=${stream}=${join(folder, `${stream}.jsonl`)}`),
    `--output=${output}=${join(outputFolder, "rows.jsonl")}`,
  ]
}

const prepare = async (job: Job, checkout: string): Promise<Command> => {
  const { workload, folder } = job.input
  const store = `--store=${join(job.stateFolder, "state.db")}`
  const { sideTable } = ENDS[workload]
  if (sideTable !== undefined) {
    const table = [process.execPath, scriptIn(checkout), "table"] as const
    await run([...table, "create", pipelineFolder(workload, checkout), store])
    await run([...table, "import", sideTable, join(folder, "side.jsonl"), store])
  }
  return runOnFiles(job, store, checkout)
}

export const weir: System = {
  name: "weir",
  settings:
    "`weir run` on SQLite, with a durable commit each second, or back to back while one takes longer, and the pipelines in " +
    "`apps/bench/src/pipelines` and `apps/examples/nexmark`. A side table is imported before the run, and cached",
  install: async () => `Node ${process.versions.node}`,
  prepare: (job) => prepare(job, THIS_CHECKOUT),
}

export const isBuiltCheckout = (folder: string): boolean =>
  ["apps/cli/dist/main.js", "apps/bench/src/pipelines"].every((path) => existsSync(join(folder, path)))

export const BASELINE = "baseline"

/** Weir as another checkout has it. It runs that checkout's pipelines, since those import its packages. */
export const weirBaseline = (checkout: string): System => ({
  name: BASELINE,
  settings: "As `weir`, with the command and the pipelines of the checkout that `--baseline` names",
  install: async () => {
    const commit = await run(["git", "-C", checkout, "rev-parse", "--short", "HEAD"]).catch(() => undefined)
    return commit === undefined ? "an unknown commit" : `commit ${commit.stdout.trim()}`
  },
  prepare: (job) => prepare(job, checkout),
})
