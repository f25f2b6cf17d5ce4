// Numbers the values of a key column in their order, so that a search can pick one that lies between two others.
import type { LogicalType } from "@weir/core"
import { ByteString, Yson } from "@weir/yson"

export interface Ranks {
  readonly of: (value: Yson.Value) => bigint
  readonly valueAt: (rank: bigint) => Yson.Value
  /** The rank of the greatest value. */
  readonly top: bigint
}

const INT64: Ranks = { of: (value) => value as bigint, valueAt: (rank) => rank, top: 2n ** 63n - 1n }

const UINT64: Ranks = {
  of: (value) => (value as Yson.Uint64).value,
  valueAt: (rank) => new Yson.Uint64(rank),
  top: 2n ** 64n - 1n,
}

const BOOLEAN: Ranks = { of: (value) => (value ? 1n : 0n), valueAt: (rank) => rank > 0n, top: 1n }

/** The bits of a positive double, read as an integer, rise with its value. */
const bitsOf = (value: number): bigint => new BigInt64Array(Float64Array.of(value).buffer)[0]
const fromBits = (bits: bigint): number => new Float64Array(BigInt64Array.of(bits).buffer)[0]

const DOUBLE: Ranks = {
  of: (value) => ((value as number) < 0 ? -1n : 1n) * bitsOf(Math.abs(value as number)),
  valueAt: (rank) => (rank < 0n ? -fromBits(-rank) : fromBits(rank)),
  top: bitsOf(Infinity),
}

/** Strings count as big-endian numbers of `width` bytes, so those that differ only after that share a rank. */
const strings = (width: number): Ranks => ({
  of: (value) => {
    const bytes = Buffer.alloc(width)
    bytes.set(ByteString.toBytes(value as string).subarray(0, width))
    return BigInt(`0x${bytes.toString("hex")}`)
  },
  valueAt: (rank) => ByteString.fromBytes(Buffer.from(rank.toString(16).padStart(2 * width, "0"), "hex")),
  top: 256n ** BigInt(width) - 1n,
})

/** For a scalar type. Ranks of strings are as fine as the length of `sample` needs. */
export const ranksOf = (wire: LogicalType.WireType, sample: Yson.Value): Ranks => {
  if (wire === "string") return strings(Math.max(ByteString.toBytes(sample as string).length, 1))
  return wire === "int64" ? INT64 : wire === "uint64" ? UINT64 : wire === "double" ? DOUBLE : BOOLEAN
}
