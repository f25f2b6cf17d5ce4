// One load generator sends the same batches to each companion in turn, and their replies must be equivalent.
import type { Options } from "../options.ts"
import { inBench } from "../paths.ts"
import { freePort, isListening, LOOPBACK } from "../ports.ts"
import { type Measurement, run, secondsUntil, start } from "../processes.ts"
import { type Rate, rateOf } from "../results.ts"
import { median } from "../statistics.ts"
import { sdkHelpers, sdkPython } from "../systems/companions.ts"
import type { Companion } from "../systems/System.ts"

const DEFAULT_EVENTS = 2_000_000
const BATCH_MESSAGES = 1000

/** What `load.py` prints. */
interface Load {
  readonly seconds: number
  readonly cpuSeconds: number
  readonly digest: string
}

type Served = Load & Measurement & { readonly startupSeconds: number }

const serveLoad = async ({ serve }: Companion, batches: number): Promise<Served> => {
  const port = await freePort()
  const server = start(serve, {
    YT_FLOW_MODE: "Worker",
    YT_FLOW_COMPANION_CONFIG: `{port=${port};companion_process_count=1}`,
    WEIR_COMPANION_HOST: LOOPBACK,
  })
  const startupSeconds = await secondsUntil(server, () => isListening(port))
  const [{ stdout }, { peakMegabytes }] = await Promise.all([
    run([sdkPython, inBench("peers/companion/load.py"), String(port), String(batches)], {
      PYTHONPATH: sdkHelpers,
    }).finally(() => server.child.kill("SIGKILL")),
    server.ended,
  ])
  return { ...(JSON.parse(stdout) as Load), peakMegabytes, startupSeconds }
}

export const compareCompanions = async (systems: ReadonlyArray<Companion>, options: Options): Promise<Array<Rate>> => {
  if (options.runs === 0) return []
  const entrants = systems.map((system) => ({
    system,
    batches: Math.ceil(((options.events ?? DEFAULT_EVENTS) * (system.share ?? 1)) / BATCH_MESSAGES),
    taken: [] as Array<Served>,
  }))
  for (let round = 0; round < options.runs; round++) {
    for (const { system, batches, taken } of entrants) {
      const served = await serveLoad(system, batches)
      taken.push(served)
      const { seconds, cpuSeconds, digest } = served
      if (digest !== entrants[0].taken[0].digest) {
        throw new Error(`companion: the replies of ${system.name} differ from the first of ${systems[0].name}`)
      }
      const generator = `the generator took ${Math.round((100 * cpuSeconds) / seconds)}% of a core`
      console.error(
        `  companion, ${batches} batches: ${system.name}: ${seconds.toFixed(2)} s, digest ${digest}, ${generator}`,
      )
    }
  }
  return entrants.map(({ system, batches, taken }) => ({
    ...rateOf("companion", system.name, batches * BATCH_MESSAGES, taken),
    startupSeconds: median(taken.map(({ startupSeconds }) => startupSeconds)),
  }))
}
