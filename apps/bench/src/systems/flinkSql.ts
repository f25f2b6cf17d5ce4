// The Nexmark queries in Flink SQL, on RocksDB.
import { appendFileSync, copyFileSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs"
import { join } from "node:path"
import { readLines } from "../inputs/lines.ts"
import { inBench } from "../paths.ts"
import type { Command } from "../processes.ts"
import { NEXMARK_STREAMS, queryOf } from "../workloads.ts"
import { commandOf, installFlink, ROCKSDB } from "./flink.ts"
import { assignments, quoted } from "./java.ts"
import type { Job, System } from "./System.ts"

const PROJECT = "flink-sql"

const TWO_PHASES = { "table.optimizer.agg-phase-strategy": "TWO_PHASE" }

const MINI_BATCH = {
  "table.exec.mini-batch.enabled": "true",
  "table.exec.mini-batch.allow-latency": "1s",
  "table.exec.mini-batch.size": "50000",
}

/**
 * Runs queries as one job. The input folder has `STREAM.jsonl`, a file or a folder of files, for each of Nexmark's
 * streams, and `side.jsonl` for q13. Each query's rows go to a folder of its name in the output folder.
 */
export const nexmarkCommand = (
  queries: ReadonlyArray<string>,
  inputFolder: string,
  job: Omit<Job, "input">,
  options: Record<string, string> = {},
): Promise<Command> =>
  commandOf(PROJECT, [inBench("peers/flink-sql/queries"), queries.join(), inputFolder, job.outputFolder], job, {
    ...ROCKSDB,
    ...TWO_PHASES,
    ...options,
  })

/** Gives the lines that a job has committed to a folder. Flink leaves out the zeros at the end of a time, so they are put back. */
export async function* committedLines(folder: string): AsyncGenerator<string> {
  const parts = existsSync(folder) ? readdirSync(folder).filter((name) => name.startsWith("part-")) : []
  for (const part of parts) {
    for await (const lines of readLines(join(folder, part))) {
      yield lines
        .join("")
        .replace(/(T\d\d:\d\d:\d\d)(?:\.(\d\d?))?Z"/g, (_, time, digits = "") => `${time}.${digits.padEnd(3, "0")}Z"`)
    }
  }
}

/**
 * Flink gives a local file to one reader, which would leave all the parsing to one thread. So each stream's rows are
 * dealt in turn into a file for each reader, as into the partitions of a topic. Gives the folder, which is kept.
 */
const partitioned = async (input: string, count: number): Promise<string> => {
  if (count === 1) return input
  const folder = `${input}-in-${count}`
  if (existsSync(folder)) return folder
  const unfinished = `${folder}.unfinished`
  rmSync(unfinished, { recursive: true, force: true })
  for (const name of NEXMARK_STREAMS.map((stream) => `${stream}.jsonl`)) {
    mkdirSync(join(unfinished, name), { recursive: true })
    let dealt = 0
    for await (const lines of readLines(join(input, name))) {
      const parts = Array.from({ length: count }, () => "")
      for (const line of lines) parts[dealt++ % count] += line
      parts.forEach((text, part) => appendFileSync(join(unfinished, name, `${part}.jsonl`), text))
    }
  }
  copyFileSync(join(input, "side.jsonl"), join(unfinished, "side.jsonl"))
  renameSync(unfinished, folder)
  return folder
}

const withOptions = (name: string, options: Record<string, string>, settings: string): System => ({
  name,
  settings,
  parallelisms: [1, 2],
  install: () => installFlink(PROJECT),
  prepare: async ({ input, stateFolder, parallelism }) => {
    const job = { stateFolder, outputFolder: stateFolder, parallelism }
    return nexmarkCommand([queryOf(input.workload)], await partitioned(input.folder, parallelism), job, options)
  },
  finish: async ({ input, stateFolder, outputFolder }) => {
    for await (const text of committedLines(join(stateFolder, queryOf(input.workload)))) {
      appendFileSync(join(outputFolder, "rows.jsonl"), text)
    }
  },
})

export const flinkSql: System = withOptions(
  "flink-sql",
  {},
  "As `flink`, but in SQL, with the `filesystem` connector and the `json` format, an input file for each reader, " +
    `watermarks that are not aligned, primary keys on \`person\` and \`auction\`, and ${quoted(assignments(TWO_PHASES))}`,
)

export const flinkSqlMiniBatch: System = withOptions(
  "flink-sql-mini-batch",
  MINI_BATCH,
  `As \`flink-sql\`, with ${quoted(assignments(MINI_BATCH))}`,
)
