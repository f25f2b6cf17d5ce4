import { InputError, type Source } from "@weir/runtime"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { Cluster, millisOf } from "../client/Cluster.ts"
import { Fault, refusing } from "../client/Fault.ts"
import { groupOf, type GroupSource, sharers } from "../group/group.ts"
import type { Options } from "../sourceOptions.ts"
import { makeDecoder } from "./decoders.ts"
import { openFeed } from "./feeding.ts"
import { OffsetCommitter } from "./OffsetCommitter.ts"
import { PartitionReader, type Reading } from "./PartitionReader.ts"
import { positionFromText } from "./positions.ts"

const MAX_OPENED_AT_ONCE = 16

const chosen = ({ partitions }: Options, count: number): Array<number> =>
  Array.from({ length: count }, (_, index) => index).filter(
    (index) => partitions?.some(([begin, end]) => begin <= index && index < end) ?? true,
  )

/** Ends when the topic has partitions to read beyond the `known` ones. */
const awaitGrowth = Effect.fnUntraced(function* (
  cluster: Cluster,
  options: Options,
  known: number,
): Effect.fn.Return<void, Fault> {
  while (true) {
    yield* Effect.sleep(millisOf(options.partitionCheckPeriod ?? "1 minute"))
    const { leaders } = yield* cluster.persist(cluster.topic(options.topic, 0))
    if (chosen(options, leaders.length).length > known) return
  }
})

const open = Effect.fnUntraced(function* (
  sharer: GroupSource,
  { schema, positions, passesBadRows, shard }: Source.OpenOptions,
): Effect.fn.Return<ReadonlyArray<Source.Partition>, Fault, Scope.Scope> {
  const { options } = sharer
  const reading: Reading = {
    decode: yield* refusing(() => makeDecoder(options.format ?? "json", schema)),
    badRows: options.dropBadRows ? "drop" : passesBadRows ? "pass" : "fail",
  }
  const cluster = yield* Cluster.acquire(options.connection)
  const topic = yield* cluster.persist(cluster.topic(options.topic, 0))
  const indexes = chosen(options, topic.leaders.length).filter((index) => shard === undefined || index === shard)
  if (indexes.length === 0) {
    return yield* new Fault({ message: `None of its ${topic.leaders.length} partitions is among those to read.` })
  }
  const committer = new OffsetCommitter(cluster, options.group, topic.name, () => sharer.membership())
  yield* committer.start()
  let partitionsChanged = false
  if (shard === undefined && !options.finite) {
    const watch = Effect.map(awaitGrowth(cluster, options, indexes.length), () => (partitionsChanged = true))
    // The feeds report a topic that is gone.
    yield* Effect.forkScoped(Effect.ignore(watch))
  }
  const openPartition = Effect.fnUntraced(function* (
    index: number,
  ): Effect.fn.Return<Source.Partition, Fault, Scope.Scope> {
    const id = `${topic.name}/${index}`
    const name = `topic ${topic.name}, partition ${index}`
    const stored = positions.get(id)
    const place = { cluster, options, topic, index, name }
    const { feed, end } = yield* openFeed(place, stored === undefined ? undefined : positionFromText(stored))
    const reader = new PartitionReader(name, feed, end, reading)
    return {
      id,
      name,
      read: (limit) =>
        Effect.mapBoth(reader.read(limit), {
          onSuccess: (chunk) => (partitionsChanged ? { ...chunk, partitionsChanged } : chunk),
          onFailure: ({ message }) => new InputError({ message }),
        }),
      unread: () => reader.unread(),
      afterCommit: (position) => Effect.sync(() => committer.note(index, positionFromText(position).offset)),
    }
  })
  return yield* Effect.forEach(indexes, openPartition, { concurrency: MAX_OPENED_AT_ONCE })
})

export const makeSource = (options: Options): Source.Source => {
  const sharer: GroupSource = { options, membership: () => undefined }
  const source: Source.Source = {
    name: `the topic ${options.topic}`,
    isLive: !options.finite,
    group: (sources, applicant) => groupOf(options, sources, applicant),
    open: (opening) =>
      Effect.mapError(
        open(sharer, opening),
        ({ message }) => new InputError({ message: `Cannot read the topic ${options.topic}. ${message}` }),
      ),
  }
  sharers.set(source, sharer)
  return source
}
