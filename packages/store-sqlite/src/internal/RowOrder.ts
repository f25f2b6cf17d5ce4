import type { Unpacker } from "./packing.ts"

const FEWEST_TO_SORT = 1024

/**
 * Brings rows that share a page together, if they start with a number such as a hash. Its lists are used again, since a
 * thread that makes little other garbage would keep 64 MB of old ones.
 */
export class RowOrder {
  #positions = new Uint32Array(0)
  #sorted = new Uint32Array(0)
  #starts = new Uint32Array(0)
  #ranks = new Float64Array(0)

  /** The positions of `count` rows of `width` values from `first` on. They hold until the next call. */
  of(values: Unpacker, first: number, count: number, width: number): Uint32Array {
    if (count > this.#positions.length) this.#grow(2 * count)
    const positions = this.#positions.subarray(0, count)
    positions[0] = first
    for (let row = 1; row < count; row++) positions[row] = values.skip(positions[row - 1], width)
    return count < FEWEST_TO_SORT ? positions : this.#sort(values, positions)
  }

  /** A stable counting sort, into as many ranges of the number as there are rows. */
  #sort(values: Unpacker, positions: Uint32Array): Uint32Array {
    const count = positions.length
    const ranks = this.#ranks
    let [least, most] = [Infinity, -Infinity]
    for (let row = 0; row < count; row++) {
      const rank = (ranks[row] = values.approximate(positions[row]) ?? 0)
      least = Math.min(least, rank)
      most = Math.max(most, rank)
    }
    const scale = (count - 1) / (most - least)
    if (!(scale > 0 && scale < Infinity)) return positions
    const starts = this.#starts.fill(0, 0, count + 1)
    for (let row = 0; row < count; row++) starts[(ranks[row] = Math.floor((ranks[row] - least) * scale)) + 1]++
    for (let range = 1; range < count; range++) starts[range] += starts[range - 1]
    const sorted = this.#sorted.subarray(0, count)
    for (let row = 0; row < count; row++) sorted[starts[ranks[row]]++] = positions[row]
    return sorted
  }

  #grow(size: number): void {
    this.#positions = new Uint32Array(size)
    this.#sorted = new Uint32Array(size)
    this.#starts = new Uint32Array(size + 1)
    this.#ranks = new Float64Array(size)
  }
}
