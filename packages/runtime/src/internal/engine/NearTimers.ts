import { type Batch, type Key, KeyMap, type UnixTime } from "@weir/core"
import TinyQueue from "tinyqueue"
import type * as Store from "../../Store.ts"
import { EventTimeCounts } from "./eventTimes.ts"
import { rowToText } from "./rowText.ts"

/** Follows the key in a stored timer that is not to collapse with its equals. JSON never holds a raw line feed. */
export const SERIAL_SEPARATOR = "\n"

export class PendingTimer implements Batch.Timer {
  declare readonly streamId: string
  declare readonly key: Key.Key
  declare readonly trigger: UnixTime.UnixTime
  declare eventTime: UnixTime.UnixTime
  declare systemTime: UnixTime.UnixTime
  /** Tells equal timers apart where deduplication is off; otherwise empty. */
  declare readonly serial: string
  /** Its form in the store, once it is there. */
  declare stored: Store.Timer | undefined
  declare dirty: boolean
  declare fired: boolean

  constructor(
    { streamId, key, trigger, eventTime }: Batch.OutputTimer,
    serial: string,
    stored: Store.Timer | undefined,
  ) {
    this.streamId = streamId
    this.key = key
    this.trigger = trigger
    this.eventTime = this.systemTime = eventTime
    this.serial = serial
    this.stored = stored
    this.dirty = this.fired = false
  }

  get id(): string {
    return `${this.streamId}:${this.trigger}:${this.toStored().key}`
  }

  toStored(): Store.Timer {
    const key = rowToText(this.key.plain) + (this.serial && SERIAL_SEPARATOR + this.serial)
    return { trigger: this.trigger, key, eventTime: this.eventTime }
  }
}

interface Bucket {
  readonly timers: Array<PendingTimer>
  /** It keeps those that have fired, until the whole bucket has. */
  readonly byKey: KeyMap.KeyMap<PendingTimer>
  taken: number
}

/** The timers in memory, by trigger and then in the order in which they came. */
export class NearTimers {
  size = 0
  readonly #buckets = new Map<number, Bucket>()
  readonly #triggers = new TinyQueue<number>()
  readonly #eventTimes = new EventTimeCounts()

  get nextTrigger(): number {
    return this.#triggers.peek() ?? Infinity
  }

  get earliestEventTime(): number {
    return this.#eventTimes.earliest
  }

  find(trigger: number, key: Key.Key): PendingTimer | undefined {
    const timer = this.#buckets.get(trigger)?.byKey.get(key)
    return timer?.fired ? undefined : timer
  }

  add(timer: PendingTimer): void {
    let bucket = this.#buckets.get(timer.trigger)
    if (bucket === undefined) {
      this.#buckets.set(timer.trigger, (bucket = { timers: [], byKey: KeyMap.make(), taken: 0 }))
      this.#triggers.push(timer.trigger)
    }
    bucket.timers.push(timer)
    bucket.byKey.set(timer)
    this.#eventTimes.add(timer.eventTime)
    this.size++
  }

  lowerEventTime(timer: PendingTimer, eventTime: UnixTime.UnixTime): void {
    this.#eventTimes.remove(timer.eventTime)
    this.#eventTimes.add((timer.eventTime = eventTime))
  }

  /** Removes the first timer. There must be one. */
  shift(): PendingTimer {
    const bucket = this.#buckets.get(this.nextTrigger)!
    const timer = bucket.timers[bucket.taken++]
    timer.fired = true
    if (bucket.taken === bucket.timers.length) this.#buckets.delete(this.#triggers.pop()!)
    this.#eventTimes.remove(timer.eventTime)
    this.size--
    return timer
  }
}
