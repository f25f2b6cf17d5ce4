import type { Row } from "../Cell.ts"

// Differs between processes, so that nobody can prepare keys that collide.
const SEED = crypto.getRandomValues(new Int32Array(1))[0]

const mix = (hash: number, word: number): number => {
  const product = Math.imul(hash ^ word, 0x9e3779b1)
  return product ^ (product >>> 15)
}

/** A quick hash for tables in memory, from 0 to 2^30. It has nothing to do with `farm_hash`, and is never stored. */
export const hashCodeOf = (row: Row): number => {
  let hash = SEED
  for (let column = 0; column < row.length; column++) {
    const cell = row[column]
    if (typeof cell === "string") {
      for (let index = 0; index < cell.length; index++) hash = mix(hash, cell.charCodeAt(index))
      hash = mix(hash, cell.length)
    } else if (typeof cell === "number") hash = mix(mix(hash, cell | 0), (cell / 2 ** 32) | 0)
    else if (typeof cell === "bigint") hash = mix(mix(hash, Number(BigInt.asIntN(32, cell))), Number(cell >> 32n) | 0)
    else hash = mix(hash, cell ? 1 : 0)
  }
  return mix(hash, 0) >>> 2
}
