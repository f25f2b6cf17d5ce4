// Runs Weir and its peers in turn, checks that their outputs are equal, and prints medians and ratios.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { availableParallelism, constants, cpus, totalmem, type } from "node:os"
import { join, resolve } from "node:path"
import { type Benchmark, catalogOf } from "./catalog.ts"
import { namesAmong, parseFlags, refuse, wholeNumber } from "./flags.ts"
import type { Options } from "./options.ts"
import { inRepository } from "./paths.ts"
import { markdownOf, targetsTableOf } from "./report/tables.ts"
import type { Result } from "./results.ts"
import { stopServers } from "./servers.ts"
import { NOT_AVAILABLE } from "./systems/companions.ts"
import type { Peer } from "./systems/System.ts"
import { BASELINE, isBuiltCheckout } from "./systems/weir.ts"
import { weirKafka } from "./systems/weirOnServers.ts"
import { TARGETS } from "./targets.ts"
import { ENGINE_WORKLOADS, NEXMARK_WORKLOADS } from "./workloads.ts"

const USAGE = `npm run bench -- [FLAG]...

  --workload NAME   click-join, counter, sessions, enrich, postgres-join, kafka-join and companion, which are the
                    default; nexmark, or one query of it, such as nexmark-q5; threads, program, latency, scale, start,
                    effects, operators, operators-default, unsorted, formats
  --system NAME     weir, flink, flink-heap, flink-sql, flink-sql-mini-batch, bytewax, node-loop, weir-postgres,
                    weir-one-thread, weir-program, kafka-streams, flow-python. By default all. Both flags may be repeated
  --targets         Makes the workloads and systems that have a target the default, and ends with the table of targets
  --events N        By default 10 million; 2 million for postgres-join, kafka-join, companion, nexmark and effects,
                    1 million for latency and formats, 400,000 for threads, 5 million rows for start, 100,000 for
                    operators, and 2.7 million for unsorted
  --runs N          By default 3. With 0, it only installs the peers and makes the inputs
  --parallelism N   Of Flink and Kafka Streams. By default the first run tries 1 and 2, and later runs use the better
  --baseline DIR    Also runs Weir from the built checkout in DIR, on click-join, counter, sessions and enrich, which
                    are then the default, with no other peer; and on nexmark and start. With --targets, only on start
  --quick           With --baseline: 750,000 events a run, which compares two commits in about three minutes
  --json FILE       Writes the results there, after each workload
  --keep DIR        Keeps the generated inputs there, for later runs`

const USUAL_WORKLOADS = [...ENGINE_WORKLOADS, "postgres-join", "kafka-join", "companion"]
/** With `--baseline` no peer runs, but `threads` and `program` still need both of their sides. */
const WEIRS = ["weir", "weir-one-thread", "weir-program"]
/** Three shorter runs stand a noisy machine better than one long run. */
const QUICK_EVENTS = 750_000

const { values: flags } = parseFlags(USAGE, {
  options: {
    workload: { type: "string", multiple: true },
    system: { type: "string", multiple: true },
    events: { type: "string" },
    runs: { type: "string" },
    parallelism: { type: "string" },
    baseline: { type: "string" },
    targets: { type: "boolean" },
    quick: { type: "boolean" },
    json: { type: "string" },
    keep: { type: "string" },
  },
})
if (flags.baseline !== undefined && !isBuiltCheckout(flags.baseline)) {
  refuse(`--baseline takes a checkout of Weir in which \`npm run setup\` has run, and "${flags.baseline}" is not one.`)
}
if (flags.quick && flags.baseline === undefined) refuse("--quick compares two commits, so it needs --baseline DIR.")
const baseline = flags.baseline === undefined ? undefined : resolve(flags.baseline)
const catalog = catalogOf(baseline)
const peers = Object.values(catalog).flatMap((benchmark) => benchmark.peers)
const systems = [...new Set(peers.map(({ name }) => name)), ...Object.keys(NOT_AVAILABLE)]
const defaults = flags.targets
  ? { workloads: TARGETS.flatMap((target) => target.workloads), systems: TARGETS.flatMap((target) => target.systems) }
  : baseline === undefined
    ? { workloads: USUAL_WORKLOADS, systems }
    : { workloads: ENGINE_WORKLOADS, systems: WEIRS }
const named = namesAmong("workload", flags.workload ?? defaults.workloads, [...Object.keys(catalog), "nexmark"])
const workloads = new Set(named.flatMap((name) => (name === "nexmark" ? NEXMARK_WORKLOADS : name)))
const chosen = [
  ...namesAmong("system", flags.system ?? defaults.systems, systems),
  ...(flags.targets ? [] : [BASELINE]),
]

// Not the system's temporary folder, which may be in memory, where a durable commit costs nothing.
mkdirSync(inRepository(".cache"), { recursive: true })
const scratch = mkdtempSync(inRepository(".cache/bench-"))
process.on("exit", () => rmSync(scratch, { recursive: true, force: true, maxRetries: 3 }))
for (const signal of ["SIGINT", "SIGTERM"] as const)
  process.on(signal, () => process.exit(128 + constants.signals[signal]))

const options: Options = {
  events: wholeNumber("events", flags.events, 100) ?? (flags.quick ? QUICK_EVENTS : undefined),
  runs: wholeNumber("runs", flags.runs, 0) ?? 3,
  parallelism: wholeNumber("parallelism", flags.parallelism, 1),
  baseline,
  inputs: resolve(flags.keep ?? join(scratch, "inputs")),
  scratch,
}

const memory = `${Math.round(totalmem() / 2 ** 30)} GiB of memory`
const hardware = `${type()}, with ${availableParallelism()} cores of ${cpus()[0].model} and ${memory}`
const results: Array<Result> = []
const notRun: Record<string, string> = {}
const versions = new Map<Peer, string | undefined>()

const install = (peer: Peer): Promise<string | undefined> =>
  peer.install().catch((error: Error) => {
    console.error(`warning: ${peer.name} cannot be set up: ${error.message}`)
    notRun[peer.name] =
      peer === weirKafka
        ? "In `kafka-join` alone: Node 24, Kafka or PostgreSQL could not be set up"
        : "It, or a server that it needs, could not be set up"
    return undefined
  })

const measureWith = async ({ peers, measure }: Benchmark): Promise<void> => {
  const wanted = peers.filter(({ name }) => chosen.includes(name))
  for (const peer of wanted) if (!versions.has(peer)) versions.set(peer, await install(peer))
  const installed = wanted.filter((peer) => versions.get(peer) !== undefined)
  if (installed.length === 0) return
  for (const result of await measure(installed, options)) {
    const peer = installed.find(({ name }) => name === result.system)!
    results.push({ ...result, version: versions.get(peer)!, settings: peer.settings, hardware })
  }
}

const save = (): void => {
  if (flags.json !== undefined) writeFileSync(flags.json, `${JSON.stringify(results, null, 2)}\n`)
}

// A path that cannot be written should fail now, and not after the runs.
save()
for (const workload of workloads) {
  console.error(workload)
  if (workload === "companion") for (const name of chosen) if (name in NOT_AVAILABLE) notRun[name] = NOT_AVAILABLE[name]
  await measureWith(catalog[workload]).catch((error: Error) => {
    console.error(`error: ${error.message}`)
    process.exitCode = 1
  })
  stopServers()
  save()
}
console.log(markdownOf(results, notRun))
if (flags.targets) console.log(`\n${targetsTableOf(results)}`)
