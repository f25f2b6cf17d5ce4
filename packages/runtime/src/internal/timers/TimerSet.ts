import type { Key, UnixTime } from "@weir/core"
import type { Batch } from "@weir/core/unstable"
import TinyQueue from "tinyqueue"
import type * as Store from "../../Store.ts"
import { EventTimeCounts } from "./eventTimes.ts"
import { DueTimer, TimerBucket } from "./TimerBucket.ts"

/** Timers in memory, by trigger and then in the order in which they came, and how they differ from the store's. */
export class TimerSet {
  size = 0
  /** How many timers the next commit sets or removes. */
  changes = 0
  readonly #streamId: string
  readonly #keys: Key.Layout
  readonly #buckets = new Map<number, TimerBucket>()
  readonly #changed = new Set<TimerBucket>()
  readonly #triggers = new TinyQueue<number>()
  readonly #eventTimes = new EventTimeCounts()

  constructor(streamId: string, keys: Key.Layout) {
    this.#streamId = streamId
    this.#keys = keys
  }

  get nextTrigger(): number {
    return this.#triggers.peek() ?? Infinity
  }

  get earliestEventTime(): number {
    return this.#eventTimes.earliest
  }

  /** Gives whether an equal timer waits. If so, that one has the earlier of the two event times from now on. */
  absorb({ trigger, key, eventTime }: Batch.OutputTimer): boolean {
    const bucket = this.#buckets.get(trigger)
    const timer = bucket?.find(key) ?? -1
    if (bucket === undefined || timer < 0) return false
    if (eventTime >= bucket.eventTime(timer)) return true
    this.#eventTimes.remove(bucket.eventTime(timer))
    this.#eventTimes.add(eventTime)
    bucket.setEventTime(timer, eventTime)
    if (timer < bucket.stored && !bucket.lowered?.has(timer)) {
      bucket.lowered = (bucket.lowered ?? new Set()).add(timer)
      this.#changed.add(bucket)
      this.changes++
    }
    return true
  }

  add(timer: Batch.OutputTimer, serial: string): void {
    const bucket = this.#put(timer, serial)
    if (bucket.count === bucket.stored + 1) this.#changed.add(bucket)
    this.changes++
  }

  /** For a timer that was read from the store, before any is added. */
  restore(timer: Batch.OutputTimer, serial: string): void {
    this.#put(timer, serial).stored++
  }

  /** Removes the first timer. There must be one. */
  shift(now: UnixTime.UnixTime): Batch.Timer {
    const bucket = this.#buckets.get(this.nextTrigger)!
    const timer = bucket.taken++
    if (timer >= bucket.stored) this.changes--
    else if (!bucket.lowered?.delete(timer)) this.changes++
    if (timer === bucket.removed) this.#changed.add(bucket)
    if (bucket.taken === bucket.count) {
      this.#buckets.delete(this.#triggers.pop()!)
      if (bucket.stored <= bucket.removed) this.#changed.delete(bucket)
    }
    this.#eventTimes.remove(bucket.eventTime(timer))
    this.size--
    return new DueTimer(this.#streamId, this.#keys, bucket, timer, now)
  }

  /** Adds its changes to the lists, and from then on takes them for stored. */
  flush(fired: Array<Store.Timer>, set: Array<Store.Timer>): void {
    for (const bucket of this.#changed) {
      const { count, taken, stored, removed, lowered = [] } = bucket
      for (let timer = removed; timer < Math.min(taken, stored); timer++) fired.push(bucket.toStored(timer))
      for (const timer of lowered) set.push(bucket.toStored(timer))
      for (let timer = Math.max(taken, stored); timer < count; timer++) set.push(bucket.toStored(timer))
      bucket.stored = count
      bucket.removed = taken
      bucket.lowered = undefined
    }
    this.#changed.clear()
    this.changes = 0
  }

  #put({ trigger, key, eventTime }: Batch.OutputTimer, serial: string): TimerBucket {
    let bucket = this.#buckets.get(trigger)
    if (bucket === undefined) {
      this.#buckets.set(trigger, (bucket = new TimerBucket(trigger, key.plain.length)))
      this.#triggers.push(trigger)
    }
    bucket.add(key, eventTime, serial)
    this.#eventTimes.add(eventTime)
    this.size++
    return bucket
  }
}
