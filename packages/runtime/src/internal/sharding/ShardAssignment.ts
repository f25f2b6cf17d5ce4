import type { Key } from "@weir/core"
import type { Membership } from "../../Sharing.ts"

/** A session's place among the shards of a shared pipeline. A run that is not shared has none. */
export interface ShardAssignment {
  readonly shard: number
  readonly membership: Membership
  /** Its part of the process's memory limits. It changes as other shards come and go. */
  readonly portion: () => number
}

/** Rising numbers, of which the first is `last + step`. */
export interface Series {
  last: number
  readonly step: number
}

/** The shards take turns, so no number is given out twice. Without shards this counts 1, 2, 3. */
export const seriesOf = (assignment: ShardAssignment | undefined): Series => {
  const step = assignment?.membership.count ?? 1
  return { last: (assignment?.shard ?? 0) + 1 - step, step }
}

export const shardOfNumber = ({ count }: Membership, number: number): number => (number - 1) % count

export const portionOf = (assignment: ShardAssignment | undefined, limit: number): number =>
  limit * (assignment?.portion() ?? 1)

export const owns = ({ shard, membership }: ShardAssignment, key: Key.Key): boolean =>
  membership.shardOf(key.plain[0]) === shard
