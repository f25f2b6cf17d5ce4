// A program: runs the latency pipeline flat out and then at half that rate, and prints a `LiveRun` as JSON.
import { join } from "node:path"
import { Engine, Sink, Source } from "@weir/runtime"
import { Config } from "@weir/spec"
import { SqliteStore } from "@weir/store-sqlite"
import * as Effect from "effect/Effect"
import { seededRandom } from "../inputs/lines.ts"
import { userOf } from "../inputs/visits.ts"
import { inBench } from "../paths.ts"
import pipeline from "../pipelines/latency/pipeline.ts"
import { percentile } from "../statistics.ts"

export interface LiveRun {
  readonly topRate: number
  readonly p50: number
  readonly p99: number
  readonly longest: number
}

const USERS = 100_000
const WARM_UP_SHARE = 0.2

const folder = process.argv[2]
const events = Number(process.argv[3])

const random = seededRandom()
const ranks = Int32Array.from({ length: events }, () => USERS ** random())
const users = Array.from({ length: USERS }, (_, rank) => userOf(rank))

/**
 * Gives the milliseconds from when each event was due until its row was published, which follows the commit. Events
 * fall due at a fixed rate whether or not the engine reads them, so a stall counts against all that it delays.
 */
const feed = async (name: string, total: number, perMillisecond: number): Promise<Float64Array> => {
  const delays = new Float64Array(total)
  const counts = new Int32Array(USERS)
  let began: number | undefined
  let sent = 0
  let published = 0

  const read = (limit: { readonly rows: number }): Source.Chunk => {
    began ??= performance.now()
    const due = perMillisecond === Infinity ? total : Math.min(total, (performance.now() - began) * perMillisecond)
    const rows = []
    for (; sent < due && rows.length < limit.rows; sent++) rows.push([sent, users[ranks[sent]]])
    const status = sent === total ? "end" : sent < due ? "more" : "waiting"
    return { rows, position: String(sent), status, locate: () => "the live source" }
  }

  const publish = ({ rows }: Sink.Batch): string => {
    const now = performance.now() - began!
    for (const [sequence, count] of rows) {
      if (sequence !== published || count !== ++counts[ranks[published]]) throw new Error(`Row ${published} is wrong`)
      delays[published] = now - published / perMillisecond
      published++
    }
    return String(published)
  }

  const partition: Source.Partition = { id: "live", name: "live", read: (limit) => Effect.sync(() => read(limit)) }
  const writer: Sink.Writer = { publish: (batch) => Effect.sync(() => publish(batch)) }
  await Config.load(inBench("src/pipelines/latency/pipeline.yson")).pipe(
    Effect.flatMap((config) => Engine.run(pipeline, config, { createTables: true })),
    Effect.provide([
      SqliteStore.layer({ file: join(folder, `${name}.db`) }),
      Source.layer("visit", { open: () => Effect.succeed([partition]) }),
      Sink.layer("counted", { open: () => Effect.succeed({ writer, position: "0" }) }),
    ]),
    Effect.runPromise,
  )
  if (published !== total) throw new Error(`${published} of ${total} rows came out`)
  return delays
}

await feed("warm-up", Math.ceil(events * WARM_UP_SHARE), Infinity)
const topPerMillisecond = events / (await feed("top", events, Infinity))[events - 1]
const delays = await feed("half", events, topPerMillisecond / 2)
const [p50, p99, longest] = [0.5, 0.99, 1].map((share) => percentile(delays, share))
console.log(JSON.stringify({ topRate: 1000 * topPerMillisecond, p50, p99, longest } satisfies LiveRun))
