// A cell as a record's key, and the partition that Java's producer picks for it.
import { Buffer } from "node:buffer"
import type { Cell } from "@weir/core"
import { ByteString } from "@weir/yson"

const MULTIPLIER = 0x5bd1e995
const SEED = 0x9747b28c

/**
 * The client's `compatibilityPartitioner` computes this on `bigint`s that it never cuts to 32 bits. It takes 3 µs for a
 * UUID, over ten times as long, and 5 ms for a key of 10 kB; and under sharing every message is hashed. Tests compare this
 * with it, and with Java's producer.
 */
const murmur2 = (bytes: Uint8Array, length: number): number => {
  let hash = SEED ^ length
  let at = 0
  for (; at + 4 <= length; at += 4) {
    const word = Math.imul(bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24), MULTIPLIER)
    hash = Math.imul(hash, MULTIPLIER) ^ Math.imul(word ^ (word >>> 24), MULTIPLIER)
  }
  if (at < length) {
    for (let shift = 0; at < length; at++, shift += 8) hash ^= bytes[at] << shift
    hash = Math.imul(hash, MULTIPLIER)
  }
  hash = Math.imul(hash ^ (hash >>> 13), MULTIPLIER)
  return hash ^ (hash >>> 15)
}

const scratch = Buffer.alloc(256)

const hashOf = (text: string): number => {
  let at = 0
  if (text.length <= scratch.length) {
    for (let code; at < text.length && (code = text.charCodeAt(at)) < 0x80; at++) scratch[at] = code
  }
  if (at === text.length) return murmur2(scratch, at)
  const bytes = ByteString.toBytes(text)
  return murmur2(bytes, bytes.length)
}

/** A string is its bytes, and an integer its decimal digits. A null has no key. */
export const keyOf = (cell: Cell.Cell): string | null => (cell === null ? null : String(cell))

/** A null goes where the empty key does, so that its rows stay together. */
export const partitionOf = (key: string | null, count: number): number => (hashOf(key ?? "") & 0x7fffffff) % count
