import { ByteString } from "@weir/yson"
import { refuse } from "../refusal.ts"

/** YTsaurus's limit, for one value and for a whole message. */
export const LARGEST_BYTES = 16 * 1024 ** 2

const BLOCK_BYTES = 64 * 1024

const MAX_VARINT_BYTES = 10

/** Writes rows in YTsaurus's compact form, one after another into shared blocks, which saves a buffer for each. */
export class RowWriter {
  #block = Buffer.alloc(0)
  #start = 0
  #position = 0

  begin(count: number): void {
    this.#start = this.#position
    this.uint64(0)
    this.uint64(count)
  }

  /** The row since `begin`. Its bytes are never written again. */
  end(): Buffer {
    return this.#block.subarray(this.#start, this.#position)
  }

  uint64(value: number | bigint): void {
    this.#reserve(MAX_VARINT_BYTES)
    let rest = value
    for (; typeof rest === "bigint"; rest = rest < 2n ** 60n ? Number(rest >> 7n) : rest >> 7n) {
      this.#block[this.#position++] = Number(rest & 127n) | 128
    }
    for (; rest >= 128; rest = Math.floor(rest / 128)) this.#block[this.#position++] = (rest % 128) | 128
    this.#block[this.#position++] = rest
  }

  int64(value: number | bigint): void {
    if (typeof value === "number" && Math.abs(value) < 2 ** 52) this.uint64(value < 0 ? -2 * value - 1 : 2 * value)
    else this.uint64((BigInt(value) << 1n) ^ (BigInt(value) >> 63n))
  }

  double(value: number): void {
    this.#reserve(8)
    this.#position = this.#block.writeDoubleLE(value, this.#position)
  }

  string(text: string): void {
    if (!text.isWellFormed()) return this.sized(ByteString.toBytes(text))
    const length = Buffer.byteLength(text)
    this.#length(length)
    this.#reserve(length)
    this.#position += this.#block.write(text, this.#position)
  }

  sized(bytes: Uint8Array): void {
    this.#length(bytes.length)
    this.raw(bytes)
  }

  raw(bytes: Uint8Array): void {
    this.#reserve(bytes.length)
    this.#block.set(bytes, this.#position)
    this.#position += bytes.length
  }

  #length(bytes: number): void {
    if (bytes > LARGEST_BYTES) refuse(`the value has ${bytes} bytes, and YTsaurus takes 16 MiB at most`)
    this.uint64(bytes)
  }

  /** Moves the unfinished row to a new block if it has to. */
  #reserve(bytes: number): void {
    if (this.#position + bytes <= this.#block.length) return
    const written = this.#position - this.#start
    const block = Buffer.allocUnsafe(Math.max(BLOCK_BYTES, 2 * written + bytes))
    this.#block.copy(block, 0, this.#start, this.#position)
    this.#block = block
    this.#start = 0
    this.#position = written
  }
}
