import type { Buffer } from "node:buffer"
import type { Topic } from "../client/Cluster.ts"
import type { Fault } from "../client/Fault.ts"
import type { Library } from "../client/library.ts"
import { Signal } from "../Signal.ts"
import { type Aborted, type Batch, committedBatches, type Records, takeRecords } from "./batches.ts"

/** A broker's answer for one partition. */
export interface Fetched {
  readonly errorCode: number
  readonly highWatermark: number
  readonly aborted: ReadonlyArray<Aborted>
  readonly bytes: Buffer
}

/** An empty fetch shows that the partition is caught up for this long after it was sent. */
const FRESH_MILLIS = 1000

/** One partition's batches, between the fetcher and the reader. */
export class Feed {
  readonly topic: Topic
  readonly index: number
  /** How much to ask for. It asks again when less than that is left. */
  readonly fetchBytes: number
  readonly changed = new Signal()
  /** Where the next fetch begins. */
  offset: number
  /** Where the partition ended at the last fetch. */
  highWatermark: number | undefined
  /** Ends the reading, after the batches that are here. */
  failure: Fault | undefined
  onRoom: () => void = () => {}
  readonly #library: Library
  readonly #end: number
  readonly #batches: Array<Batch> = []
  #bytes = 0
  #atEndAsOf = -Infinity

  constructor(library: Library, topic: Topic, index: number, offset: number, end: number, bufferBytes: number) {
    this.#library = library
    this.topic = topic
    this.index = index
    this.offset = offset
    this.#end = end
    this.fetchBytes = Math.ceil(bufferBytes / 2)
  }

  get isEmpty(): boolean {
    return this.#batches.length === 0
  }

  get isFull(): boolean {
    return this.#bytes >= this.fetchBytes
  }

  get isFinished(): boolean {
    return this.offset >= this.#end
  }

  /** An open transaction may hide committed records behind it, so the measure is the high watermark. */
  get isCaughtUp(): boolean {
    return this.isEmpty && performance.now() - this.#atEndAsOf < FRESH_MILLIS
  }

  /** Gives whether it has moved on. Throws a `Fault`. */
  accept({ bytes, aborted, highWatermark }: Fetched, askedAt: number): boolean {
    const { batches, next } = committedBatches(this.#library, bytes, aborted, this.offset)
    const hasMoved = next > this.offset
    for (const batch of batches) {
      this.#batches.push(batch)
      this.#bytes += batch.end - batch.start
    }
    this.offset = next
    this.highWatermark = highWatermark
    this.#atEndAsOf = next >= highWatermark ? askedAt : -Infinity
    if (hasMoved || this.isCaughtUp) this.changed.notify()
    return hasMoved
  }

  loseContact(): void {
    this.#atEndAsOf = -Infinity
  }

  /** The next records, if it is not empty. Throws a `Fault`. */
  take(): Records {
    const wasFull = this.isFull
    const records = takeRecords(this.#library, this.#batches)
    this.#bytes = this.#batches.reduce((sum, { start, end }) => sum + end - start, 0)
    if (wasFull && !this.isFull) this.onRoom()
    return records
  }
}
