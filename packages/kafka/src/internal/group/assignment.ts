export interface Claim {
  readonly memberId: string
  /** The shards that it had in `generation`. */
  readonly shards: ReadonlyArray<number>
  readonly generation: number
}

/** Gives each member an even share, and moves as few shards as that allows. Of two claims to a shard, the newer wins. */
export const assignShards = (count: number, claims: ReadonlyArray<Claim>): Map<string, Array<number>> => {
  const free = new Set(Array.from({ length: count }, (_, shard) => shard))
  const members = claims
    .toSorted((left, right) => right.generation - left.generation)
    .map(({ memberId, shards }) => ({ memberId, shards: shards.filter((shard) => free.delete(shard)) }))
    .sort((left, right) => right.shards.length - left.shards.length)
  const shareOf = (rank: number): number => Math.floor(count / members.length) + (rank < count % members.length ? 1 : 0)
  const spare = [...free, ...members.flatMap(({ shards }, rank) => shards.splice(shareOf(rank)))]
  for (const [rank, { shards }] of members.entries()) shards.push(...spare.splice(0, shareOf(rank) - shards.length))
  return new Map(members.map(({ memberId, shards }) => [memberId, shards]))
}
