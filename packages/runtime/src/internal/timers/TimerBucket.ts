import type { Cell, Key, UnixTime } from "@weir/core"
import type { Batch } from "@weir/core/unstable"
import type * as Store from "../../Store.ts"
import { FREE, HashIndex } from "../packed/HashIndex.ts"
import { rowToText } from "../commit/rowText.ts"

/** Follows the key in a stored timer that is not to collapse with its equals. JSON never holds a raw line feed. */
export const SERIAL_SEPARATOR = "\n"

// A timer's fields. Its key's cells follow them.
const HASH_CODE = 0
const EVENT_TIME = 1
const SERIAL = 2
const KEY = 3

/** So many timers are searched without an index. */
const FEW = 8

/** The timers of one trigger, in the order in which they came. They lie in one list, which is cheap to collect. */
export class TimerBucket {
  readonly trigger: UnixTime.UnixTime
  count = 0
  /** The timers before this have fired. */
  taken = 0
  /** The timers before this have gone to the store, unless they fired first. */
  stored = 0
  /** The timers before this had fired by the last commit. */
  removed = 0
  /** Stored timers whose event time was lowered since. */
  lowered: Set<number> | undefined
  readonly #stride: number
  readonly #fields: Array<Cell.Cell> = []
  #index: HashIndex | undefined
  #indexed = 0

  constructor(trigger: UnixTime.UnixTime, keyWidth: number) {
    this.trigger = trigger
    this.#stride = KEY + keyWidth
  }

  /** `serial` tells equal timers apart where deduplication is off, and is otherwise empty. */
  add({ hashCode, plain }: Key.Key, eventTime: number, serial: string): void {
    this.#fields.push(hashCode, eventTime, serial)
    for (let column = 0; column < plain.length; column++) this.#fields.push(plain[column])
    this.count++
  }

  /** The number of the key's timer that has not fired, or -1. */
  find(key: Key.Key): number {
    if (this.count <= FEW) {
      for (let timer = this.taken; timer < this.count; timer++) if (this.#hasKey(timer, key)) return timer
      return -1
    }
    const index = (this.#index ??= new HashIndex())
    for (; this.#indexed < this.count; this.#indexed++) {
      index.add(this.#fields[this.#indexed * this.#stride + HASH_CODE] as number, this.#indexed)
    }
    const { hashCode } = key
    for (let slot = index.probe(hashCode); index.valueAt(slot) !== FREE; slot = index.probeAfter(hashCode, slot)) {
      const timer = index.valueAt(slot)
      if (timer >= this.taken && this.#hasKey(timer, key)) return timer
    }
    return -1
  }

  eventTime(timer: number): UnixTime.UnixTime {
    return this.#fields[timer * this.#stride + EVENT_TIME] as UnixTime.UnixTime
  }

  setEventTime(timer: number, eventTime: number): void {
    this.#fields[timer * this.#stride + EVENT_TIME] = eventTime
  }

  plainKey(timer: number): Cell.Row {
    return this.#fields.slice(timer * this.#stride + KEY, (timer + 1) * this.#stride)
  }

  storedKey(timer: number): string {
    const serial = this.#fields[timer * this.#stride + SERIAL] as string
    return rowToText(this.plainKey(timer)) + (serial && SERIAL_SEPARATOR + serial)
  }

  toStored(timer: number): Store.Timer {
    return { trigger: this.trigger, key: this.storedKey(timer), eventTime: this.eventTime(timer) }
  }

  #hasKey(timer: number, { plain }: Key.Key): boolean {
    const start = timer * this.#stride + KEY
    for (let column = 0; column < plain.length; column++) {
      const cell = this.#fields[start + column]
      if (cell !== plain[column] && !(Number.isNaN(cell) && Number.isNaN(plain[column]))) return false
    }
    return true
  }
}

/** For the handler. */
export class DueTimer implements Batch.Timer {
  declare readonly streamId: string
  declare readonly key: Key.Key
  declare readonly trigger: UnixTime.UnixTime
  declare readonly eventTime: UnixTime.UnixTime
  declare readonly systemTime: UnixTime.UnixTime
  declare private readonly bucket: TimerBucket
  declare private readonly number: number

  constructor(streamId: string, keys: Key.Layout, bucket: TimerBucket, number: number, now: UnixTime.UnixTime) {
    this.streamId = streamId
    this.key = keys.fromPlain(bucket.plainKey(number))
    this.trigger = bucket.trigger
    this.eventTime = bucket.eventTime(number)
    this.systemTime = now
    this.bucket = bucket
    this.number = number
  }

  get id(): string {
    return `${this.streamId}:${this.trigger}:${this.bucket.storedKey(this.number)}`
  }
}
