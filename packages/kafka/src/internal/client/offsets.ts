// Asks where a partition begins and ends, and for a group's committed offset in it.
import * as Effect from "effect/Effect"
import { type Cluster, GENERAL, leaderOf } from "./Cluster.ts"
import type { Fault } from "./Fault.ts"

const TIMESTAMPS = { first: -2n, end: -1n }
const READ_UNCOMMITTED = 0

/** The end lies after the records of open transactions too. */
export const boundOf: (
  cluster: Cluster,
  topic: string,
  partitionIndex: number,
  bound: keyof typeof TIMESTAMPS,
) => Effect.Effect<number, Fault> = Effect.fnUntraced(function* (cluster, name, partitionIndex, bound) {
  const leader = yield* leaderOf(yield* cluster.topic(name), partitionIndex)
  const partitions = [{ partitionIndex, currentLeaderEpoch: -1, timestamp: TIMESTAMPS[bound] }]
  const { topics } = yield* cluster.send(leader, GENERAL, (connection) =>
    cluster.library.listOffsetsV7.api.async(connection, -1, READ_UNCOMMITTED, [{ name, partitions }]),
  )
  return Number(topics[0].partitions[0].offset)
})

/** A transaction that may still change it is a transient fault. */
export const groupOffsetOf = (
  cluster: Cluster,
  groupId: string,
  name: string,
  partition: number,
): Effect.Effect<{ readonly offset: number; readonly metadata: string | null } | undefined, Fault> => {
  const group = { groupId, memberEpoch: -1, topics: [{ name, partitionIndexes: [partition] }] }
  const answer = cluster.sendToCoordinator("group", groupId, GENERAL, (connection) =>
    cluster.library.offsetFetchV8.api.async(connection, [group], true),
  )
  return Effect.map(answer, ({ groups }) => {
    const found = groups[0].topics[0]?.partitions[0]
    if (found === undefined || found.committedOffset < 0n) return undefined
    return { offset: Number(found.committedOffset), metadata: found.metadata ?? null }
  })
}
