import type { Unpacker } from "./parameters.ts"

const FEWEST_TO_SORT = 1024

/**
 * Brings rows that share a page together, if they start with a number such as a hash. It is a stable counting sort,
 * into as many ranges of that number as there are rows.
 */
export const nearKeyOrder = (values: Unpacker, positions: Uint32Array): Uint32Array => {
  const count = positions.length
  if (count < FEWEST_TO_SORT || values.approximate(positions[0]) === undefined) return positions
  const ranks = new Float64Array(count)
  let [least, most] = [Infinity, -Infinity]
  for (let row = 0; row < count; row++) {
    const rank = (ranks[row] = values.approximate(positions[row]) ?? 0)
    least = Math.min(least, rank)
    most = Math.max(most, rank)
  }
  const scale = (count - 1) / (most - least)
  if (!(scale > 0 && scale < Infinity)) return positions
  const starts = new Uint32Array(count + 1)
  for (let row = 0; row < count; row++) starts[(ranks[row] = Math.floor((ranks[row] - least) * scale)) + 1]++
  for (let range = 1; range < count; range++) starts[range] += starts[range - 1]
  const sorted = new Uint32Array(count)
  for (let row = 0; row < count; row++) sorted[starts[ranks[row]]++] = positions[row]
  return sorted
}
