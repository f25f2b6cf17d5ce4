import type { Cell, Key } from "@weir/core"
import { DIRTY, DROPPED, Entry, HEAD_BYTES, Segment, type Status } from "./Entry.ts"
import { FREE, HashIndex } from "./HashIndex.ts"
import { copyBytes, Memory, maxBytesOf, packRow, skipRow } from "./rows.ts"

// An entry's address is 31 bits: its segment's place in the ring, and its offset there in words of four bytes.
const OFFSET_BITS = 16
const RING_MASK = 2 ** 15 - 1
const SEGMENT_BYTES = 4 << OFFSET_BITS
const FIRST_SEGMENT_BYTES = 1024

/** V8 collects its whole heap for every 64 MB of new buffers, so up to this many reclaimed segments are used again. */
const MAX_SPARE_SEGMENTS = 32

/** The live bytes that always fit in the ring, even with as many in dropped entries and with half-empty segments. */
export const MAX_LIVE_BYTES = (RING_MASK * SEGMENT_BYTES) / 5

/** A changed row often changes again, and can stay in place if it grows by no more than this. */
const ROOM_TO_GROW = 8

const NO_ROW: Cell.Row = []
const NO_ROW_BYTES = maxBytesOf(NO_ROW)

export const addressOf = ({ segment, at }: Entry): number => ((segment.number & RING_MASK) << OFFSET_BITS) | (at >> 2)

/** Rows are packed here first, since only that tells their size. */
const sharedScratch = new Memory(64 * 1024)
const scratchOf = (bytes: number): Memory => (bytes <= sharedScratch.bytes.length ? sharedScratch : new Memory(bytes))

/** Rows by key, outside V8's heap, in the order in which they were put in. Space is reclaimed from the oldest end. */
export class RowLog {
  /** The size of all entries that are still in the log, the dropped ones included. */
  bytes = 0
  liveBytes = 0
  readonly #index = new HashIndex()
  readonly #ring: Array<Segment | undefined> = [new Segment(0, FIRST_SEGMENT_BYTES)]
  readonly #spare: Array<Uint8Array> = []
  #newest = this.#ring[0]!
  #oldest = new Entry(this.#newest, 0)

