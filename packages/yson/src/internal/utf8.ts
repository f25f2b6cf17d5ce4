import { Buffer } from "node:buffer"

/** A byte outside valid UTF-8 is held as this code unit plus the byte. */
const escapeBase = 0xdc00

export const asBuffer = (bytes: Uint8Array): Buffer =>
  Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength)

/** The length of the valid multi-byte sequence at `at`, or 0. */
const sequenceLength = (bytes: Uint8Array, at: number, end: number): number => {
  const lead = bytes[at]
  if (lead < 0xc2 || lead > 0xf4) return 0
  const length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4
  if (at + length > end) return 0
  // The second byte's range rules out overlong forms, surrogates and code points past U+10FFFF.
  const lowest = lead === 0xe0 ? 0xa0 : lead === 0xf0 ? 0x90 : 0x80
  const highest = lead === 0xed ? 0x9f : lead === 0xf4 ? 0x8f : 0xbf
  if (bytes[at + 1] < lowest || bytes[at + 1] > highest) return 0
  for (let index = 2; index < length; index++) if ((bytes[at + index] & 0xc0) !== 0x80) return 0
  return length
}

const decodeWithEscapes = (bytes: Uint8Array, start: number, end: number): string => {
  const units = Buffer.allocUnsafe(2 * (end - start))
  let size = 0
  const put = (unit: number): void => {
    units[size++] = unit
    units[size++] = unit >> 8
  }
  for (let at = start; at < end;) {
    const lead = bytes[at]
    const length = sequenceLength(bytes, at, end)
    if (length === 0) {
      put(lead < 0x80 ? lead : escapeBase + lead)
      at++
      continue
    }
    let point = lead & (0x7f >> length)
    for (let index = 1; index < length; index++) point = (point << 6) | (bytes[at + index] & 0x3f)
    if (point > 0xffff) {
      put(0xd800 + ((point - 0x10000) >> 10))
      put(0xdc00 + (point & 0x3ff))
    } else {
      put(point)
    }
    at += length
  }
  return units.toString("utf16le", 0, size)
}

export const decode = (bytes: Buffer, start: number, end: number): string => {
  const text = bytes.toString("utf8", start, end)
  return text.includes("\ufffd") ? decodeWithEscapes(bytes, start, end) : text
}

/** Writes one code point, and returns the index after it. */
export const putCodePoint = (target: Uint8Array, at: number, point: number): number => {
  if (point < 0x80) {
    target[at] = point
    return at + 1
  }
  const following = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3
  target[at++] = (0xff80 >> following) | (point >> (6 * following))
  for (let shift = 6 * (following - 1); shift >= 0; shift -= 6) target[at++] = 0x80 | ((point >> shift) & 0x3f)
  return at
}

// With the `u` flag, only surrogates that are not part of a pair can match.
const straySurrogate = /[\ud800-\udc7f\udd00-\udfff]/u

/** The index of the first lone surrogate that stands for no byte, or -1. */
export const findStray = (text: string): number => text.search(straySurrogate)

export const describeStray = (text: string): string => {
  const unit = text.charCodeAt(findStray(text)).toString(16).toUpperCase()
  return `A string has the lone surrogate U+${unit}, which is neither a character nor a byte`
}

/** The bytes of a string, or undefined when it has a stray surrogate. They may lie in Node's shared pool. */
export const encode = (text: string): Buffer | undefined => {
  if (text.isWellFormed()) return Buffer.from(text, "utf8")
  if (findStray(text) >= 0) return undefined
  const bytes = Buffer.allocUnsafe(3 * text.length)
  let size = 0
  for (let index = 0; index < text.length; index++) {
    const point = text.codePointAt(index)!
    if (point > 0xffff) index++
    if (point >= escapeBase + 0x80 && point <= escapeBase + 0xff) bytes[size++] = point - escapeBase
    else size = putCodePoint(bytes, size, point)
  }
  return bytes.subarray(0, size)
}
