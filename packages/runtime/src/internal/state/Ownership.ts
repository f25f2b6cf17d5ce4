import type { Key } from "@weir/core"

/** The part of a pipeline that one session runs: all of it, or one shard. */
export interface Ownership {
  /** Unset where instances do not share the pipeline. */
  readonly shard: number | undefined
  readonly shardCount: number
  /** Its share of the process's memory limits. It changes as other shards come and go. */
  readonly portion: () => number
  readonly owns: (key: Key.Key) => boolean
  /** Says why a key that it does not own cannot be handled here, and what to do about it. */
  readonly explainMisplaced: (stepId: string, key: Key.Key) => string
}

export const WHOLE_PIPELINE: Ownership = {
  shard: undefined,
  shardCount: 1,
  portion: () => 1,
  owns: () => true,
  explainMisplaced: () => "",
}
