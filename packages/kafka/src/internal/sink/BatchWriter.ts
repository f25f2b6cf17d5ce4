import { Buffer } from "node:buffer"
import * as Layout from "../client/batchLayout.ts"
import type { Library } from "../client/library.ts"
import type { Options } from "../sinkOptions.ts"

/** Who writes a batch in a transaction. `sequence` counts its records in that partition so far. */
export interface Stamp {
  readonly producerId: bigint
  readonly producerEpoch: number
  readonly sequence: number
}

type Field = string | Uint8Array | null

const lengthOf = (field: Field): number =>
  field === null ? -1 : typeof field === "string" ? Buffer.byteLength(field) : field.length

const varintSize = (value: number): number => (value < 64 ? 1 : Math.ceil((33 - Math.clz32(value)) / 7))

const fieldSize = (length: number): number => varintSize(length) + Math.max(0, length)

/** Writes records of one time straight into the bytes of a batch. */
export class BatchWriter {
  count = 0
  #bytes = Buffer.allocUnsafe(2048)
  #at = Layout.RECORDS

  get size(): number {
    return this.#at
  }

  add(key: Field, value: Field, header?: readonly [name: string, value: string]): void {
    const keyLength = lengthOf(key)
    const valueLength = lengthOf(value)
    const headerSize = header === undefined ? 0 : fieldSize(lengthOf(header[0])) + fieldSize(lengthOf(header[1]))
    // The attributes, the time and the number of headers take a byte each.
    const length = 3 + varintSize(this.count) + fieldSize(keyLength) + fieldSize(valueLength) + headerSize
    this.#reserve(fieldSize(length))
    this.#varint(length)
    this.#varint(0)
    this.#varint(0)
    this.#varint(this.count++)
    this.#field(key, keyLength)
    this.#field(value, valueLength)
    this.#varint(header === undefined ? 0 : 1)
    if (header !== undefined) for (const part of header) this.#field(part, lengthOf(part))
  }

  finish(library: Library, compression: Options["compression"], stamp: Stamp | undefined): Buffer {
    const { bitmask, compressSync } = library.compressionsAlgorithms[compression ?? "none"]
    const plain = this.#bytes.subarray(0, this.#at)
    const bytes =
      bitmask === 0
        ? plain
        : Buffer.concat([plain.subarray(0, Layout.RECORDS), compressSync(plain.subarray(Layout.RECORDS))])
    const now = BigInt(Date.now())
    bytes.writeBigInt64BE(0n, Layout.BASE_OFFSET)
    bytes.writeInt32BE(bytes.length - Layout.LEADER_EPOCH, Layout.LENGTH)
    bytes.writeInt32BE(-1, Layout.LEADER_EPOCH)
    bytes.writeInt8(2, Layout.MAGIC)
    bytes.writeInt16BE(bitmask | (stamp ? Layout.TRANSACTIONAL_BIT : 0), Layout.ATTRIBUTES)
    bytes.writeInt32BE(this.count - 1, Layout.LAST_OFFSET_DELTA)
    bytes.writeBigInt64BE(now, Layout.BASE_TIMESTAMP)
    bytes.writeBigInt64BE(now, Layout.MAX_TIMESTAMP)
    bytes.writeBigInt64BE(stamp?.producerId ?? -1n, Layout.PRODUCER_ID)
    bytes.writeInt16BE(stamp?.producerEpoch ?? -1, Layout.PRODUCER_EPOCH)
    bytes.writeInt32BE(stamp?.sequence ?? -1, Layout.BASE_SEQUENCE)
    bytes.writeInt32BE(this.count, Layout.COUNT)
    bytes.writeUInt32BE(library.crc32c(bytes.subarray(Layout.ATTRIBUTES)), Layout.CRC)
    return bytes
  }

  #reserve(more: number): void {
    if (this.#at + more <= this.#bytes.length) return
    const larger = Buffer.allocUnsafe(Math.max(2 * this.#bytes.length, this.#at + more))
    this.#bytes.copy(larger, 0, 0, this.#at)
    this.#bytes = larger
  }

  #varint(value: number): void {
    let rest = (value << 1) ^ (value >> 31)
    for (; rest >= 0x80; rest >>>= 7) this.#bytes[this.#at++] = rest | 0x80
    this.#bytes[this.#at++] = rest
  }

  #field(field: Field, length: number): void {
    this.#varint(length)
    if (field === null) return
    if (typeof field === "string") this.#bytes.write(field, this.#at)
    else this.#bytes.set(field, this.#at)
    this.#at += length
  }
}
