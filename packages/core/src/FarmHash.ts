/** YTsaurus's `farm_hash`, bit for bit. The result is an unsigned 64-bit integer. */
import type { Yson } from "@weir/yson"
import { combine, fingerprint } from "./internal/fingerprints.ts"

const SEED = 0xdeadc0den

/** `farm_hash(...values)`. Throws `IllegalArgument` for a list, a map, or a value with attributes. */
export const hash = (values: ReadonlyArray<Yson.Value>): bigint => {
  let result = SEED
  for (const value of values) result = combine(result, fingerprint(value))
  return result ^ BigInt(values.length)
}
