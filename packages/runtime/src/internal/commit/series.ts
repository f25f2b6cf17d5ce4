/** Rising numbers, of which the first is `last + step`. */
export interface Series {
  readonly last: number
  readonly step: number
}

/** Shards take turns, so that no number is given out twice. A single one counts 1, 2, 3. */
export const seriesOf = (shard: number, shardCount: number): Series => ({
  last: shard + 1 - shardCount,
  step: shardCount,
})

export const shardOfNumber = (number: number, shardCount: number): number => (number - 1) % shardCount
