// What a handler gains from Weir's effects doing their work inside `yield*`, without suspending the generator.
import type { Options } from "../options.ts"
import { inBench } from "../paths.ts"
import { engineProgram, run } from "../processes.ts"
import { type Figure, figuresOf } from "../results.ts"
import { median } from "../statistics.ts"

const DEFAULT_EVENTS = 2_000_000

export const measureEffects = async (options: Options): Promise<Array<Figure>> => {
  if (options.runs === 0) return []
  const events = options.events ?? DEFAULT_EVENTS
  const rates = { immediate: [] as Array<number>, ordinary: [] as Array<number> }
  for (let round = 0; round < options.runs; round++) {
    // Each kind has a process of its own, so that V8 does not optimise the handler for the other.
    for (const [kind, taken] of Object.entries(rates)) {
      const { stdout } = await run(engineProgram(inBench("dist/measurements/effectsRun.js"), kind, String(events)))
      const seconds = Number(stdout.trim().split("\n").at(-1))
      taken.push(events / seconds)
      console.error(`  effects, ${events} events: ${kind}: ${seconds.toFixed(2)} s`)
    }
  }
  const [immediate, ordinary] = [median(rates.immediate), median(rates.ordinary)]
  return figuresOf("effects", [
    ["A counter in memory, whose four calls for each message run inside `yield*`", immediate, "events/s"],
    ["The same, with each call evaluated by the fiber's run loop", ordinary, "events/s"],
    ["The first against the second", immediate / ordinary, "times"],
  ])
}
