import { existsSync, readdirSync } from "node:fs"
import { expect, it } from "@effect/vitest"
import * as Simulator from "@weir/testing/Simulator"
import { Effect } from "effect"
import fc from "fast-check"
import { simulations } from "./simulations.ts"

const examples = new URL("..", import.meta.url)
const configOf = (name: string): URL => new URL(`${name}/pipeline.yson`, examples)

const names = Object.keys(simulations)
/** Over all examples. `npm run simulate` asks for more. */
const total = Number(process.env.WEIR_SIMULATIONS ?? 300)
const seeds = Math.ceil(total / names.length)
const SEEDS_FOR_AN_INPUT = 25

it("every example is simulated", () => {
  expect(names).toEqual(readdirSync(examples).filter((name) => existsSync(configOf(name))))
})

it.effect.each(names)(
  `%s loses and repeats nothing under ${seeds} seeds`,
  (name) =>
    Effect.gen(function* () {
      const [pipeline, arbitrary] = simulations[name]
      let passed = 0
      for (const given of fc.sample(arbitrary, { numRuns: Math.ceil(seeds / SEEDS_FOR_AN_INPUT), unbiased: true })) {
        const report = yield* Simulator.run(pipeline, configOf(name), {
          ...given,
          scheduleIndependent: true,
          firstSeed: 1 + names.indexOf(name) * seeds + passed,
          seeds: Math.min(SEEDS_FOR_AN_INPUT, seeds - passed),
        })
        passed += report.seeds
      }
      expect(passed).toBe(seeds)
    }),
  120_000 + seeds * 1000,
)
