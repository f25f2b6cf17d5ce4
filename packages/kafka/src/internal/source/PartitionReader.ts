import { type Cell, IllegalArgument } from "@weir/core"
import type { Source } from "@weir/runtime"
import * as Effect from "effect/Effect"
import { Fault, refusing } from "../client/Fault.ts"
import type { Records } from "./batches.ts"
import type { Decoder } from "./decoders.ts"
import type { Feed } from "./Feed.ts"
import { positionToText } from "./positions.ts"

type Limit = Parameters<Source.Partition["read"]>[0]

export interface Reading {
  readonly decode: Decoder
  readonly badRows: "fail" | "pass" | "drop"
}

/** A chunk as it grows. Each row has its records, and its index in them. */
class Gathered {
  readonly rows: Array<Cell.Row> = []
  readonly systemMillis: Array<number> = []
  readonly origins: Array<Records> = []
  readonly indexes: Array<number> = []
  readonly badRows: Array<Source.BadRow> = []
  taken = 0
  bytes = 0
}

/** With nothing to give and no proof of being caught up, a read waits this long, or the engine would spin. */
const MAX_WAIT_MILLIS = 50

const valueAt = ({ bytes, values }: Records, index: number): Uint8Array =>
  Uint8Array.from(bytes.subarray(values[2 * index], values[2 * index + 1]))

/** Makes chunks of a feed's records. */
export class PartitionReader {
  readonly name: string
  readonly #feed: Feed
  readonly #reading: Reading
  readonly #end: number
  #offset: number
  #records: Records | undefined
  #index = 0
  #failure: Fault | undefined

  constructor(name: string, feed: Feed, end: number, reading: Reading) {
    this.name = name
    this.#feed = feed
    this.#end = end
    this.#reading = reading
    this.#offset = feed.offset
  }

  /** A fault's message names its place. */
  read(limit: Limit): Effect.Effect<Source.Chunk, Fault> {
    return Effect.gen({ self: this }, function* () {
      const feed = this.#feed
      if (this.#isDrained && this.#status === "more" && feed.failure === undefined) {
        yield* Effect.promise(() => feed.changed.wait(MAX_WAIT_MILLIS))
      }
      const gathered = new Gathered()
      const fault = yield* Effect.flip(refusing(() => this.#gather(limit, gathered))).pipe(
        Effect.orElseSucceed(() => (this.#isDrained ? feed.failure : undefined)),
      )
      this.#failure ??= fault && new Fault({ message: `${this.name}: ${fault.message}` })
      if (this.#failure !== undefined && gathered.taken === 0) return yield* this.#failure
      if (this.#reading.badRows === "drop" && gathered.badRows.length > 0) {
        const [{ place, reason }, ...others] = gathered.badRows.splice(0)
        yield* Effect.logWarning(`Dropped ${place}${others.length > 0 ? ` and ${others.length} more` : ""}: ${reason}`)
      }
      const { rows, systemMillis, origins, indexes, badRows } = gathered
      return {
        rows,
        systemMillis,
        badRows,
        position: positionToText({ offset: this.#offset, topicId: feed.topic.id }),
        status: this.#status,
        locate: (row) => this.#place(origins[row].offsets[indexes[row]]),
        original: (row) => valueAt(origins[row], indexes[row]),
      }
    })
  }

  /** In offsets, so transaction markers count as rows. */
  unread(): Source.Unread | undefined {
    const end = Math.min(this.#feed.highWatermark ?? Infinity, this.#end)
    return end === Infinity ? undefined : { count: Math.max(0, end - this.#offset), unit: "rows" }
  }

  get #isDrained(): boolean {
    return this.#records === undefined && this.#feed.isEmpty
  }

  get #status(): Source.Chunk["status"] {
    if (this.#failure !== undefined) return "more"
    if (this.#offset >= this.#end) return "end"
    return this.#isDrained && this.#feed.isCaughtUp ? "waiting" : "more"
  }

  #place(offset: number): string {
    return `${this.name}, offset ${offset}`
  }

  #gather(limit: Limit, into: Gathered): void {
    while (this.#failure === undefined && this.#offset < this.#end) {
      if (this.#isDrained) {
        // Past any markers and aborted records, so that the lag reaches zero.
        this.#offset = Math.min(this.#feed.offset, this.#end)
        return
      }
      if (into.taken >= limit.rows || into.bytes >= limit.bytes) return
      if (this.#records === undefined) [this.#records, this.#index] = [this.#feed.take(), 0]
      const { offsets, values } = this.#records
      const most = Math.min(offsets.length, this.#index + limit.rows - into.taken)
      let stop = this.#index
      for (; stop < most && offsets[stop] < this.#end && into.bytes < limit.bytes; stop++) {
        into.bytes += values[2 * stop + 1] - values[2 * stop]
      }
      this.#decode(this.#records, stop, into)
      if (this.#index === offsets.length) this.#records = undefined
      else this.#offset = Math.min(offsets[this.#index], this.#end)
    }
  }

  #decode(records: Records, stop: number, into: Gathered): void {
    for (const result of this.#reading.decode(records, this.#index, stop, this.#feed.index)) {
      const index = this.#index
      if (result instanceof IllegalArgument) {
        const place = this.#place(records.offsets[index])
        const reason = `${result.message}.`
        if (this.#reading.badRows === "fail") {
          this.#failure = new Fault({ message: `${place}: ${reason}` })
          return
        }
        into.badRows.push({ place, reason, bytes: valueAt(records, index) })
      } else if (result !== undefined) {
        into.rows.push(result)
        into.systemMillis.push(records.millis[index])
        into.origins.push(records)
        into.indexes.push(index)
      }
      into.taken++
      this.#offset = records.offsets[this.#index++] + 1
    }
  }
}
