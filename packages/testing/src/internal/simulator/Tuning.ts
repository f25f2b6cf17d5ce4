// The settings that a seed picks for each start of the engine.
import type { Plan } from "@weir/core/unstable"
import type { Interceptor } from "@weir/runtime/unstable"
import type { SeededRandom } from "./SeededRandom.ts"

interface Tuning {
  readonly tune: Interceptor.Tuner
  readonly cacheBytes?: number | undefined
  readonly maxRowsInCommit?: number | undefined
  readonly description: string
}

export const pickTuning = ({ steps }: Plan.Plan, random: SeededRandom | undefined): Tuning => {
  if (random === undefined) return { tune: (plan) => plan, description: "its own settings" }
  const usual = random.pick([1, 2, 3, 7, 20, 1000])
  const batches = steps.map(() => (random.chance(0.25) ? random.pick([1, 2, 5, 1000]) : usual))
  const commitMillis = random.pick([0, 10, 100, 1000])
  const timerLimit = random.pick([1, 2, 4, 10, 250_000])
  const cacheBytes = random.pick([0, 170, 700, 100_000_000])
  return {
    tune: (plan) => ({
      ...plan,
      steps: plan.steps.map((step, index) => ({ ...step, batchRows: batches[index], timersInMemory: timerLimit })),
      commitMillis,
      pollMillis: 250,
    }),
    cacheBytes,
    maxRowsInCommit: random.pick([undefined, undefined, undefined, 40]),
    description: `batches of ${batches.join("/")}, commits every ${commitMillis} ms, ${cacheBytes} bytes of cache, ${timerLimit} timers in memory`,
  }
}
