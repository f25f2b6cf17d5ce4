import type { Buffer } from "node:buffer"
import { YsonError } from "../YsonError.ts"
import { unescape } from "./escapes.ts"
import { excerpt } from "./hints.ts"
import { decodeKey } from "./keyCache.ts"
import { advance, type Position } from "./Position.ts"
import * as S from "./syntax.ts"
import { decode } from "./utf8.ts"
import { isInt64, isUint64, Uint64 } from "./Value.ts"

/** Where 64-bit values are put together without bigint arithmetic. */
const word = new DataView(new ArrayBuffer(8))

const literals = new Map<string, boolean | number>([
  ["%true", true],
  ["%false", false],
  ["%nan", NaN],
  ["%inf", Infinity],
  ["%+inf", Infinity],
  ["%-inf", -Infinity],
])

/** A double holds any integer of this many digits. */
const exactDigits = 15
const LOWER_E = 0x65
const LOWER_U = 0x75

/** Reads the scalars in `bytes[start..end)`. Each `read` method begins at its token's first byte. */
export class Lexer {
  /** The index of the next byte. */
  at: number
  /** Whether the last error was thrown because the input ended early. */
  ranOut = false
  protected readonly bytes: Buffer
  protected readonly end: number
  private readonly start: number
  private readonly origin: Position
  private located: Position

  /** `origin` is the position of `bytes[start]`. */
  constructor(bytes: Buffer, start: number, end: number, origin: Position) {
    this.bytes = bytes
    this.at = start
    this.start = start
    this.end = end
    this.origin = origin
    this.located = origin
  }

  /** Counts on from the last position asked for, so that asking in order takes linear time in all. */
  protected locate(index: number): Position {
    const shift = this.start - this.origin.offset
    const from = this.located.offset + shift <= index ? this.located : this.origin
    return (this.located = advance(from, this.bytes, from.offset + shift, index))
  }

  protected fail(reason: string, index: number): never {
    throw new YsonError({ reason, position: this.locate(index) })
  }

  protected failAtEnd(reason: string, index: number): never {
    this.ranOut = true
    this.fail(reason, index)
  }

  /** Skips whitespace, and gives the next byte without taking it. */
  protected peek(): number {
    for (; this.at < this.end; this.at++) {
      const byte = this.bytes[this.at]
      if (!S.isSpace(byte)) return byte
    }
    return S.END
  }

  private text(start: number, end: number, isKey: boolean): string {
    return isKey ? decodeKey(this.bytes, start, end) : decode(this.bytes, start, end)
  }

  protected readQuoted(isKey: boolean): string {
    const { bytes, end } = this
    const start = this.at + 1
    let at = start
    let hasEscapes = false
    for (; at < end && bytes[at] !== S.QUOTE; at++) {
      if (bytes[at] === S.BACKSLASH) {
        hasEscapes = true
        at++
      }
    }
    if (at >= end) this.failAtEnd("The string opened here is never closed", this.at)
    this.at = at + 1
    if (!hasEscapes) return this.text(start, at, isKey)
    return unescape(bytes, start, at, (index) => this.fail("This escape names no Unicode character", index))
  }

  protected readUnquoted(isKey: boolean): string {
    const start = this.at
    while (this.at < this.end && S.continuesUnquoted(this.bytes[this.at])) this.at++
    return this.text(start, this.at, isKey)
  }

  protected readLiteral(): boolean | number {
    const start = this.at++
    while (this.at < this.end && S.continuesNumber(this.bytes[this.at])) this.at++
    const text = decodeKey(this.bytes, start, this.at)
    return (
      literals.get(text) ??
      this.fail(`Unknown literal ${excerpt(text)}: expected one of ${[...literals.keys()].join(", ")}`, start)
    )
  }

