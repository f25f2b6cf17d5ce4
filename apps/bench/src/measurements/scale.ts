// The click join on a small input, on ten times the events, and on ten times the events, keys and timers.
import type { Options } from "../options.ts"
import type { Measurement } from "../processes.ts"
import { type Figure, figuresOf } from "../results.ts"
import { median } from "../statistics.ts"
import { nodeLoop } from "../systems/nodeLoop.ts"
import { weir } from "../systems/weir.ts"
import { clickInput, OPEN_KEYS } from "../workloads.ts"
import { DEFAULT_EVENTS, makeRunner } from "./engines.ts"

const TIME_IDS = ["more-events-time", "more-keys-time"] as const

export const measureScale = async (options: Options): Promise<Array<Figure>> => {
  const small = Math.ceil((options.events ?? DEFAULT_EVENTS) / 10)
  // Fewer events could not fill as many keys.
  const keys = Math.min(OPEN_KEYS, Math.ceil(small / 10))
  const sizes = [
    [small, keys],
    [10 * small, keys],
    [10 * small, 10 * keys],
  ]
  const cases = sizes.map(([events, openKeys]) => ({
    name: `${events.toLocaleString("en-US")} events, ${openKeys.toLocaleString("en-US")} open keys and timers`,
    input: clickInput(options.inputs, events, openKeys),
    taken: [] as Array<Measurement>,
  }))
  if (options.runs === 0) return []
  const runOnce = makeRunner(options.scratch)
  for (const { input } of cases) await runOnce(nodeLoop, input)
  for (let round = 0; round < options.runs; round++) {
    for (const { input, taken } of cases) taken.push(await runOnce(weir, input))
  }
  const [base, ...larger] = cases.map(({ name, taken }) => ({
    name,
    seconds: median(taken.map(({ seconds }) => seconds)),
    peak: Math.max(...taken.map(({ peakMegabytes }) => peakMegabytes)),
  }))
  return figuresOf("scale", [
    [`${base.name}: time`, base.seconds * 1000, "ms"],
    [`${base.name}: peak memory`, base.peak, "MB"],
    ...larger.flatMap(
      ({ name, seconds, peak }, index) =>
        [
          [`${name}: time, against the first`, seconds / base.seconds, "times", TIME_IDS[index]],
          [`${name}: peak memory, against the first`, peak / base.peak, "times"],
          [`${name}: peak memory`, peak, "MB", "scale-memory"],
        ] as const,
    ),
  ])
}
