// Runs the systems in turn on one workload, and checks that their outputs are equal.
import { mkdirSync, rmSync } from "node:fs"
import { join } from "node:path"
import { digestOfFolder, exactDigestOfFolder } from "../digest.ts"
import type { Options } from "../options.ts"
import { type Measurement, run } from "../processes.ts"
import { type Rate, rateOf } from "../results.ts"
import type { Job, System } from "../systems/System.ts"
import { weir } from "../systems/weir.ts"
import { type Input, inputOf, type Workload } from "../workloads.ts"

export const DEFAULT_EVENTS = 10_000_000
const STARTUP_EVENTS = 100

const freshJob = (scratch: string, input: Input, parallelism = 1): Job => {
  const [stateFolder, outputFolder] = ["state", "output"].map((name) => join(scratch, name))
  for (const folder of [stateFolder, outputFolder]) {
    rmSync(folder, { recursive: true, force: true })
    mkdirSync(folder, { recursive: true })
  }
  return { input, stateFolder, outputFolder, parallelism }
}

export type Runner = (system: System, input: Input, parallelism?: number) => Promise<Measurement>

/** Its runs fail if their output differs from that of the first run on the same input. */
export const makeRunner = (scratch: string): Runner => {
  const firstOutputs = new Map<string, { readonly name: string; readonly digest: string }>()
  return async (system, input, parallelism) => {
    const job = freshJob(scratch, input, parallelism)
    const measurement = await run(await system.prepare(job))
    await system.finish?.(job)
    // Threads must not even change the order of rows.
    const digest = await (input.workload === "threads" ? exactDigestOfFolder : digestOfFolder)(job.outputFolder)
    const key = `${input.workload} ${input.folder}`
    const first = firstOutputs.get(key) ?? { name: system.name, digest }
    firstOutputs.set(key, first)
    const place = `${input.workload}, ${input.events} events`
    if (digest !== first.digest) {
      throw new Error(`${place}: ${system.name} gave ${digest}, but ${first.name} gave ${first.digest}`)
    }
    const label = system.parallelisms ? `${system.name}, parallelism ${job.parallelism}` : system.name
    console.error(`  ${place}: ${label}: ${measurement.seconds.toFixed(2)} s, ${digest}`)
    return measurement
  }
}

export const compareEngines = async (
  workload: Workload,
  systems: ReadonlyArray<System>,
  options: Options,
): Promise<Array<Rate>> => {
  const runOnce = makeRunner(options.scratch)
  const entrants = systems.map((system) => ({
    system,
    input: inputOf(options.inputs, workload, Math.ceil((options.events ?? DEFAULT_EVENTS) * (system.share ?? 1))),
    parallelisms: system.parallelisms && options.parallelism ? [options.parallelism] : (system.parallelisms ?? [1]),
    taken: [] as Array<Measurement>,
  }))
  if (options.runs === 0) return []
  // A smaller input needs an output to be checked against.
  for (const { system, input } of entrants) if (system.share !== undefined) await runOnce(weir, input)

  for (let round = 0; round < options.runs; round++) {
    for (const entrant of entrants) {
      const trials = []
      for (const parallelism of entrant.parallelisms) {
        trials.push({ parallelism, ...(await runOnce(entrant.system, entrant.input, parallelism)) })
      }
      const [best] = trials.toSorted((left, right) => left.seconds - right.seconds)
      entrant.parallelisms = [best.parallelism]
      entrant.taken.push(best)
    }
  }

  const rates: Array<Rate> = []
  for (const {
    system,
    input,
    parallelisms: [parallelism],
    taken,
  } of entrants) {
    const startup = await runOnce(system, inputOf(options.inputs, workload, STARTUP_EVENTS), parallelism)
    rates.push({
      ...rateOf(workload, system.name, input.events, taken),
      startupSeconds: startup.seconds,
      ...(system.parallelisms && { parallelism }),
    })
  }
  return rates
}
