// The topics of the click join, which Kafka's Java clients fill and read for every system.
import { randomUUID } from "node:crypto"
import { join } from "node:path"
import { run } from "../processes.ts"
import { server } from "../servers.ts"
import { build } from "./java.ts"
import type { Job } from "./System.ts"

export interface Topics {
  readonly broker: string
  readonly hits: string
  readonly actions: string
  /** New for each run, so it also serves as the name of the consumer group. */
  readonly output: string
}

export const KAFKA_PROJECT = "kafka-streams"

const loaded = new Set<string>()
const outputs = new WeakMap<Job, string>()

const tool = async (...args: ReadonlyArray<string>): Promise<void> => {
  const { WEIR_KAFKA } = await server("kafka")
  await run(["java", "-Xmx256m", "-cp", await build(KAFKA_PROJECT), "bench.Topics", WEIR_KAFKA, ...args])
}

export const startKafka = async (): Promise<void> => {
  await build(KAFKA_PROJECT)
  await server("kafka")
}

/** Loads the input unless the broker has it, and makes an empty topic for the output. */
export const topicsFor = async (job: Job): Promise<Topics> => {
  const { events, folder } = job.input
  const broker = (await server("kafka")).WEIR_KAFKA
  const [hits, actions, output] = [`hits-${events}`, `actions-${events}`, `joined-${randomUUID()}`]
  if (!loaded.has(hits)) await tool("load", hits, actions, folder)
  loaded.add(hits)
  await tool("create", output)
  outputs.set(job, output)
  return { broker, hits, actions, output }
}

/** Moves the committed rows to the job's output folder. */
export const drainOutput = (job: Job): Promise<void> =>
  tool("drain", outputs.get(job)!, join(job.outputFolder, "rows.jsonl"))
