import { Buffer } from "node:buffer"
import { BACKSLASH, digitValue, QUOTE } from "./syntax.ts"
import { decode, putCodePoint } from "./utf8.ts"

const code = (character: string): number => character.charCodeAt(0)

const controlByLetter = new Map(
  Object.entries({ a: 7, b: 8, t: 9, n: 10, v: 11, f: 12, r: 13 }).map(([letter, byte]) => [code(letter), byte]),
)
const HEX = code("x")
const SHORT_UNICODE = code("u")
const LONG_UNICODE = code("U")

/** The string between two quotes. `refuse` is called with the index of an escape that names no character. */
export const unescape = (bytes: Buffer, start: number, end: number, refuse: (at: number) => never): string => {
  const result = Buffer.allocUnsafe(end - start)
  let size = 0
  let at = start

  const countDigits = (from: number, base: number, most: number): number => {
    let count = 0
    while (count < most && from + count < end && digitValue(bytes[from + count]) < base) count++
    return count
  }
  const takeDigits = (base: number, count: number): number => {
    let value = 0
    while (count-- > 0) value = value * base + digitValue(bytes[at++])
    return value
  }
  const takeCodePoint = (digits: number): number => {
    const escapeAt = at - 2
    const point = takeDigits(16, digits)
    if (point > 0x10ffff) refuse(escapeAt)
    if (point < 0xd800 || point > 0xdfff) return point
    const pairs = digits === 4 && point < 0xdc00 && bytes[at] === BACKSLASH && bytes[at + 1] === SHORT_UNICODE
    if (!pairs || countDigits(at + 2, 16, 4) < 4) return point
    at += 2
    const low = takeDigits(16, 4)
    if (low < 0xdc00 || low > 0xdfff) refuse(escapeAt)
    return 0x10000 + ((point - 0xd800) << 10) + (low - 0xdc00)
  }

  while (at < end) {
    const byte = bytes[at++]
    if (byte !== BACKSLASH) {
      result[size++] = byte
      continue
    }
    const octal = digitValue(bytes[at])
    if (octal < 8) {
      result[size++] = takeDigits(8, countDigits(at, 8, octal < 4 ? 3 : 2))
      continue
    }
    const letter = bytes[at++]
    const unicodeDigits = letter === SHORT_UNICODE ? 4 : letter === LONG_UNICODE ? 8 : 0
    const digits = countDigits(at, 16, letter === HEX ? 2 : unicodeDigits)
    if (letter === HEX && digits > 0) result[size++] = takeDigits(16, digits)
    else if (digits > 0 && digits === unicodeDigits) size = putCodePoint(result, size, takeCodePoint(digits))
    else result[size++] = controlByLetter.get(letter) ?? letter
  }
  return decode(result, 0, size)
}

const shortEscapes = new Map([
  [QUOTE, QUOTE],
  [BACKSLASH, BACKSLASH],
  [9, code("t")],
  [10, code("n")],
  [13, code("r")],
])
const digits = Buffer.from("0123456789ABCDEF")

/** Whether a byte, or a code unit, is written as itself between quotes. */
export const isPlain = (byte: number): boolean => byte >= 0x20 && byte <= 0x7e && byte !== QUOTE && byte !== BACKSLASH

/** ASCII for between quotes, spelt as the C++ writer does: the next byte must not read as part of an escape. */
export const escape = (bytes: Uint8Array): string => {
  const result = Buffer.allocUnsafe(4 * bytes.length)
  let size = 0
  for (let index = 0; index < bytes.length; index++) {
    const byte = bytes[index]
    if (isPlain(byte)) {
      result[size++] = byte
      continue
    }
    result[size++] = BACKSLASH
    const short = shortEscapes.get(byte)
    const nextDigit = index + 1 < bytes.length ? digitValue(bytes[index + 1]) : 16
    if (short !== undefined) {
      result[size++] = short
    } else if (byte < 8 && nextDigit >= 8) {
      result[size++] = digits[byte]
    } else if (nextDigit >= 16) {
      result[size++] = HEX
      result[size++] = digits[byte >> 4]
      result[size++] = digits[byte & 15]
    } else {
      result[size++] = digits[byte >> 6]
      result[size++] = digits[(byte >> 3) & 7]
      result[size++] = digits[byte & 7]
    }
  }
  return result.toString("latin1", 0, size)
}
