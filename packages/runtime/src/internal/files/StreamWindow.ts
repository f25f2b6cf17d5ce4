// Lets a stream be read by offset, as a file is, while only the bytes around the last read are held.
import { Buffer } from "node:buffer"
import { BLOCK_BYTES } from "../formats/Format.ts"
import { fail } from "./io.ts"
import { MAX_HEADER_BYTES } from "../formats/limits.ts"
import { type Chunks, NOTHING_YET } from "./unpacking.ts"

/** Thrown by a read whose bytes are not here yet. Await `feed`, and read again. */
export class NeedsBytes {
  readonly feed: () => Promise<void>

  constructor(feed: () => Promise<void>) {
    this.feed = feed
  }
}

/** So much is kept behind the last read, and so much room is left ahead of it. */
const SLACK_BYTES = 4 * BLOCK_BYTES

export class StreamWindow {
  hasEnded = false
  /** While this is set, a read makes do with the bytes that are here. */
  isCaughtUp = false
  private readonly begin: () => Chunks
  /** The first bytes of a stream that cannot be begun again. */
  private readonly start: Buffer | undefined
  private chunks: Chunks | undefined
  /** Holds the bytes from `from` up to `to`. They are never overwritten, so a view of them stays true. */
  private buffer = NOTHING_YET
  private from = 0
  private to = 0
  private failure: unknown
  private feeding: Promise<void> | undefined

  constructor(begin: () => Chunks, canRewind: boolean) {
    this.begin = begin
    this.start = canRewind ? undefined : Buffer.allocUnsafe(MAX_HEADER_BYTES)
  }

  /** Gives fewer bytes than `length` only at the end, or when it is caught up. */
  read(offset: number, length: number): Buffer {
    const end = offset + length
    if (offset < this.from) {
      if (this.start === undefined) this.release()
      else if (end <= this.start.length) return this.start.subarray(offset, Math.min(end, this.to))
      else fail("Standard input cannot be read again from an earlier place. Pipe the same data in again, or use a file")
    }
    if (this.to < end && this.failure !== undefined) throw this.failure
    if (this.to < end && !this.hasEnded && !this.isCaughtUp) {
      throw new NeedsBytes(() => (this.feeding ??= this.feed(offset, end).finally(() => (this.feeding = undefined))))
    }
    return this.buffer.subarray(offset - this.from, Math.min(end, this.to) - this.from)
  }

  /** Frees what it holds, if it can be read again from its start. */
  release(): void {
    if (this.start !== undefined) return
    this.chunks?.return().catch(() => {})
    this.chunks = this.failure = undefined
    this.buffer = NOTHING_YET
    this.from = this.to = 0
    this.hasEnded = this.isCaughtUp = false
  }

  private async feed(offset: number, end: number): Promise<void> {
    const chunks = (this.chunks ??= this.begin())
    try {
      while (this.to < end && !this.hasEnded && !this.isCaughtUp) {
        const { done, value } = await chunks.next()
        if (done) this.hasEnded = true
        else if (value.length === 0) this.isCaughtUp = true
        else this.append(value, offset, end)
      }
    } catch (error) {
      this.failure = error
    }
  }

  private append(chunk: Buffer, offset: number, end: number): void {
    if (this.start !== undefined && this.to < this.start.length) chunk.copy(this.start, this.to)
    if (this.to + chunk.length > this.from + this.buffer.length) {
      const from = Math.min(this.to, Math.max(this.from, offset - SLACK_BYTES))
      const wanted = this.to < offset - SLACK_BYTES ? 0 : end - this.to
      const buffer = Buffer.allocUnsafe(this.to - from + Math.max(chunk.length, wanted) + SLACK_BYTES)
      this.buffer.copy(buffer, 0, from - this.from, this.to - this.from)
      this.buffer = buffer
      this.from = from
    }
    this.to += chunk.copy(this.buffer, this.to - this.from)
  }
}
