// The status from a store alone. It only reads.
import { Plan } from "@weir/core/unstable"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type { StoreError } from "../../Errors.ts"
import type * as Store from "../../Store.ts"
import { decoding, readMarks, retrying } from "../commit/CheckpointStore.ts"
import type { PartitionMark } from "../sources/PartitionCursor.ts"
import { takeCensus } from "./census.ts"
import { compose } from "./compose.ts"
import {
  type Facts,
  findLocal,
  isFacts,
  lowestBy,
  NO_FACTS,
  type PartitionFacts,
  STATUS_MARK,
  sumCounters,
} from "./facts.ts"
import type { Status } from "./model.ts"

type Marks = ReadonlyMap<string, string>

const markIn = <A>(marks: Marks, name: string): A | undefined => JSON.parse(marks.get(name) ?? "null") ?? undefined

const partitionsIn = (marks: Marks, { id: computationId, source, inputs }: Plan.Step): Array<PartitionFacts> =>
  (source ? [...inputs.keys()] : []).flatMap((sourceId) => {
    const bound = Math.floor(source!.latenessMillis / 1000)
    const stored = markIn<Array<[string, PartitionMark]>>(marks, `source/${computationId}/${sourceId}`) ?? []
    return stored.map(([id, { latest, closed, promised }]) => ({
      computationId,
      sourceId,
      id,
      name: `partition ${id} of ${computationId}/${sourceId}`,
      state: closed ? "closed" : "unknown",
      watermark: Math.max(
        0,
        source!.usesSourceWatermark && promised ? promised : Math.min(latest - bound, promised ?? Infinity),
      ),
      latestEventTime: latest,
      lastWritten: 0,
      movedAt: null,
      unread: null,
    }))
  })

/** For a store of a release that kept no status: what the marks that every release writes can tell. */
const inferFacts = (marks: Marks, { steps }: Plan.Plan): Facts => {
  const partitions = steps.flatMap((step) => partitionsIn(marks, step))
  const inputs = steps.flatMap((step) =>
    Plan.inputStreamsOf(step).map((streamId) => {
      const computationId = step.id
      const watermark = markIn<{ watermark: number }>(marks, `inbox/${computationId}/${streamId}`)?.watermark ?? 0
      return { computationId, streamId, watermark, waiting: 0 }
    }),
  )
  const levelOf = (computationId: string, streamId: string): number | undefined =>
    findLocal(inputs, computationId, streamId)?.watermark ??
    markIn(marks, `timers/${computationId}/${streamId}/watermark`)
  const timers = steps.flatMap(({ id: computationId, timers: own }) =>
    own.map(({ id: streamId, timeType, watches }) => {
      const levels = [...watches].map(([id, delay]) => (levelOf(computationId, id) ?? 0) - Math.floor(delay / 1000))
      const dueThrough = timeType === "event_time" ? Math.max(0, lowestBy(levels, Number) ?? 0) : 0
      return { computationId, streamId, watermark: levelOf(computationId, streamId) ?? 0, dueThrough }
    }),
  )
  const streams = steps.flatMap((step) =>
    [...step.outputs.keys()].map((id) => {
      const parents = Plan.parentsOf(step, id)
      const own = partitions.filter((each) => each.computationId === step.id && parents.includes(each.sourceId))
      const upstream = step.source
        ? own.flatMap(({ state, watermark }) => (state === "closed" ? [] : watermark))
        : parents.flatMap((parent) => levelOf(step.id, parent) ?? [])
      const read = inputs.flatMap(({ streamId, watermark }) => (streamId === id ? watermark : []))
      return { id, watermark: Math.max(lowestBy(upstream, Number) ?? 0, ...read) }
    }),
  )
  return { ...NO_FACTS, state: "unknown", partitions, streams, inputs, timers }
}

const factsIn = (marks: Marks, plan: Plan.Plan): Facts => {
  const mark = markIn(marks, STATUS_MARK)
  if (isFacts(mark)) return mark
  return [...marks.keys()].some((name) => name.startsWith("source/")) ? inferFacts(marks, plan) : NO_FACTS
}

export const readStatus = Effect.fnUntraced(function* (
  store: Store.Service,
  pipeline: string,
  plan: Plan.Plan,
  limit: number,
): Effect.fn.Return<Status, StoreError> {
  const nowMillis = yield* Clock.currentTimeMillis
  const first = yield* readMarks(store, { pipeline, shard: 0 })
  const shardCount = markIn<number>(first, "shards") ?? null
  const shards = new Map<number, Facts>()
  for (let shard = 0; shard < (shardCount ?? 1); shard++) {
    const marks = shard === 0 ? first : yield* readMarks(store, { pipeline, shard })
    shards.set(shard, yield* decoding(() => factsIn(marks, plan)))
  }
  const onFailure = (path: string, { message }: StoreError): Effect.Effect<void> =>
    Effect.logWarning(`Cannot count the rows of ${path}. ${message}`)
  const census = yield* retrying(takeCensus({ store, pipeline, plan, shards: [...shards.keys()], limit, onFailure }))
  const counters = sumCounters([...shards.values()].map((facts) => facts.counters))
  return compose({ pipeline, plan, nowMillis, shardCount, shards, counters, census })
})
