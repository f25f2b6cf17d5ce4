import { Cell } from "@weir/core"
import { ByteString } from "@weir/yson"
import { refuse } from "../refusal.ts"

export const Code = { null: 2, int64: 3, uint64: 4, double: 5, boolean: 6, string: 16, any: 17, composite: 18 } as const

/** Up to this many bytes of a varint make 49 bits, which a number holds. */
const BYTES_IN_A_NUMBER = 7

/** Reads the parts of a row in YTsaurus's compact form. Throws `IllegalArgument` at anything malformed. */
export class RowReader {
  position = 0
  readonly #bytes: Buffer

  constructor(bytes: Buffer) {
    this.#bytes = bytes
  }

  /** Reads the head of the row, and gives the number of its values. */
  begin(): number {
    if (this.#bytes.length === 0) refuse("there is no row")
    const version = this.uint64()
    if (version !== 0) refuse(`the row is in format ${version}, and only 0 is known`)
    return this.size()
  }

  end(): void {
    const rest = this.#bytes.length - this.position
    if (rest > 0) refuse(`${rest} bytes follow the row's last value`)
  }

  uint64(): number | bigint {
    let value = 0
    for (let count = 0, scale = 1; count < BYTES_IN_A_NUMBER; count++, scale *= 128) {
      const byte = this.#byte()
      value += (byte & 127) * scale
      if (byte < 128) return value
    }
    let high = 0
    for (let shift = 0; shift <= 14; shift += 7) {
      const byte = this.#byte()
      high |= (byte & 127) << shift
      if (byte < 128 && high < 2 ** 15) return Cell.integer((BigInt(high) << 49n) | BigInt(value))
      if (byte < 128) break
    }
    return refuse("an integer has more than 64 bits")
  }

  int64(): number | bigint {
    const zigzag = this.uint64()
    if (typeof zigzag === "bigint") return Cell.integer((zigzag >> 1n) ^ -(zigzag & 1n))
    return zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2
  }

  /** A count or a length, which cannot be more than the bytes that are left. */
  size(): number {
    const size = this.uint64()
    return size <= this.#bytes.length - this.position ? (size as number) : refuse("the row is cut short")
  }

  double(): number {
    if (this.position + 8 > this.#bytes.length) refuse("the row is cut short")
    return this.#bytes.readDoubleLE((this.position += 8) - 8)
  }

  boolean(): boolean {
    const byte = this.#byte()
    return byte <= 1 ? byte === 1 : refuse(`a boolean is ${byte}`)
  }

  bytes(): Buffer {
    const length = this.size()
    return this.#bytes.subarray(this.position, (this.position += length))
  }

  string(): string {
    const length = this.size()
    const start = this.position
    const text = this.#bytes.toString("utf8", start, (this.position += length))
    // Only text with the replacement character can have held bytes that are not UTF-8.
    return text.includes("\uFFFD") ? ByteString.fromBytes(this.#bytes.subarray(start, this.position)) : text
  }

  #byte(): number {
    return this.#bytes[this.position++] ?? refuse("the row is cut short")
  }
}
