import type { Buffer } from "node:buffer"
import { decode } from "./utf8.ts"

const slots = 1024
const longestKey = 48
const cache: Array<string> = Array.from({ length: slots }, () => "")

/** Decodes a map's key. Rows repeat their keys, so most are found here, already made and hashed. */
export const decodeKey = (bytes: Buffer, start: number, end: number): string => {
  const length = end - start
  if (length > longestKey) return decode(bytes, start, end)
  let hash = length
  for (let at = start; at < end; at++) {
    const byte = bytes[at]
    if (byte >= 0x80) return decode(bytes, start, end)
    hash = (Math.imul(hash, 31) + byte) | 0
  }
  const slot = hash & (slots - 1)
  const known = cache[slot]
  if (known.length === length) {
    let index = 0
    while (index < length && known.charCodeAt(index) === bytes[start + index]) index++
    if (index === length) return known
  }
  return (cache[slot] = bytes.toString("latin1", start, end))
}
