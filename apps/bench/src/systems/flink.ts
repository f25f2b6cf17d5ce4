import { join } from "node:path"
import { pathToFileURL } from "node:url"
import type { Command } from "../processes.ts"
import { assignments, build, quoted, versionsOf } from "./java.ts"
import type { Job, System } from "./System.ts"

const JVM_OPTIONS = ["-XX:+UseParallelGC", "-Xmx3g"]

const COMMON = {
  "execution.checkpointing.mode": "EXACTLY_ONCE",
  "execution.checkpointing.interval": "1s",
  "pipeline.object-reuse": "true",
  "pipeline.generic-types": "false",
  "pipeline.auto-watermark-interval": "20ms",
  // A reader has one split, so aligning the sources is enough.
  "pipeline.watermark-alignment.allow-unaligned-source-splits": "true",
  // With larger buffers, a checkpoint waits for seconds behind the rows in them.
  "taskmanager.network.memory.buffer-debloat.enabled": "true",
}

export const ROCKSDB: Record<string, string> = {
  "state.backend.type": "rocksdb",
  "execution.checkpointing.incremental": "true",
  "state.backend.rocksdb.timer-service.factory": "HEAP",
  "state.backend.rocksdb.use-bloom-filter": "true",
  "taskmanager.memory.managed.size": "512m",
}

export const installFlink = async (peer: string): Promise<string> => {
  await build(peer)
  return `Flink ${await versionsOf(peer)}`
}

/** Starts the `Main` of one of the Flink projects under `peers`, with the options after its own arguments. */
export const commandOf = async (
  peer: string,
  args: ReadonlyArray<string>,
  { stateFolder, parallelism }: Pick<Job, "stateFolder" | "parallelism">,
  options: Record<string, string>,
): Promise<Command> => [
  "java",
  ...JVM_OPTIONS,
  `-Djava.io.tmpdir=${stateFolder}`,
  "-cp",
  await build(peer),
  "bench.Main",
  ...args,
  ...assignments({
    ...COMMON,
    ...options,
    "parallelism.default": parallelism,
    "execution.checkpointing.dir": pathToFileURL(join(stateFolder, "checkpoints")).href,
    // A failure must end the run, and not slow it.
    "restart-strategy.type": "none",
    "rest.bind-address": "127.0.0.1",
    "jobmanager.bind-host": "127.0.0.1",
    "taskmanager.bind-host": "127.0.0.1",
  }),
]

const withBackend = (name: string, backend: Record<string, string>, settings: string): System => ({
  name,
  settings: `${settings} ${quoted(assignments(backend))}`,
  parallelisms: [1, 2],
  install: () => installFlink("flink"),
  prepare: (job) => commandOf("flink", [job.input.workload, job.input.folder, job.outputFolder], job, backend),
})

export const flink: System = withBackend(
  "flink",
  ROCKSDB,
  "Embedded, DataStream API, file source and transactional file sink, Jackson streaming, aligned watermarks, the side " +
    `table in a \`HashMap\`, checkpoints on disk. ${quoted([...JVM_OPTIONS, ...assignments(COMMON)])}. State:`,
)

export const flinkHeap: System = withBackend("flink-heap", { "state.backend.type": "hashmap" }, "As `flink`. State:")
