import { Key } from "@weir/core"
import type { Membership } from "../../Sharing.ts"
import type { Ownership } from "../state/Ownership.ts"

/** A shard owns the keys whose first plain column the group places in it. */
export const ownershipOf = (membership: Membership, shard: number, portion: () => number): Ownership => ({
  shard,
  shardCount: membership.count,
  portion,
  owns: (key) => membership.shardOf(key.plain[0]) === shard,
  explainMisplaced: (stepId, key) =>
    `the key ${Key.format(key)} of "${stepId}" belongs to shard ${membership.shardOf(key.plain[0])}, but the row is in ` +
    `shard ${shard}, so the key's state would be split. ${membership.placementAdvice}`,
})
