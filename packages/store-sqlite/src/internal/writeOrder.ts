import type { RowChanges } from "@weir/runtime"

const MIN_ROWS_TO_SORT = 1024

/**
 * The indexes of the changes, in an order that brings together the rows of one page. That works for keys which start
 * with a number, such as a hash. It is a stable counting sort, into as many ranges of that number as there are rows.
 */
export const writeOrder = (changes: RowChanges.RowChanges): Uint32Array => {
  const count = changes.length
  const order = new Uint32Array(count)
  for (let row = 0; row < count; row++) order[row] = row
  if (count < MIN_ROWS_TO_SORT || typeof changes.keyAt(0)[0] === "string") return order
  const ranks = new Float64Array(count)
  let [least, most] = [Infinity, -Infinity]
  for (let row = 0; row < count; row++) {
    const rank = (ranks[row] = Number(changes.keyAt(row)[0]))
    least = Math.min(least, rank)
    most = Math.max(most, rank)
  }
  const scale = (count - 1) / (most - least)
  if (!(scale > 0 && scale < Infinity)) return order
  const starts = new Uint32Array(count + 1)
  for (let row = 0; row < count; row++) starts[(ranks[row] = Math.floor((ranks[row] - least) * scale)) + 1]++
  for (let range = 1; range < count; range++) starts[range] += starts[range - 1]
  for (let row = 0; row < count; row++) order[starts[ranks[row]]++] = row
  return order
}
