// Reads the facts off a running shard. It changes nothing, and may come in the middle of an epoch.
import type { Topology } from "../run/assemble.ts"
import type { PartitionCursor } from "../sources/PartitionCursor.ts"
import type { CounterName, Counters, PartitionFacts, Positions } from "./facts.ts"

const STATES = { more: "reading", waiting: "waiting", end: "ended" } as const

const partitionFacts = (
  computationId: string,
  cursor: PartitionCursor,
  watermark: number,
  isIdle: boolean,
): PartitionFacts => ({
  computationId,
  sourceId: cursor.streamId,
  id: cursor.partition.id,
  name: cursor.partition.name,
  state: cursor.closed ? "closed" : isIdle ? "idle" : STATES[cursor.status],
  watermark: Math.max(0, watermark),
  latestEventTime: cursor.latest,
  lastWritten: cursor.lastWritten,
  movedAt: cursor.movedAt ?? null,
  unread: cursor.partition.unread?.() ?? null,
})

export const observe = ({ sources, transforms, channels }: Topology<unknown>, nowMillis: number): Positions => ({
  partitions: sources.flatMap((stage) =>
    stage
      .standings(nowMillis)
      .map(({ cursor, watermark, isIdle }) => partitionFacts(stage.worker.step.id, cursor, watermark, isIdle)),
  ),
  // After a restart the inboxes know more than the channel, whose watermark is not stored.
  streams: [...channels.values()].map(({ id, watermark, inboxes }) => ({
    id,
    watermark: Math.max(watermark, ...inboxes.map((inbox) => inbox.watermark)),
  })),
  inputs: transforms.flatMap(({ worker, parts }) =>
    parts.inputs.map(({ inbox: { streamId, watermark, size } }) => ({
      computationId: worker.step.id,
      streamId,
      watermark,
      waiting: size,
    })),
  ),
  timers: transforms.flatMap(({ worker, parts }) =>
    [...parts.timers.values()].map(({ id, watermark, dueTime }) => ({
      computationId: worker.step.id,
      streamId: id,
      watermark,
      dueThrough: Math.max(0, dueTime),
    })),
  ),
})

/** What has happened since the tally last took the counts. */
export const freshCounters = ({ sources, transforms, channels, box }: Topology<unknown>): Counters => {
  const counters: Partial<Record<CounterName, number>> = { deadLetters: box.added }
  for (const { id, sent } of channels.values()) counters[`sent/${id}`] = sent
  for (const { worker, rowsRead } of sources) counters[`taken/${worker.step.id}`] = rowsRead
  for (const { worker, parts, timersFired, lateMessages } of transforms) {
    counters[`taken/${worker.step.id}`] = parts.inputs.reduce((sum, { inbox }) => sum + inbox.delivered, 0)
    counters[`fired/${worker.step.id}`] = timersFired
    counters[`late/${worker.step.id}`] = lateMessages
  }
  return counters
}