  /** Where the next entry goes, for `forEachFrom`. */
  get end(): Entry {
    return new Entry(this.#newest, this.#newest.end)
  }

  /** The entry that had this address when `end` gave `then`, unless its segment has been reclaimed since. */
  at(address: number, then: Entry): Entry | undefined {
    const number = this.#ring[address >> OFFSET_BITS]?.number ?? Infinity
    return number <= then.segment.number ? this.#entryAt(address) : undefined
  }

  find({ hashCode, plain }: Key.Key): Entry | undefined {
    const index = this.#index
    for (let slot = index.probe(hashCode); index.valueAt(slot) !== FREE; slot = index.probeAfter(hashCode, slot)) {
      const entry = this.#entryAt(index.valueAt(slot))
      if (entry.hasKey(plain)) return entry
    }
    return undefined
  }

  /** The key must be new. */
  add({ hashCode, plain }: Key.Key, row: Cell.Row | null, status: Status): Entry {
    const scratch = scratchOf(maxBytesOf(plain) + maxBytesOf(NO_ROW) + maxBytesOf(row ?? NO_ROW))
    const size = packRow(scratch, packRow(scratch, packRow(scratch, 0, plain), NO_ROW), row ?? NO_ROW)
    const entry = this.#append(HEAD_BYTES + size + (status === DIRTY ? ROOM_TO_GROW : 0), hashCode, status)
    copyBytes(scratch, 0, size, entry.segment, entry.at + HEAD_BYTES)
    this.#index.add(hashCode, addressOf(entry))
    return entry
  }

  /** Sets the row, and gives the entry, which may have moved. It is dirty, and remembers the key's last clean row. */
  change(entry: Entry, row: Cell.Row | null): Entry {
    const scratch = scratchOf(maxBytesOf(row ?? NO_ROW))
    const size = packRow(scratch, 0, row ?? NO_ROW)
    const { segment, at, replacedAt } = entry
    const rowAt = skipRow(segment, replacedAt)
    const wasDirty = entry.status === DIRTY
    if (wasDirty && rowAt + size <= at + entry.size) {
      copyBytes(scratch, 0, size, segment, rowAt)
      return entry
    }
    const keptAt = wasDirty ? replacedAt : rowAt
    const keptEnd = skipRow(segment, keptAt)
    const next = this.#replace(entry, replacedAt - at + keptEnd - keptAt + size + ROOM_TO_GROW, DIRTY)
    const afterKey = copyBytes(segment, at + HEAD_BYTES, replacedAt, next.segment, next.at + HEAD_BYTES)
    copyBytes(scratch, 0, size, next.segment, copyBytes(segment, keptAt, keptEnd, next.segment, afterKey))
    return next
  }

  /** Moves the entry to the newest end, and gives the moved one. A clean entry forgets the row that it replaced. */
  renew(entry: Entry, status: Status): Entry {
    const { segment, at, replacedAt } = entry
    const rowAt = skipRow(segment, replacedAt)
    const end = skipRow(segment, rowAt)
    const keptAt = status === DIRTY ? replacedAt : rowAt
    const next = this.#replace(entry, replacedAt - at + (status === DIRTY ? 0 : NO_ROW_BYTES) + end - keptAt, status)
    const afterKey = copyBytes(segment, at + HEAD_BYTES, replacedAt, next.segment, next.at + HEAD_BYTES)
    copyBytes(segment, keptAt, end, next.segment, status === DIRTY ? afterKey : packRow(next.segment, afterKey, NO_ROW))
    return next
  }

  drop(entry: Entry): void {
    this.#index.delete(entry.hashCode, addressOf(entry))
    this.#retire(entry)
  }

  /** Takes the oldest entry out, which can be read until the next call. Unless it was dropped, the caller drops or renews it. */
  shift(): Entry {
    let entry = this.#oldest
    while (entry.at === entry.segment.end) {
      const { number, bytes } = entry.segment
      if (bytes.length === SEGMENT_BYTES && this.#spare.length < MAX_SPARE_SEGMENTS) this.#spare.push(bytes)
      this.#ring[number & RING_MASK] = undefined
      entry = new Entry(this.#ring[(number + 1) & RING_MASK]!, 0)
    }
    this.#oldest = new Entry(entry.segment, entry.at + entry.size)
    this.bytes -= entry.size
    return entry
  }

  /** Visits the entries that were put in since `end` gave `start`. */
  forEachFrom(start: Entry, visit: (entry: Entry) => void): void {
    const from = start.segment.number < this.#oldest.segment.number ? this.#oldest : start
    for (let number = from.segment.number, at = from.at; number <= this.#newest.number; number++, at = 0) {
      const segment = this.#ring[number & RING_MASK]!
      while (at < segment.end) {
        const entry = new Entry(segment, at)
        visit(entry)
        at += entry.size
      }
    }
  }

  #entryAt(address: number): Entry {
    return new Entry(this.#ring[address >> OFFSET_BITS]!, (address & 0xffff) << 2)
  }

  #replace(entry: Entry, size: number, status: Status): Entry {
    const next = this.#append(size, entry.hashCode, status)
    this.#index.replace(entry.hashCode, addressOf(entry), addressOf(next))
    this.#retire(entry)
    return next
  }

  #retire(entry: Entry): void {
    entry.status = DROPPED
    this.liveBytes -= entry.size
  }

  #append(least: number, hashCode: number, status: Status): Entry {
    const size = (least + 3) & ~3
    const { number, bytes, end } = this.#newest
    if (end + size > bytes.length) {
      const length = Math.max(size, Math.min(4 * bytes.length, SEGMENT_BYTES))
      const segment = new Segment(number + 1, (length === SEGMENT_BYTES && this.#spare.pop()) || length)
      this.#newest = this.#ring[segment.number & RING_MASK] = segment
    }
    const entry = this.end
    entry.writeHead(size, hashCode, status)
    this.#newest.end += size
    this.bytes += size
    this.liveBytes += size
    return entry
  }
}
