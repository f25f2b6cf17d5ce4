// The settings that a seed picks for each start of the engine.
import type { Plan } from "@weir/core/unstable"
import type { Interceptor } from "@weir/runtime/unstable"
import type { Dice } from "./Dice.ts"

interface Tuning {
  readonly tune: Interceptor.Tuner
  readonly cacheBytes?: number | undefined
  readonly maxRowsInCommit?: number | undefined
  readonly description: string
}

export const pickTuning = ({ steps }: Plan.Plan, dice: Dice | undefined): Tuning => {
  if (dice === undefined) return { tune: (plan) => plan, description: "its own settings" }
  const usual = dice.pick([1, 2, 3, 7, 20, 1000])
  const batches = steps.map(() => (dice.chance(0.25) ? dice.pick([1, 2, 5, 1000]) : usual))
  const commitMillis = dice.pick([0, 10, 100, 1000])
  const timerLimit = dice.pick([1, 2, 4, 10, 250_000])
  const cacheBytes = dice.pick([0, 170, 700, 100_000_000])
  return {
    tune: (plan) => ({
      ...plan,
      steps: plan.steps.map((step, index) => ({ ...step, batchRows: batches[index], timersInMemory: timerLimit })),
      commitMillis,
      pollMillis: 250,
    }),
    cacheBytes,
    maxRowsInCommit: dice.pick([undefined, undefined, undefined, 40]),
    description: `batches of ${batches.join("/")}, commits every ${commitMillis} ms, ${cacheBytes} bytes of cache, ${timerLimit} timers in memory`,
  }
}
