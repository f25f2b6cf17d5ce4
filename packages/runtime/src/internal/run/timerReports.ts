// What the store says about a pipeline's timers. It is right after a commit.
import { Payload, UnixTime } from "@weir/core"
import type { Plan } from "@weir/core/unstable"
import * as Effect from "effect/Effect"
import type { StoreError } from "../../Errors.ts"
import type { Topology } from "./assemble.ts"
import type { CheckpointStore } from "../commit/CheckpointStore.ts"
import { decoding, retrying } from "../commit/storeCalls.ts"
import { parseKey } from "../timers/timerKeys.ts"

/** The committed timers of one timer stream, of which there is at least one. */
export interface WaitingTimers {
  readonly computationId: string
  readonly streamId: string
  readonly timeType: Plan.TimerStream["timeType"]
  readonly count: number
  readonly nextTrigger: UnixTime.UnixTime
}

/** One that is committed, and has not fired. */
export interface StoredTimer {
  readonly computationId: string
  readonly streamId: string
  /** The key's columns that are not computed. */
  readonly key: Payload.Payload
  readonly trigger: UnixTime.UnixTime
  readonly eventTime: UnixTime.UnixTime
  readonly triggerMillis: number
  readonly eventMillis: number
  readonly name: string | undefined
}

export const waitingTimers = Effect.fnUntraced(function* (
  { store, lease }: CheckpointStore,
  { transforms }: Topology,
): Effect.fn.Return<Array<WaitingTimers>, StoreError> {
  const waiting: Array<WaitingTimers> = []
  for (const { parts } of transforms) {
    for (const {
      name,
      stream: { id, timeType },
    } of parts.timers.queues) {
      const [next] = yield* retrying(store.readTimers(lease, name, { from: 0, limit: 1 }))
      if (next === undefined) continue
      const count = yield* retrying(store.countTimers(lease, name, Infinity))
      const nextTrigger = UnixTime.fromMillis(next.trigger)
      waiting.push({ computationId: parts.step.id, streamId: id, timeType, count, nextTrigger })
    }
  }
  return waiting
})

export const storedTimers = Effect.fnUntraced(function* (
  { store, lease }: CheckpointStore,
  { transforms }: Topology,
  limit: number,
): Effect.fn.Return<Array<StoredTimer>, StoreError> {
  const timers: Array<StoredTimer> = []
  for (const { parts } of transforms) {
    for (const queue of parts.timers.queues) {
      for (const stored of yield* retrying(store.readTimers(lease, queue.name, { from: 0, limit }))) {
        const { plain, name } = yield* decoding(queue.name, () => parseKey(stored.key))
        timers.push({
          computationId: parts.step.id,
          streamId: queue.stream.id,
          key: Payload.fromRow(parts.keys.plainSchema, plain),
          trigger: UnixTime.fromMillis(stored.trigger),
          eventTime: UnixTime.fromMillis(stored.eventTime),
          triggerMillis: stored.trigger,
          eventMillis: stored.eventTime,
          name,
        })
      }
    }
  }
  return timers.sort((left, right) => left.triggerMillis - right.triggerMillis).slice(0, limit)
})
