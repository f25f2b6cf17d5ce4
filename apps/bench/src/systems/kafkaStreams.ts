import { assignments, build, quoted, versionsOf } from "./java.ts"
import type { System } from "./System.ts"
import { drainOutput, KAFKA_PROJECT, startKafka, topicsFor } from "./topics.ts"

// A larger heap would only add garbage to its peak memory.
const JVM_OPTIONS = ["-XX:+UseParallelGC", "-Xmx512m"]

const SETTINGS = {
  "processing.guarantee": "exactly_once_v2",
  "commit.interval.ms": 1000,
  // Holds all the open windows, so a key reaches RocksDB and the changelog at most once a commit.
  "statestore.cache.max.bytes": 32 << 20,
  // Waits for a topic that has unread records, which keeps the two in order of time.
  "max.task.idle.ms": 0,
  "buffered.records.per.partition": 10_000,
  // While one partition is paused, a fetch from another that has ended must not hold up the next.
  "consumer.fetch.max.wait.ms": 20,
  // With a second thread, the first learns of the rebalance from a heartbeat.
  "consumer.heartbeat.interval.ms": 200,
  "producer.batch.size": 256 << 10,
}

export const kafkaStreams: System = {
  name: "kafka-streams",
  settings:
    "Processor API, Jackson streaming, one cached RocksDB store with its changelog, and a stream-time punctuator that " +
    `scans it in order of time. Parallelism is \`num.stream.threads\`. ${quoted([...JVM_OPTIONS, ...assignments(SETTINGS)])}. ` +
    "The broker's memory is not counted",
  parallelisms: [1, 2],
  install: async () => {
    await startKafka()
    return `Kafka Streams ${await versionsOf(KAFKA_PROJECT)}`
  },
  prepare: async (job) => {
    const { broker, hits, actions, output } = await topicsFor(job)
    return [
      "java",
      ...JVM_OPTIONS,
      `-Djava.io.tmpdir=${job.stateFolder}`,
      "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
      "-cp",
      await build(KAFKA_PROJECT),
      "bench.Main",
      hits,
      actions,
      output,
      ...assignments({
        ...SETTINGS,
        "bootstrap.servers": broker,
        "application.id": output,
        "state.dir": job.stateFolder,
        "num.stream.threads": job.parallelism,
      }),
    ]
  },
  finish: drainOutput,
}
