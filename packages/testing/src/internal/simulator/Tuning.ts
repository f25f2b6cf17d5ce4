// The settings that a seed picks for each start of the engine.
import type { Config, Plan } from "@weir/spec"
import * as Duration from "effect/Duration"
import type { Dice } from "./Dice.ts"

interface Tuning {
  readonly config: Config.Config
  readonly cacheBytes?: number | undefined
  readonly maxRowsInCommit?: number | undefined
  readonly description: string
}

export const pickTuning = ({ config, steps }: Plan.Plan, dice: Dice | undefined): Tuning => {
  if (dice === undefined) return { config, description: "its own settings" }
  const usual = dice.pick([1, 2, 3, 7, 20, 1000])
  const batches = steps.map(() => (dice.chance(0.25) ? dice.pick([1, 2, 5, 1000]) : usual))
  const commitMillis = dice.pick([0, 10, 100, 1000])
  const timerLimit = dice.pick([1, 2, 4, 10, 250_000])
  const cacheBytes = dice.pick([0, 170, 700, 100_000_000])
  const computations = steps.map(({ id, dynamic }, index) => [
    id,
    {
      ...dynamic,
      max_rows_per_batch: batches[index],
      batch_duration: Duration.millis(commitMillis),
      empty_batch_backoff: Duration.millis(250),
      timer_store_count_limit: timerLimit,
    },
  ])
  const dynamic_spec = { ...config.value.dynamic_spec, computations: Object.fromEntries(computations) }
  return {
    config: { ...config, value: { ...config.value, dynamic_spec } },
    cacheBytes,
    maxRowsInCommit: dice.pick([undefined, undefined, undefined, 40]),
    description: `batches of ${batches.join("/")}, commits every ${commitMillis} ms, ${cacheBytes} bytes of cache, ${timerLimit} timers in memory`,
  }
}
