import { describe, expect, it } from "@effect/vitest"
import { catalogOf } from "../src/catalog.ts"
import { chartOf } from "../src/report/chart.ts"
import { targetsTableOf } from "../src/report/tables.ts"
import { type Figure, figuresOf, type Rate, rateOf } from "../src/results.ts"
import { TARGETS } from "../src/targets.ts"
import { NEXMARK_WORKLOADS } from "../src/workloads.ts"

const rate = (workload: string, system: string, seconds: number): Rate => ({
  ...rateOf(workload, system, 120_000, [{ seconds, peakMegabytes: 100 }]),
  startupSeconds: 0,
})

/** The cells "Measured" and "Result" of the first target whose row has the words. */
const outcomeOf = (words: string, results: ReadonlyArray<Rate | Figure>): Array<string> => {
  const row = targetsTableOf(results)
    .split("\n")
    .find((line) => line.includes(words))!
  return row
    .split("|")
    .slice(3, 5)
    .map((cell) => cell.trim())
}

// Weir is four times as fast on half of the queries, and as fast on the rest.
const NEXMARK = NEXMARK_WORKLOADS.flatMap((workload, index) => [
  rate(workload, "weir", 1),
  rate(workload, "flink-sql", index % 2 === 0 ? 4 : 1),
])

describe("the table of targets", () => {
  it("names only workloads and systems that the benchmark has", () => {
    const catalog = catalogOf(undefined)
    for (const { workloads, systems } of TARGETS) {
      const known = workloads.flatMap((workload) => catalog[workload].peers.map(({ name }) => name))
      expect(known).toEqual(expect.arrayContaining([...systems]))
    }
  })

  it("tells a target that is met, missed or not measured", () => {
    const flink = rate("counter", "flink", 4)
    expect(outcomeOf("`counter`", [flink, rate("counter", "weir", 2)])).toEqual(["2.00×", "met"])
    expect(outcomeOf("`counter`", [flink, rate("counter", "weir", 3)])).toEqual(["1.33×", "missed"])
    expect(outcomeOf("`counter`", [flink])).toEqual(["", "not measured"])
  })

  it("takes the highest of several figures", () => {
    const peaks = [300, 512].map((peak) => ["Peak", peak, "MB", "scale-memory"] as const)
    expect(outcomeOf("Peak memory", figuresOf("scale", peaks))).toEqual(["512 MB", "missed"])
  })

  it("needs all of Nexmark's queries, and counts each against the faster Flink", () => {
    expect(outcomeOf("geometric mean", NEXMARK)[0]).toBe("2.00×")
    expect(outcomeOf("geometric mean", NEXMARK.slice(2))).toEqual(["", "not measured"])
    const faster = rate("nexmark-q3", "flink-sql-mini-batch", 0.5)
    expect(outcomeOf("lowest ratio", [...NEXMARK, faster])).toEqual(["0.50×", "missed"])
  })
})

it("the chart has one group for Nexmark, with a bar for each query, the mean and Flink", () => {
  expect(chartOf(NEXMARK).match(/<rect class="(weir|peer)"/g)).toHaveLength(NEXMARK_WORKLOADS.length + 2)
})
