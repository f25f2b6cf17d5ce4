// Takes fetched bytes apart: first into the batches that a reader may see, and later into records.
import { Buffer } from "node:buffer"
import * as Layout from "../client/batchLayout.ts"
import { refuse } from "../client/Fault.ts"
import type { Library } from "../client/library.ts"

/** Where a batch lies in fetched bytes. */
export interface Batch {
  readonly bytes: Buffer
  readonly start: number
  readonly end: number
  /** The offset that was asked for. The batch may begin before it. */
  readonly from: number
}

export interface Aborted {
  readonly producerId: bigint
  readonly firstOffset: number
}

const int64At = (bytes: Buffer, at: number): number => bytes.readInt32BE(at) * 2 ** 32 + bytes.readUInt32BE(at + 4)

/** Records as columns of numbers. Keys and values have two bounds each in `bytes`, which are -1 for a null. */
export class Records {
  readonly bytes: Buffer
  readonly offsets: Array<number> = []
  readonly millis: Array<number> = []
  readonly keys: Array<number> = []
  readonly values: Array<number> = []
  #at = 0

  constructor(bytes: Buffer) {
    this.bytes = bytes
  }

  /** Adds those of a batch. They lie between `start` and `end` of this object's bytes. */
  add({ bytes: header, start: base, from }: Batch, start: number, end: number): void {
    const baseOffset = int64At(header, base + Layout.BASE_OFFSET)
    const hasAppendTime = (header.readInt16BE(base + Layout.ATTRIBUTES) & Layout.APPEND_TIME_BIT) !== 0
    const baseMillis = int64At(header, base + (hasAppendTime ? Layout.MAX_TIMESTAMP : Layout.BASE_TIMESTAMP))
    this.#at = start
    for (let left = header.readInt32BE(base + Layout.COUNT); left > 0; left--) {
      const length = this.#varint()
      const next = this.#at++ + length
      const delta = this.#varint()
      const millis = hasAppendTime ? baseMillis : baseMillis + delta
      const offset = baseOffset + this.#varint()
      if (offset >= from) {
        this.offsets.push(offset)
        this.millis.push(millis < 0 ? Date.now() : millis)
        this.#slice(this.keys)
        this.#slice(this.values)
      }
      if (!(this.#at < next && next <= end)) refuse(`The batch at offset ${baseOffset} is damaged.`)
      this.#at = next
    }
  }

  #slice(bounds: Array<number>): void {
    const length = this.#varint()
    if (length < 0) bounds.push(-1, -1)
    else bounds.push(this.#at, (this.#at += length))
  }

  #varint(): number {
    let byte = this.bytes[this.#at++]
    if (byte < 0x80) return (byte >>> 1) ^ -(byte & 1)
    const isNegative = (byte & 1) === 1
    let half = (byte & 0x7f) >>> 1
    for (let scale = 64; byte >= 0x80; scale *= 128) half += ((byte = this.bytes[this.#at++]) & 0x7f) * scale
    return isNegative ? -half - 1 : half
  }
}

/** A marker's key is a version and a type, of two bytes each. The type of an abort is 0. */
const isAbortMarker = (batch: Batch): boolean => {
  const records = new Records(batch.bytes)
  records.add({ ...batch, from: 0 }, batch.start + Layout.RECORDS, batch.end)
  return records.keys.length > 0 && batch.bytes.readInt16BE(records.keys[0] + 2) === 0
}

/**
 * Leaves out markers, aborted batches, and a last one that is cut short. `next` is the offset after all the whole ones,
 * so it passes what was left out.
 */
export const committedBatches = (
  library: Library,
  bytes: Buffer,
  aborted: ReadonlyArray<Aborted>,
  from: number,
): { readonly batches: Array<Batch>; readonly next: number } => {
  const toCome = aborted.toSorted((left, right) => right.firstOffset - left.firstOffset)
  const aborting = new Set<bigint>()
  const batches: Array<Batch> = []
  let next = from
  for (let start = 0, end; start + Layout.MAGIC < bytes.length; start = end) {
    const baseOffset = int64At(bytes, start + Layout.BASE_OFFSET)
    end = start + Layout.LEADER_EPOCH + bytes.readInt32BE(start + Layout.LENGTH)
    if (end > bytes.length) break
    if (bytes[start + Layout.MAGIC] !== 2) refuse(`Offset ${baseOffset} is in a format from before Kafka 0.11.`)
    const isWhole =
      end >= start + Layout.RECORDS &&
      library.crc32c(bytes.subarray(start + Layout.ATTRIBUTES, end)) === bytes.readUInt32BE(start + Layout.CRC)
    if (!isWhole) refuse(`The batch at offset ${baseOffset} is damaged.`)
    const batch = { bytes, start, end, from }
    const attributes = bytes.readInt16BE(start + Layout.ATTRIBUTES)
    next = Math.max(next, baseOffset + bytes.readInt32BE(start + Layout.LAST_OFFSET_DELTA) + 1)
    while (toCome.length > 0 && toCome.at(-1)!.firstOffset < next) aborting.add(toCome.pop()!.producerId)
    const producerId = bytes.readBigInt64BE(start + Layout.PRODUCER_ID)
    if (attributes & Layout.CONTROL_BIT) {
      if (isAbortMarker(batch)) aborting.delete(producerId)
    } else if (!(attributes & Layout.TRANSACTIONAL_BIT && aborting.has(producerId))) batches.push(batch)
  }
  return { batches, next }
}

const compressionOf = ({ bytes, start }: Batch): number =>
  bytes.readInt16BE(start + Layout.ATTRIBUTES) & Layout.COMPRESSION_BITS

const decompress = (library: Library, batch: Batch): Buffer => {
  try {
    const packed = batch.bytes.subarray(batch.start + Layout.RECORDS, batch.end)
    const plain = library.compressionsAlgorithmsByBitmask[compressionOf(batch)].decompressSync(packed)
    return Buffer.from(plain.buffer, plain.byteOffset, plain.length)
  } catch (error) {
    return refuse(`The batch at offset ${int64At(batch.bytes, batch.start)} cannot be unpacked: ${String(error)}.`)
  }
}

const BLOCK_BYTES = 64 * 1024

/** Opens the first of `batches`, and small ones that follow it in the same bytes. It removes those. */
export const takeRecords = (library: Library, batches: Array<Batch>): Records => {
  const [first] = batches
  if (compressionOf(first) !== 0) {
    const records = new Records(decompress(library, first))
    records.add(batches.shift()!, 0, records.bytes.length)
    return records
  }
  const records = new Records(first.bytes)
  let taken = 0
  for (const batch of batches) {
    if (batch.bytes !== first.bytes || compressionOf(batch) !== 0 || batch.start - first.start > BLOCK_BYTES) break
    records.add(batch, batch.start + Layout.RECORDS, batch.end)
    taken++
  }
  batches.splice(0, taken)
  return records
}