  protected readNumber(): bigint | Uint64 | number {
    const { bytes, end } = this
    const start = this.at
    const isNegative = bytes[start] === S.MINUS
    const digitsStart = S.isDigit(bytes[start]) ? start : start + 1
    let at = digitsStart
    let magnitude = 0
    for (; at < end && S.isDigit(bytes[at]); at++) magnitude = magnitude * 10 + (bytes[at] - S.ZERO)
    const digitsEnd = at
    while (at < end && S.continuesNumber(bytes[at])) at++
    this.at = at

    const isUnsigned = at === digitsEnd + 1 && bytes[digitsEnd] === LOWER_U
    if (digitsEnd === digitsStart || (at > digitsEnd && !isUnsigned)) return this.finishDouble(start, digitsEnd)
    if (isUnsigned && isNegative) this.fail(`${this.tokenFrom(start)} is unsigned, so it cannot be negative`, start)
    if (digitsEnd - digitsStart <= exactDigits) {
      return isUnsigned ? new Uint64(BigInt(magnitude)) : BigInt(isNegative ? -magnitude : magnitude)
    }
    // An endless run of digits is refused without being converted.
    const value = magnitude > 2 ** 65 ? 1n << 65n : BigInt(bytes.toString("latin1", start, digitsEnd))
    if (isUnsigned ? isUint64(value) : isInt64(value)) return isUnsigned ? new Uint64(value) : value
    const token = this.tokenFrom(start)
    const advice = isUint64(value) ? `: write ${token}u for a uint64` : ""
    this.fail(`${token} is out of range for ${isUnsigned ? "uint64" : "int64"}${advice}`, start)
  }

  private finishDouble(start: number, digitsEnd: number): number {
    const next = this.bytes[digitsEnd]
    // Checking the byte after the digits keeps out JavaScript's own forms, such as 0x10 and -Infinity.
    const isDecimal = digitsEnd < this.at && (next === S.DOT || (next | 0x20) === LOWER_E)
    const value = isDecimal ? Number(this.bytes.toString("latin1", start, this.at)) : NaN
    // As in YTsaurus, a double too large to hold rounds to infinity.
    if (!Number.isNaN(value)) return value
    this.fail(`${this.tokenFrom(start)} is not a number: if it is a string, put it in double quotes`, start)
  }

  private tokenFrom(start: number): string {
    return excerpt(this.bytes.toString("latin1", start, this.at))
  }

  /** Reads a marker and the varint after it into `word`. */
  private readVarint(): void {
    const start = this.at
    let at = start + 1
    let low = 0
    let high = 0
    for (let shift = 0; ; shift += 7) {
      if (at >= this.end) this.failAtEnd("The input ends inside a binary value", start)
      const byte = this.bytes[at++]
      if (shift === 63 && byte > 1) this.fail("A binary integer has more than 64 bits", start)
      const bits = byte & 0x7f
      if (shift < 32) low |= bits << shift
      if (shift >= 28) high |= shift === 28 ? bits >> 4 : bits << (shift - 32)
      if (byte < 0x80) break
    }
    this.at = at
    word.setInt32(0, low, true)
    word.setInt32(4, high, true)
  }

  protected readBinaryInt64(): bigint {
    this.readVarint()
    const low = word.getInt32(0, true)
    const high = word.getInt32(4, true)
    const sign = -(low & 1)
    word.setInt32(0, ((low >>> 1) | (high << 31)) ^ sign, true)
    word.setInt32(4, (high >>> 1) ^ sign, true)
    return word.getBigInt64(0, true)
  }

  protected readBinaryUint64(): Uint64 {
    this.readVarint()
    return new Uint64(word.getBigUint64(0, true))
  }

  protected readBinaryDouble(): number {
    if (this.at + 9 > this.end) this.failAtEnd("The input ends inside a binary value", this.at)
    const value = this.bytes.readDoubleLE(this.at + 1)
    this.at += 9
    return value
  }

  protected readBinaryString(isKey: boolean): string {
    const marker = this.at
    this.readVarint()
    const zigzag = word.getInt32(0, true)
    if ((zigzag & 1) !== 0 || word.getInt32(4, true) !== 0) {
      this.fail("A binary string has a length that is negative or too large", marker)
    }
    const start = this.at
    const length = zigzag >>> 1
    if (start + length > this.end) this.failAtEnd(`The input ends inside a binary string of ${length} bytes`, marker)
    this.at = start + length
    return this.text(start, this.at, isKey)
  }
}
