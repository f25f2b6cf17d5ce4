import { type Key, TableSchema, UnixTime } from "@weir/core"
import type { Batch } from "@weir/core/unstable"
import * as Effect from "effect/Effect"
import { StoreError } from "../../Errors.ts"
import type * as Store from "../../Store.ts"
import { type Span, StoredSpans } from "./eventTimes.ts"
import {
  decoding,
  type CommitDraft,
  type CommitParticipant,
  type CheckpointStore,
  retrying,
} from "../commit/CheckpointStore.ts"
import { TimerSet } from "./TimerSet.ts"
import { rowFromText } from "../commit/rowText.ts"
import { SERIAL_SEPARATOR } from "./TimerBucket.ts"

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

const TIMER_BYTES = 64
/** Small enough that most of a page's timers fire before V8 moves them to its old space. */
const LARGEST_PAGE = 8192
/** A key holds no NUL, so no other lies between it and itself with this appended. */
const LEAST_CHARACTER = "\u0001"

/**
 * The durable timers of one timer stream. Every timer with a trigger before the *horizon* is in memory. Later ones may
 * be only in the store, and are read a page at a time. A timer that fires before the next commit is never stored.
 */
export class TimerQueue implements CommitParticipant {
  readonly #options: TimerQueueOptions
  readonly #checkpoints: CheckpointStore
  readonly #spans: StoredSpans
  #serial: number
  #horizon = 0
  /** Where the last page ended, among the stored timers whose trigger is the horizon. */
  #nextKey: string | undefined
  #near: TimerSet
  /** New timers past the horizon. Their equals may be in the store, which is where they collapse. */
  #far: TimerSet
  /** From this trigger on, the commit that is on its way changes what a page would give. */
  #changingFrom = Infinity
  /** Whether the next page starts the horizon's trigger anew, as it must if a timer was added before `#nextKey`. */
  #mustRewind = false

  private constructor(checkpoints: CheckpointStore, options: TimerQueueOptions, mark: Mark | undefined) {
    this.#options = options
    this.#checkpoints = checkpoints
    this.#near = new TimerSet(options.streamId, options.keys)
    this.#far = new TimerSet(options.streamId, options.keys)
    this.#spans = new StoredSpans(mark?.spans ?? [])
    this.#serial = mark?.serial ?? 0
  }

  static open(checkpoints: CheckpointStore, options: TimerQueueOptions): Effect.Effect<TimerQueue, StoreError> {
    const mark = checkpoints.claim<Mark>(options.name)
    const key = TableSchema.format(options.keys.plainSchema)
    if (mark !== undefined && mark.spans.length > 0 && mark.key !== key) {
      const message = `${checkpoints.store.name} holds ${options.name} with the key ${mark.key}, but group_by_schema now has ${key}. Let those timers fire under the earlier spec first.`
      return Effect.fail(new StoreError({ reason: "Invalid", message }))
    }
    const queue = new TimerQueue(checkpoints, options, mark)
    return Effect.as(queue.readPage(), queue)
  }

  get pendingRows(): number {
    return this.#near.changes + this.#far.size
  }

  get pendingBytes(): number {
    return this.pendingRows * TIMER_BYTES
  }

  /** No timer is due before this. */
  get nextTrigger(): number {
    return Math.min(this.#near.nextTrigger, this.#horizon)
  }

  /** No waiting timer has an earlier event time. */
  get earliestEventTime(): number {
    return Math.min(this.#near.earliestEventTime, this.#far.earliestEventTime, this.#spans.earliestFrom(this.#horizon))
  }

  add(timer: Batch.OutputTimer): void {
    const { deduplicate } = this.#options
    const into = timer.trigger < this.#horizon ? this.#near : this.#far
    if (deduplicate && (this.#near.absorb(timer) || (into === this.#far && into.absorb(timer)))) return
    into.add(timer, deduplicate ? "" : String(++this.#serial).padStart(16, "0"))
    if (timer.trigger === this.#horizon) this.#mustRewind = true
  }

  /** Moves timers in memory that are due by `time` to `into`, until that holds `limit`. */
  takeDue(time: number, limit: number, now: UnixTime.UnixTime, into: Array<Batch.Timer>): void {
    while (into.length < limit && this.#near.nextTrigger <= time) into.push(this.#near.shift(now))
  }

  /** Whether timers that are due by `time` may be waiting in the store. */
  needsPage(time: number): boolean {
    return this.#near.size === 0 && this.#horizon <= time
  }

  /** Whether the next page can be read only right after a commit, when the store holds the whole truth. */
  get pageNeedsCommit(): boolean {
    return this.#mustRewind || this.#unsavedFrom <= this.#horizon
  }

  /** Only with no timer in memory. The page ends before the first trigger at which the store is behind. */
  readPage(): Effect.Effect<void, StoreError> {
    const { name, streamId, keys } = this.#options
    const limit = Math.max(1, Math.min(LARGEST_PAGE, Math.floor(this.#options.limit() / 2)))
    const end = this.#unsavedFrom
    const range = { from: this.#horizon, fromKey: this.#mustRewind ? undefined : this.#nextKey, limit }
    return Effect.flatMap(retrying(this.#checkpoints.store.readTimers(this.#checkpoints.lease, name, range)), (read) =>
      decoding(() => {
        const page = read.filter(({ trigger }) => trigger < end)
        for (const { trigger, key, eventTime } of page) {
          const [cells, serial = ""] = key.split(SERIAL_SEPARATOR)
          const timer = { streamId, key: keys.fromPlain(rowFromText(cells)), trigger, eventTime } as Batch.OutputTimer
          this.#near.restore(timer, serial)
        }
        const last = page.length === limit ? page[limit - 1] : undefined
        this.#horizon = last?.trigger ?? end
        this.#nextKey = last && last.key + LEAST_CHARACTER
        // So few are left that a commit would let them all stay in memory again.
        this.#mustRewind = read.length < limit && end < Infinity
      }),
    )
  }

  flush(draft: CommitDraft): void {
    const { name, streamId, keys, limit } = this.#options
    const set: Array<Store.Timer> = []
    const fired: Array<Store.Timer> = []
    this.#far.flush(fired, set)
    this.#near.flush(fired, set)
    if (set.length + fired.length > 0) {
      const firedBefore = Math.min(this.nextTrigger, UnixTime.max + 1)
      draft.timers.set(name, { fired, firedBefore, set })
    }
    this.#spans.add(set)
    this.#spans.forgetBefore(this.nextTrigger)
    const mark: Mark = { key: TableSchema.format(keys.plainSchema), spans: this.#spans.spans, serial: this.#serial }
    draft.lazyMarks.set(name, mark)

    this.#changingFrom = this.#far.nextTrigger
    this.#far = new TimerSet(streamId, keys)
    if (this.#near.size > Math.max(1, limit())) {
      this.#horizon = this.#changingFrom = this.#near.nextTrigger
      this.#nextKey = undefined
      this.#near = new TimerSet(streamId, keys)
    }
  }

  committed(): void {
    this.#changingFrom = Infinity
  }

  get #unsavedFrom(): number {
    return Math.min(this.#far.nextTrigger, this.#changingFrom)
  }
}
