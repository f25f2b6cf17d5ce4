// NYT::NFlow::TQueueSource
import { Parameters } from "@weir/core"
import type { Source } from "@weir/runtime"
import type { Queues, YtError } from "@weir/yt-client"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import * as Semaphore from "effect/Semaphore"
import { commitsTo } from "../../Clusters.ts"
import type { Place } from "../../places.ts"
import { asInput, type Fault, RETRY_MILLIS, withRetries, mismatch } from "../faults.ts"
import { openDynamic, capitalized } from "../nodes.ts"
import { defineClass, refuse } from "../Settings.ts"
import { Consumer } from "./Consumer.ts"
import { DEFAULT_META_COLUMN } from "./meta.ts"
import { startingOffset } from "./positions.ts"
import { type Limit, type Pulled, Puller } from "./Puller.ts"
import { QueuePartition, type Shared } from "./QueuePartition.ts"
import { type MetaSettings, RowReader } from "./RowReader.ts"

interface Setup {
  readonly queue: Place
  readonly consumer: Place
  readonly advancesInCommit: boolean
  readonly finite: boolean
  readonly filter: ReadonlyArray<readonly [number, number]> | undefined
  readonly meta: MetaSettings
  readonly recountMillis: number
  readonly retryMillis: number
}

const PULLS_AT_ONCE = 16
const MAX_BYTES_IN_A_PULL = 64 * 1024 ** 2

const Ranges = Schema.Array(Schema.Tuple([Parameters.Size, Parameters.Size]))

const chosenPartitions = ({ queue, filter }: Setup): Effect.Effect<Array<Queues.Partition>, YtError> =>
  Effect.map(queue.cluster.queues.partitions(queue.path), (all) =>
    all.filter(({ index }) => filter?.some(([begin, end]) => begin <= index && index < end) ?? true),
  )

/** Makes the check for tablets that have come or gone, and for one that has become shorter than its offset. */
const watch = (setup: Setup, partitions: ReadonlyArray<QueuePartition>, openedAt: number): Effect.Effect<boolean> => {
  let lookedAt = openedAt
  const look = chosenPartitions(setup).pipe(
    Effect.map(
      (found) => found.length !== partitions.length || found.some(({ end }, at) => end < partitions[at].offset),
    ),
    Effect.catch((error) => Effect.as(Effect.logWarning(`Could not look for new partitions. ${error.message}`), false)),
  )
  return Effect.gen(function* () {
    if ((yield* Clock.currentTimeMillis) - lookedAt < setup.recountMillis) return false
    const changed = yield* look
    lookedAt = yield* Clock.currentTimeMillis
    return changed
  })
}

/** `ends` keeps those of a finite source for the whole run, in which it may be opened several times. */
const open = Effect.fnUntraced(function* (
  setup: Setup,
  ends: Map<number, number>,
  { schema, positions }: Source.OpenOptions,
): Effect.fn.Return<Array<QueuePartition>, Fault, Scope.Scope> {
  const queue = yield* openDynamic(setup.queue, "queue")
  const reader = yield* RowReader.make(schema, queue, setup.meta)
  const consumer = yield* Consumer.open(setup.consumer, queue)
  const chosen = (yield* chosenPartitions(setup)).filter(({ index }) => ends.size === 0 || ends.has(index))
  if (chosen.length === 0)
    return yield* mismatch(`${capitalized(queue.label)} has no partition that partition_filter lets through.`)
  if (setup.finite && ends.size === 0) for (const { index, end } of chosen) ends.set(index, end)
  const offsets = yield* consumer.offsets(chosen.map(({ index }) => index))

  const partitions: Array<QueuePartition> = []
  const hasChanged = setup.finite ? Effect.succeed(false) : watch(setup, partitions, yield* Clock.currentTimeMillis)
  const shared: Shared = { consumer, reader, advancesInCommit: setup.advancesInCommit, hasChanged }
  const permits = yield* Semaphore.make(PULLS_AT_ONCE)
  const pull = (partition: number, offset: number, { rows, bytes }: Limit): Effect.Effect<Pulled, Fault> => {
    const options = { partition, offset, maxRows: rows, maxDataWeight: Math.min(bytes, MAX_BYTES_IN_A_PULL) }
    const pulled = withRetries(permits.withPermit(consumer.pull(reader.schema, options)), setup.retryMillis)
    return Effect.mapError(pulled, (error) => consumer.explain(error))
  }
  let previous: Puller | undefined
  for (const [at, partition] of chosen.entries()) {
    const { index } = partition
    const id = `${consumer.queueCluster}:${queue.path}/${index}`
    const position = positions.get(id)
    const offset = yield* startingOffset(consumer, partition, position, offsets[at])
    const end = ends.get(index) ?? Infinity
    const puller = new Puller((from, limit) => pull(index, from, limit), offset, end, yield* Effect.scope)
    if (previous !== undefined) previous.next = puller
    previous = puller
    const start = { id, index, offset, end, consumed: offsets[at] ?? 0, isNew: position === undefined }
    partitions.push(new QueuePartition(shared, start, puller))
  }
  return partitions
})

export const queueSource = defineClass(
  {
    required: ["queue_path", "consumer_path"],
    optional: [
      "finite",
      "partition_filter",
      "update_partition_count_period",
      "try_parse_flow_queue_meta",
      "flow_queue_meta_column",
      "ignore_malformed_flow_queue_meta",
    ],
    dynamic: ["pull_queue_timeout"],
  },
  (settings, { store }): Source.Source => {
    if (settings.has("write_time_column")) {
      refuse(
        "write_time_column",
        "Weir takes a row's system time from $timestamp alone, so it would give other results.",
      )
    }
    const consumer = settings.place("consumer_path")
    const parsesMeta = settings.flag("try_parse_flow_queue_meta", true)
    const setup: Setup = {
      queue: settings.place("queue_path"),
      consumer,
      advancesInCommit: commitsTo(store, consumer.cluster),
      finite: settings.flag("finite"),
      filter: settings.get("partition_filter", Ranges),
      meta: {
        column: parsesMeta ? (settings.text("flow_queue_meta_column") ?? DEFAULT_META_COLUMN) : undefined,
        ignoreMalformed: settings.flag("ignore_malformed_flow_queue_meta"),
      },
      recountMillis: settings.millis("update_partition_count_period") ?? 60_000,
      retryMillis: settings.millis("pull_queue_timeout") ?? RETRY_MILLIS,
    }
    const ends = new Map<number, number>()
    return {
      isLive: !setup.finite,
      givesWatermarks: parsesMeta,
      open: (options) => asInput(open(setup, ends, options)),
    }
  },
)
