// What the store says about a pipeline's timers. It is right after a commit.
import { Payload, UnixTime } from "@weir/core"
import { Plan } from "@weir/core/unstable"
import * as Effect from "effect/Effect"
import type { StoreError } from "../../Errors.ts"
import type { Topology } from "./assemble.ts"
import { type CheckpointStore, retrying } from "../commit/CheckpointStore.ts"
import { rowFromText } from "../commit/rowText.ts"
import { SERIAL_SEPARATOR } from "../timers/TimerBucket.ts"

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
}

export const waitingTimers = Effect.fnUntraced(function* (
  { store, lease }: CheckpointStore,
  { transforms }: Topology<unknown>,
): Effect.fn.Return<Array<WaitingTimers>, StoreError> {
  const waiting: Array<WaitingTimers> = []
  for (const { parts } of transforms) {
    for (const { id, name, timeType } of parts.timers.values()) {
      const [next] = yield* retrying(store.readTimers(lease, name, { from: 0, limit: 1 }))
      if (next === undefined) continue
      const count = yield* retrying(store.countTimers(lease, name, Infinity))
      const nextTrigger = UnixTime.make(next.trigger)
      waiting.push({ computationId: parts.worker.step.id, streamId: id, timeType, count, nextTrigger })
    }
  }
  return waiting
})

export const storedTimers = Effect.fnUntraced(function* (
  { store, lease }: CheckpointStore,
  { transforms }: Topology<unknown>,
  limit: number,
): Effect.fn.Return<Array<StoredTimer>, StoreError> {
  const timers: Array<StoredTimer> = []
  for (const { parts } of transforms) {
    const [computationId, keys] = [parts.worker.step.id, Plan.keysOf(parts.worker.step)]
    for (const { id: streamId, name } of parts.timers.values()) {
      for (const stored of yield* retrying(store.readTimers(lease, name, { from: 0, limit }))) {
        const key = Payload.fromRow(keys.plainSchema, rowFromText(stored.key.split(SERIAL_SEPARATOR)[0]))
        timers.push({
          computationId,
          streamId,
          key,
          trigger: UnixTime.make(stored.trigger),
          eventTime: UnixTime.make(stored.eventTime),
        })
      }
    }
  }
  return timers.sort((left, right) => left.trigger - right.trigger).slice(0, limit)
})
