import { type Batch, type Key, TableSchema, UnixTime } from "@weir/core"
import * as Effect from "effect/Effect"
import { StoreError } from "../../Errors.ts"
import type * as Store from "../../Store.ts"
import { type Span, StoredSpans } from "./eventTimes.ts"
import { decoding, type Draft, type Durable, type Ledger, retrying } from "./Ledger.ts"
import { NearTimers } from "./NearTimers.ts"
import { rowFromText } from "./rowText.ts"
import { SERIAL_SEPARATOR, timerKey } from "./TimerBucket.ts"

interface Mark {
  /** The columns that the stored keys have. */
  readonly key: string
  readonly spans: ReadonlyArray<Span>
  readonly serial: number
}

export interface TimerQueueOptions {
  readonly name: string
  readonly streamId: string
  readonly keys: Key.Layout
  readonly deduplicate: boolean
  /** How many timers may stay in memory after a commit. */
  readonly limit: () => number
}

const NEAR_TIMER_BYTES = 64
const FAR_TIMER_BYTES = 200
const LARGEST_PAGE = 50_000

/**
 * The durable timers of one timer stream. Every timer with a trigger before the *horizon* is in memory. Later ones may
 * be only in the store, and are read a page at a time. A timer that fires before the next commit is never stored.
 */
export class TimerQueue implements Durable {
  readonly #options: TimerQueueOptions
  readonly #ledger: Ledger
  readonly #spans: StoredSpans
  #serial: number
  #horizon = 0
  #near: NearTimers
  /** New timers past the horizon. Their equals may be in the store, which is where they collapse. */
  #far = new Map<string, Store.Timer>()
  #earliestFarEvent = Infinity

  private constructor(ledger: Ledger, options: TimerQueueOptions, mark: Mark | undefined) {
    this.#options = options
    this.#ledger = ledger
    this.#near = new NearTimers(options.streamId, options.keys)
    this.#spans = new StoredSpans(mark?.spans ?? [])
    this.#serial = mark?.serial ?? 0
  }

  static open(ledger: Ledger, options: TimerQueueOptions): Effect.Effect<TimerQueue, StoreError> {
    const mark = ledger.claim<Mark>(options.name)
    const key = TableSchema.format(options.keys.plainSchema)
    if (mark !== undefined && mark.spans.length > 0 && mark.key !== key) {
      const message = `${ledger.store.name} holds ${options.name} with the key ${mark.key}, but group_by_schema now has ${key}. Let those timers fire under the earlier spec first.`
      return Effect.fail(new StoreError({ reason: "Invalid", message }))
    }
    const queue = new TimerQueue(ledger, options, mark)
    return Effect.as(queue.readPage(), queue)
  }

  get pendingRows(): number {
    return this.#near.changes + this.#far.size
  }

  get pendingBytes(): number {
    return this.#near.changes * NEAR_TIMER_BYTES + this.#far.size * FAR_TIMER_BYTES
  }

  /** No timer is due before this. */
  get nextTrigger(): number {
    return Math.min(this.#near.nextTrigger, this.#horizon)
  }

  /** No waiting timer has an earlier event time. */
  get earliestEventTime(): number {
    return Math.min(this.#near.earliestEventTime, this.#earliestFarEvent, this.#spans.earliestFrom(this.#horizon))
  }

  add(timer: Batch.OutputTimer): void {
    const { deduplicate } = this.#options
    if (deduplicate && this.#near.absorb(timer)) return
    const serial = deduplicate ? "" : String(++this.#serial).padStart(16, "0")
    const { trigger, key, eventTime } = timer
    if (trigger < this.#horizon) this.#near.add(timer, serial)
    else this.#addFar({ trigger, key: timerKey(key.plain, serial), eventTime })
  }

  /** Moves timers in memory that are due by `time` to `into`, until that holds `limit`. */
  takeDue(time: number, limit: number, now: UnixTime.UnixTime, into: Array<Batch.Timer>): void {
    while (into.length < limit && this.#near.nextTrigger <= time) into.push(this.#near.shift(now))
  }

  /** Whether timers that are due by `time` may be waiting in the store. */
  needsPage(time: number): boolean {
    return this.#near.size === 0 && this.#horizon <= time
  }

  /** Only right after a commit, when the store holds the whole truth, and with no timer in memory. */
  readPage(): Effect.Effect<void, StoreError> {
    const { name, streamId, keys } = this.#options
    const limit = Math.max(1, Math.min(LARGEST_PAGE, Math.floor(this.#options.limit() / 2)))
    const read = this.#ledger.store.readTimers(this.#ledger.lease, name, { from: this.#horizon, limit })
    return Effect.flatMap(retrying(read), (page) =>
      decoding(() => {
        for (const { trigger, key, eventTime } of page) {
          const [cells, serial = ""] = key.split(SERIAL_SEPARATOR)
          const timer = { streamId, key: keys.fromPlain(rowFromText(cells)), trigger, eventTime } as Batch.OutputTimer
          this.#near.restore(timer, serial)
        }
        this.#horizon = page.length < limit ? Infinity : page[page.length - 1].trigger
      }),
    )
  }

  flush(draft: Draft): void {
    const { name, streamId, keys, limit } = this.#options
    const set = [...this.#far.values()]
    const fired: Array<Store.Timer> = []
    this.#near.flush(fired, set)
    if (set.length + fired.length > 0) {
      const firedBefore = Math.min(this.nextTrigger, UnixTime.max + 1)
      draft.timers.set(name, { fired, firedBefore, set })
    }
    this.#spans.add(set)
    this.#spans.forgetBefore(this.nextTrigger)
    const mark: Mark = { key: TableSchema.format(keys.plainSchema), spans: this.#spans.spans, serial: this.#serial }
    draft.passengers.set(name, mark)

    this.#far = new Map()
    this.#earliestFarEvent = Infinity
    if (this.#near.size > Math.max(1, limit())) {
      this.#horizon = this.#near.nextTrigger
      this.#near = new NearTimers(streamId, keys)
    }
  }

  #addFar(timer: Store.Timer): void {
    const id = timer.trigger + timer.key
    if (timer.eventTime < (this.#far.get(id)?.eventTime ?? Infinity)) this.#far.set(id, timer)
    this.#earliestFarEvent = Math.min(this.#earliestFarEvent, timer.eventTime)
  }
}
