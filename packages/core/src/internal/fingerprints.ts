// The steps of `farm_hash`: each value's fingerprint, and the mix that folds them together.
import { createRequire } from "node:module"
import { ByteString, Yson } from "@weir/yson"
import { at, expected } from "./failures.ts"

// V8 uses machine words only where each step is cut to 64 bits on the spot. A helper for that is ten times slower.
const mixWord = (word: bigint): bigint => {
  const once = BigInt.asUintN(64, word * 0x9ddfea08eb382d69n)
  const twice = BigInt.asUintN(64, (once ^ (once >> 44n)) * 0x9ddfea08eb382d69n)
  return BigInt.asUintN(64, (twice ^ (twice >> 41n)) * 0x9ddfea08eb382d69n)
}

/** Mixes two words into one. It is not CityHash's `Hash128to64`. */
export const combine = (low: bigint, high: bigint): bigint => {
  const mixed = BigInt.asUintN(64, (low ^ high) * 0x9ddfea08eb382d69n)
  return mixWord(BigInt.asUintN(64, high ^ mixed ^ (mixed >> 47n)))
}

interface Addon {
  readonly fingerprint64: (input: string | Buffer) => bigint
}

// Loaded on first use, so that a program that hashes no string needs no native code.
let addon: Addon | undefined

const stringFingerprint = (text: string): bigint => {
  addon ??= createRequire(import.meta.url)("farmhash") as Addon
  if (text.isWellFormed()) return addon.fingerprint64(text)
  return addon.fingerprint64(Buffer.from(at("The string to hash", () => ByteString.toBytes(text))))
}

const doubleBits = (value: number): bigint => new BigUint64Array(Float64Array.of(value).buffer)[0]

/** The fingerprint of one scalar, before `FarmHash.hash` folds it in. Throws `IllegalArgument` for anything else. */
export const fingerprint = (value: Yson.Value): bigint => {
  if (typeof value === "string") return stringFingerprint(value)
  if (typeof value === "bigint") return mixWord(value)
  if (value instanceof Yson.Uint64) return mixWord(value.value)
  if (typeof value === "number") return mixWord(doubleBits(value))
  if (value === null || typeof value === "boolean") return value ? mixWord(1n) : 0n
  return expected("an integer, a double, a boolean, a string or null to hash", value)
}
