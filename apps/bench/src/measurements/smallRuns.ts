// How long `weir run` takes on a few rows, from start to end.
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import type { Options } from "../options.ts"
import { inBench } from "../paths.ts"
import { run } from "../processes.ts"
import { type Figure, figuresOf } from "../results.ts"
import { median } from "../statistics.ts"
import { weir, weirBaseline, weirCommand } from "../systems/weir.ts"
import { inputOf } from "../workloads.ts"
import { makeRunner } from "./engines.ts"

const COUNTER_ROWS = 100

/** The first command of the README, on a new store. */
const secondsOfSpending = async (scratch: string): Promise<number> => {
  const folder = mkdtempSync(join(scratch, "spending-"))
  const [store, input, output] = ["shop.db", "monday.csv", "over.jsonl"].map((name) => join(folder, name))
  writeFileSync(input, "user,amount\nu1,70\nu2,20\nu1,45\n")
  const flags = [`--store=${store}`, "--create-tables", `--input=payment=${input}`, `--output=alert=${output}`]
  const { seconds } = await run(weirCommand("run", inBench("src/pipelines/spending"), ...flags))
  const rows = readFileSync(output, "utf8")
  if (rows !== '{"user":"u1","total":115}\n') throw new Error(`start: the README's pipeline gave ${rows}`)
  return seconds
}

/** An older checkout may not have the README's pipeline, so the two take turns on `counter`. */
const againstBaseline = async (checkout: string, options: Options, samples: number): Promise<Array<Figure>> => {
  const baseline = weirBaseline(checkout)
  const input = inputOf(options.inputs, "counter", COUNTER_ROWS)
  const runOnce = makeRunner(options.scratch)
  const taken: Array<Array<number>> = []
  while (taken.length < samples)
    taken.push([(await runOnce(weir, input)).seconds, (await runOnce(baseline, input)).seconds])
  const [own, other] = [0, 1].map((index) => 1000 * median(taken.map((pair) => pair[index])))
  const [figure, commit] = [`\`weir run\` of \`counter\` on ${COUNTER_ROWS} rows`, await baseline.install()]
  return figuresOf("start", [
    [figure, own, "ms"],
    [`${figure}, at ${commit}`, other, "ms"],
    [`${figure}, against ${commit}`, own / other, "times", "small-run-against-baseline"],
  ])
}

export const measureSmallRuns = async (options: Options, samples: number): Promise<Array<Figure>> => {
  const seconds: Array<number> = []
  while (seconds.length < samples) seconds.push(await secondsOfSpending(options.scratch))
  return [
    ...figuresOf("start", [
      ["`weir run` of the README's pipeline on 3 rows", 1000 * median(seconds), "ms", "small-run"],
    ]),
    ...(options.baseline === undefined ? [] : await againstBaseline(options.baseline, options, samples)),
  ]
}
