// The targets for Weir's speed, and how each is read from the results.
import { nexmarkOf } from "./report/nexmark.ts"
import { type Figure, type FigureId, isRate, type Rate, rateOfSystem } from "./results.ts"
import { geometricMean } from "./statistics.ts"
import { NEXMARK_WORKLOADS } from "./workloads.ts"

type Results = ReadonlyArray<Rate | Figure>

/** What must be run to measure a target, and how to read its value. */
interface Reading {
  readonly workloads: ReadonlyArray<string>
  readonly systems: ReadonlyArray<string>
  /** Gives `undefined` if the results do not have it. */
  readonly valueIn: (results: Results) => number | undefined
}

export interface Target extends Reading {
  readonly figure: string
  readonly bound: "at least" | "at most" | "under"
  readonly limit: number
  readonly unit: Figure["unit"]
}

const ratioOf = (
  workload: string,
  [system, other]: readonly [string, string],
  field: "eventsPerSecond" | "peakMegabytes" = "eventsPerSecond",
): Reading => ({
  workloads: [workload],
  systems: [system, other],
  valueIn: (results) => {
    const [own, theirs] = [system, other].map((name) => rateOfSystem(results.filter(isRate), workload, name))
    return own && theirs && own[field] / theirs[field]
  },
})

/** Of several figures with the id, the highest counts. */
const highest = (workload: string, id: FigureId): Reading => ({
  workloads: [workload],
  systems: ["weir"],
  valueIn: (results) => {
    const values = results.flatMap((result) => ("id" in result && result.id === id ? result.value : []))
    return values.length > 0 ? Math.max(...values) : undefined
  },
})

/** Some of the queries say nothing about all of them. */
const overNexmark = (combine: (ratios: ReadonlyArray<number>) => number): Reading => ({
  workloads: NEXMARK_WORKLOADS,
  systems: ["weir", "flink-sql", "flink-sql-mini-batch"],
  valueIn: (results) => {
    const { queries } = nexmarkOf(results.filter(isRate))
    return queries.length === NEXMARK_WORKLOADS.length ? combine(queries.map(({ ratio }) => ratio)) : undefined
  },
})

const target = (
  figure: string,
  bound: Target["bound"],
  limit: number,
  unit: Target["unit"],
  reading: Reading,
): Target => ({ figure, bound, limit, unit, ...reading })

const against = (workload: string, peer: string, limit: number): Target =>
  target(`\`${workload}\`, against \`${peer}\``, "at least", limit, "times", ratioOf(workload, ["weir", peer]))

const kafkaMemory = ratioOf("kafka-join", ["weir", "kafka-streams"], "peakMegabytes")
const slowestQuery = overNexmark((ratios) => Math.min(...ratios))
const twoThreads = ratioOf("threads", ["weir", "weir-one-thread"])
const program = ratioOf("program", ["weir-program", "weir"])
const smallRunRatio = highest("start", "small-run-against-baseline")

export const TARGETS: ReadonlyArray<Target> = [
  against("click-join", "flink", 2.5),
  against("counter", "flink", 2),
  against("sessions", "flink", 3),
  against("enrich", "flink", 1.2),
  against("click-join", "flink-heap", 1),
  against("sessions", "flink-heap", 1),
  target("Nexmark against Flink SQL, geometric mean", "at least", 2, "times", overNexmark(geometricMean)),
  target("Nexmark against Flink SQL, the lowest ratio", "at least", 1, "times", slowestQuery),
  against("kafka-join", "kafka-streams", 1.2),
  target("`kafka-join`, peak memory against `kafka-streams`", "at most", 0.5, "times", kafkaMemory),
  target("Input to committed output at half the top rate, p99", "at most", 25, "ms", highest("latency", "busy-p99")),
  // A row that waited for a poll would take up to 250 ms.
  target("A row sent to an idle pipeline, p99", "at most", 25, "ms", highest("latency", "idle-p99")),
  target("Time for ten times the events", "at most", 12, "times", highest("scale", "more-events-time")),
  target("Time for ten times the events, keys and timers", "at most", 12, "times", highest("scale", "more-keys-time")),
  target("Peak memory at ten times the size", "under", 512, "MB", highest("scale", "scale-memory")),
  target("Two threads against one, at 50 µs a row", "at least", 1.7, "times", twoThreads),
  target("A program with no V8 flags, against the command", "at least", 0.8, "times", program),
  target("A small `weir run`, start to end", "at most", 500, "ms", highest("start", "small-run")),
  target("A small `weir run`, time against the baseline", "at most", 0.5, "times", smallRunRatio),
]

export const isMet = ({ bound, limit }: Target, value: number): boolean =>
  ({ "at least": value >= limit, "at most": value <= limit, under: value < limit })[bound]
