// The values of statements, packed into bytes that another thread can read.
import { Buffer } from "node:buffer"
import type { Parameter } from "./Connection.ts"
import { type ParameterSink, storedUint64 } from "./parameters.ts"

// A packed value is one of these tags, and then 8 bytes for a number, or else a length of 4 bytes and that many more.
const REAL = 0
const SAFE_INTEGER = 1
const INT64 = 2
const UINT64 = 3
const NULL = 4
const TEXT = 5
const BLOB = 6

const NUMBER_BYTES = 9
const HEAD_BYTES = 5

/** Up to this length, a loop copies ASCII sooner than a call into Node does. */
const SHORT_TEXT = 48

/** Does as little as it can for each value: making bigints and digits is left to the `Unpacker`. */
export class Packer implements ParameterSink {
  length = 0
  #bytes: Buffer<SharedArrayBuffer>
  #view: DataView

  /** Writes over `memory`, and moves to a larger one when that is full. */
  constructor(memory: SharedArrayBuffer) {
    this.#bytes = Buffer.from(memory)
    this.#view = new DataView(memory)
  }

  get memory(): SharedArrayBuffer {
    return this.#bytes.buffer
  }

  add(value: Parameter): void {
    if (typeof value === "string") this.#addText(value)
    else if (value === null) this.#beginBytes(NULL, 0)
    else if (typeof value === "bigint") this.addInteger(value)
    else {
      const start = typeof value === "number" ? this.#beginNumber(REAL) : this.#beginBytes(BLOB, value.length)
      if (typeof value === "number") this.#view.setFloat64(start, value, true)
      else this.#bytes.set(value, start)
    }
  }

  addInteger(value: number | bigint): void {
    const start = this.#beginNumber(typeof value === "number" ? SAFE_INTEGER : INT64)
    if (typeof value === "number") this.#view.setFloat64(start, value, true)
    else this.#view.setBigInt64(start, value, true)
  }

  addUint64(value: bigint): void {
    const start = this.#beginNumber(UINT64)
    this.#view.setBigUint64(start, value, true)
  }

  #addText(text: string): void {
    if (text.length <= SHORT_TEXT && this.#addAscii(text)) return
    const start = this.#beginBytes(TEXT, Buffer.byteLength(text))
    this.#bytes.write(text, start, this.length - start)
  }

  /** Adds nothing, and gives `false`, if the text is not ASCII. */
  #addAscii(text: string): boolean {
    const start = this.#beginBytes(TEXT, text.length)
    const bytes = this.#bytes
    let allBits = 0
    for (let index = 0; index < text.length; index++) {
      const unit = text.charCodeAt(index)
      bytes[start + index] = unit
      allBits |= unit
    }
    if (allBits >= 0x80) this.length = start - HEAD_BYTES
    return allBits < 0x80
  }

  /** Gives the place for the number. It may replace `#bytes` and `#view`, so call it before reading those. */
  #beginNumber(tag: number): number {
    return this.#begin(tag, NUMBER_BYTES) + 1
  }

  /** As `#beginNumber`, for `count` bytes. */
  #beginBytes(tag: number, count: number): number {
    const start = this.#begin(tag, HEAD_BYTES + count)
    this.#view.setUint32(start + 1, count, true)
    return start + HEAD_BYTES
  }

  #begin(tag: number, size: number): number {
    const start = this.length
    if (start + size > this.#bytes.length) this.#grow(start + size)
    this.#bytes[start] = tag
    this.length = start + size
    return start
  }

  #grow(needed: number): void {
    const larger = Buffer.from(new SharedArrayBuffer(Math.max(needed, 2 * this.#bytes.length)))
    this.#bytes.copy(larger, 0, 0, this.length)
    this.#bytes = larger
    this.#view = new DataView(larger.buffer)
  }
}

/** Reads what a `Packer` wrote. A position is a value that the packer's `length` had. */
export class Unpacker {
  readonly #bytes: Buffer
  readonly #view: DataView

  constructor(memory: SharedArrayBuffer) {
    this.#bytes = Buffer.from(memory)
    this.#view = new DataView(memory)
  }

  /** Appends `count` values to `into`. */
  read(position: number, count: number, into: ParameterSink): void {
    for (let index = 0; index < count; index++) {
      const end = this.skip(position, 1)
      into.add(this.#value(position, end))
      position = end
    }
  }

  /** The position after `count` values. */
  skip(position: number, count: number): number {
    for (let index = 0; index < count; index++) {
      position += this.#bytes[position] < NULL ? NUMBER_BYTES : HEAD_BYTES + this.#view.getUint32(position + 1, true)
    }
    return position
  }

  /** The value, rounded, if it was given as a number or a bigint. */
  approximate(position: number): number | undefined {
    const tag = this.#bytes[position]
    if (tag === REAL || tag === SAFE_INTEGER) return this.#view.getFloat64(position + 1, true)
    if (tag === INT64) return Number(this.#view.getBigInt64(position + 1, true))
    return tag === UINT64 ? Number(this.#view.getBigUint64(position + 1, true)) : undefined
  }

  #value(start: number, end: number): Parameter {
    switch (this.#bytes[start]) {
      case REAL:
        return this.#view.getFloat64(start + 1, true)
      case SAFE_INTEGER:
        return BigInt(this.#view.getFloat64(start + 1, true))
      case INT64:
        return this.#view.getBigInt64(start + 1, true)
      case UINT64:
        return storedUint64(this.#view.getBigUint64(start + 1, true))
      case TEXT:
        return this.#bytes.toString("utf8", start + HEAD_BYTES, end)
      case BLOB:
        // A copy, since libsql takes no shared memory.
        return Buffer.from(this.#bytes.subarray(start + HEAD_BYTES, end))
      default:
        return null
    }
  }
}
