/**
 * YSON strings are bytes. They are held in JavaScript strings as Python's `surrogateescape` does: valid UTF-8 is
 * decoded, and each other byte becomes a lone surrogate from U+DC80 to U+DCFF.
 */
import { Buffer } from "node:buffer"
import { asBuffer, decode, describeStray, encode } from "./internal/utf8.ts"
import { YsonError } from "./YsonError.ts"

/** Never fails, and keeps a leading byte order mark. */
export const fromBytes = (bytes: Uint8Array): string => decode(asBuffer(bytes), 0, bytes.length)

/** V8 keeps typed arrays up to this size on its heap, where they are cheap to make. */
const smallArrayBytes = 64

const smallAsciiToBytes = (text: string): Uint8Array | undefined => {
  if (text.length > smallArrayBytes) return undefined
  const bytes = new Uint8Array(text.length)
  for (let index = 0; index < text.length; index++) {
    const unit = text.charCodeAt(index)
    if (unit >= 0x80) return undefined
    bytes[index] = unit
  }
  return bytes
}

const encodeOrThrow = (text: string): Uint8Array => {
  const bytes = encode(text)
  if (bytes === undefined) throw new YsonError({ reason: describeStray(text) })
  return bytes
}

/** Throws a `YsonError` for a lone surrogate that stands for no byte. */
export const toBytes = (text: string): Uint8Array => smallAsciiToBytes(text) ?? new Uint8Array(encodeOrThrow(text))

/** The one string that `fromBytes` gives for these bytes; undefined when a lone surrogate stands for no byte. */
export const normalize = (text: string): string | undefined => {
  if (text.isWellFormed()) return text
  const bytes = encode(text)
  return bytes === undefined ? undefined : fromBytes(bytes)
}

/** -1, 0 or 1 by unsigned byte order, which is YTsaurus's order and differs from that of `<`. */
export const compare = (a: string, b: string): number => {
  const shared = Math.min(a.length, b.length)
  for (let index = 0; index < shared; index++) {
    const left = a.charCodeAt(index)
    const right = b.charCodeAt(index)
    if (left === right) continue
    // Below the surrogates, UTF-16 and UTF-8 agree on order.
    if (left < 0xd800 && right < 0xd800) return left < right ? -1 : 1
    return Buffer.compare(encodeOrThrow(a), encodeOrThrow(b))
  }
  return Math.sign(a.length - b.length)
}
