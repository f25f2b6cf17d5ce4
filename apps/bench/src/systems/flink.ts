import { createHash } from "node:crypto"
import { existsSync, readdirSync, readFileSync, renameSync } from "node:fs"
import { delimiter, join } from "node:path"
import { pathToFileURL } from "node:url"
import { inBench, inRepository } from "../paths.ts"
import { run } from "../processes.ts"
import type { System } from "./System.ts"

const pom = inBench("peers/flink/pom.xml")
const sources = inBench("peers/flink/src/main/java/bench")

const COPY_DEPENDENCIES = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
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

const ROCKSDB = {
  "state.backend.type": "rocksdb",
  "execution.checkpointing.incremental": "true",
  "state.backend.rocksdb.timer-service.factory": "HEAP",
  "state.backend.rocksdb.use-bloom-filter": "true",
  "taskmanager.memory.managed.size": "512m",
}

/** Runs `make` unless a folder was made from the same files before. */
const madeFrom = async (files: ReadonlyArray<string>, make: (folder: string) => Promise<unknown>): Promise<string> => {
  const hash = files.reduce((sum, file) => sum.update(readFileSync(file)), createHash("sha256"))
  const folder = inRepository(`.cache/flink/${hash.digest("hex").slice(0, 16)}`)
  if (!existsSync(folder)) {
    await make(`${folder}.unfinished`)
    renameSync(`${folder}.unfinished`, folder)
  }
  return folder
}

const build = async (): Promise<string> => {
  const jars = await madeFrom([pom], (folder) =>
    run(["mvn", "--batch-mode", "--quiet", "--file", pom, COPY_DEPENDENCIES, `-DoutputDirectory=${folder}`]),
  )
  const files = readdirSync(sources).map((name) => join(sources, name))
  const classes = await madeFrom([pom, ...files], (folder) =>
    run(["javac", "-proc:none", "-cp", join(jars, "*"), "-d", folder, ...files]),
  )
  return [classes, join(jars, "*")].join(delimiter)
}

const install = async (): Promise<string> => {
  await build()
  const version = /<flink.version>(.*?)</.exec(readFileSync(pom, "utf8"))![1]
  const [java] = /\S+ \S+/.exec((await run(["java", "--version"])).stdout)!
  return `Flink ${version}, ${java}`
}

const assignments = (options: Record<string, string | number>): Array<string> =>
  Object.entries(options).map(([name, value]) => `${name}=${value}`)

const quoted = (words: ReadonlyArray<string>): string => words.map((word) => `\`${word}\``).join(", ")

const withBackend = (name: string, backend: Record<string, string>, settings: string): System => ({
  name,
  settings: `${settings} ${quoted(assignments(backend))}`,
  parallelisms: [1, 2],
  install,
  prepare: async ({ input, stateFolder, outputFolder, parallelism }) => [
    "java",
    ...JVM_OPTIONS,
    `-Djava.io.tmpdir=${stateFolder}`,
    "-cp",
    await build(),
    "bench.Main",
    input.workload,
    input.folder,
    outputFolder,
    ...assignments({
      ...COMMON,
      ...backend,
      "parallelism.default": parallelism,
      "execution.checkpointing.dir": pathToFileURL(join(stateFolder, "checkpoints")).href,
      // A failure must end the run, and not slow it.
      "restart-strategy.type": "none",
      "rest.bind-address": "127.0.0.1",
      "jobmanager.bind-host": "127.0.0.1",
      "taskmanager.bind-host": "127.0.0.1",
    }),
  ],
})

export const flink: System = withBackend(
  "flink",
  ROCKSDB,
  "Embedded, DataStream API, file source and transactional file sink, Jackson streaming, aligned watermarks, the side " +
    `table in a \`HashMap\`, checkpoints on disk. ${quoted([...JVM_OPTIONS, ...assignments(COMMON)])}. State:`,
)

export const flinkHeap: System = withBackend("flink-heap", { "state.backend.type": "hashmap" }, "As `flink`. State:")
