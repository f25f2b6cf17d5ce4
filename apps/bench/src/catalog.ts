// What each name of `--workload` runs, and which systems take part.
import { existsSync } from "node:fs"
import { compareCompanions } from "./measurements/companion.ts"
import { measureEffects } from "./measurements/effects.ts"
import { compareEngines } from "./measurements/engines.ts"
import { measureFormats } from "./measurements/formats.ts"
import { measureLatency } from "./measurements/latency.ts"
import { measureOperators } from "./measurements/operators.ts"
import { measureScale } from "./measurements/scale.ts"
import { measureStart } from "./measurements/start.ts"
import { measureUnsorted } from "./measurements/unsorted.ts"
import type { Options } from "./options.ts"
import type { Figure, Rate } from "./results.ts"
import { bytewax } from "./systems/bytewax.ts"
import { flowPython, weirCompanion } from "./systems/companions.ts"
import { flink, flinkHeap } from "./systems/flink.ts"
import { flinkSql, flinkSqlMiniBatch } from "./systems/flinkSql.ts"
import { kafkaStreams } from "./systems/kafkaStreams.ts"
import { nodeLoop } from "./systems/nodeLoop.ts"
import type { Peer, System } from "./systems/System.ts"
import { pipelineFolder, weir, weirBaseline } from "./systems/weir.ts"
import { weirKafka, weirPostgres } from "./systems/weirOnServers.ts"
import { weirProgram } from "./systems/weirProgram.ts"
import { weirOneThread, weirTwoThreads } from "./systems/weirThreads.ts"
import { ENGINE_WORKLOADS, NEXMARK_WORKLOADS, type Workload } from "./workloads.ts"

export interface Benchmark {
  readonly peers: ReadonlyArray<Peer>
  /** Gets those of its own `peers` that were chosen and could be installed. */
  measure(installed: ReadonlyArray<Peer>, options: Options): Promise<Array<Rate | Figure>>
}

const EVENTS_ON_SERVERS = 2_000_000
const NEXMARK_EVENTS = 2_000_000
const THREADS_EVENTS = 400_000
/** Flink's mini-batches buffer for regular joins. The other queries have no state, or windows that buffer anyway. */
const REGULAR_JOINS: ReadonlyArray<Workload> = ["nexmark-q3", "nexmark-q20"]

/** Its results have the name `shownAs`, since one pipeline serves several comparisons. */
const comparison = (
  workload: Workload,
  peers: ReadonlyArray<System>,
  { events, shownAs = workload }: { readonly events?: number; readonly shownAs?: string } = {},
): Benchmark => ({
  peers,
  measure: async (systems: ReadonlyArray<System>, options) => {
    const rates = await compareEngines(workload, systems, { ...options, events: options.events ?? events })
    return rates.map((rate) => ({ ...rate, workload: shownAs }))
  },
})

const weirAlone = (measure: (options: Options) => Promise<Array<Figure>>): Benchmark => ({
  peers: [weir],
  measure: (_, options) => measure(options),
})

/** `baseline` is the folder of another checkout. */
export const catalogOf = (baseline: string | undefined): Readonly<Record<string, Benchmark>> => {
  const baselines = baseline === undefined ? [] : [weirBaseline(baseline)]
  const engines = [weir, flink, flinkHeap, bytewax, nodeLoop, ...baselines]
  const onServers = (shownAs: string, peers: ReadonlyArray<System>): Benchmark =>
    comparison("click-join", peers, { events: EVENTS_ON_SERVERS, shownAs })
  const nexmark = (workload: Workload): Benchmark => {
    const flinks = REGULAR_JOINS.includes(workload) ? [flinkSql, flinkSqlMiniBatch] : [flinkSql]
    // An older checkout may not have the query.
    const older = existsSync(pipelineFolder(workload, baseline)) ? baselines : []
    return comparison(workload, [weir, ...flinks, ...older], { events: NEXMARK_EVENTS })
  }
  return {
    ...Object.fromEntries(ENGINE_WORKLOADS.map((workload) => [workload, comparison(workload, engines)])),
    ...Object.fromEntries(NEXMARK_WORKLOADS.map((workload) => [workload, nexmark(workload)])),
    "postgres-join": onServers("postgres-join", [weir, weirPostgres]),
    "kafka-join": onServers("kafka-join", [weirKafka, kafkaStreams]),
    companion: { peers: [weirCompanion, flowPython], measure: compareCompanions },
    threads: comparison("threads", [weirTwoThreads, weirOneThread], { events: THREADS_EVENTS }),
    program: comparison("click-join", [weir, weirProgram], { shownAs: "program" }),
    latency: weirAlone(measureLatency),
    scale: weirAlone(measureScale),
    start: weirAlone(measureStart),
    effects: weirAlone(measureEffects),
    operators: weirAlone(measureOperators("operators")),
    "operators-default": weirAlone(measureOperators("operators-default")),
    unsorted: weirAlone(measureUnsorted),
    formats: weirAlone(measureFormats),
  }
}
