import * as Effect from "effect/Effect"
import type { StoreError } from "../../Errors.ts"
import type * as Store from "../../Store.ts"
import type { CheckpointStore } from "../commit/CheckpointStore.ts"
import type { CommitDraft, CommitParticipant } from "../commit/CommitDraft.ts"
import { retrying } from "../commit/storeCalls.ts"
import { type SortedMap, sortedMap } from "../memory/sortedMap.ts"
import { Bucket, type Entry } from "./Bucket.ts"

export interface PagedQueueOptions<A> {
  /** The name of the timer queue in the store. */
  readonly name: string
  /** How many small entries may stay in memory after a commit. */
  readonly limit: () => number
  /** Set where entries have a payload. It is called only for those that a commit finds still waiting. */
  readonly encode?: ((value: A) => string) | undefined
  /** Set if the store is known to have no entry, which saves asking it. */
  readonly isEmpty?: boolean | undefined
}

const ENTRY_BYTES = 128

/** Small enough that most of a page is taken before V8 moves it to its old space. */
const MAX_PAGE_ENTRIES = 8192
const MAX_PAGE_BYTES = 4 * 1024 ** 2

/** A key holds no NUL, so no other key lies between it and itself with this appended. */
const LEAST_CHARACTER = "\u0001"

const weightOf = ({ bytes }: Entry<unknown>): number => Math.ceil(bytes / (2 * ENTRY_BYTES))

const RECENT_BUCKETS = 32

/** Neighbouring seconds get different places. */
const recentIndex = (trigger: number): number => (trigger / 1000) & (RECENT_BUCKETS - 1)

const idOf = ({ trigger, key }: Pick<Store.Timer, "trigger" | "key">): string => `${trigger} ${key}`

/**
 * A durable priority queue, ordered by trigger and then by key, that may be much larger than memory. Every entry up to
 * the *horizon* is in memory. Later ones may be only in the store, and are read a page at a time. An entry that comes
 * and goes between two commits is never stored.
 *
 * Keys must sort by `<` as their UTF-8 bytes do, so that the order is the same wherever an entry has been.
 */
export class PagedQueue<A = never> implements CommitParticipant {
  pendingRows = 0
  pendingBytes = 0
  readonly #checkpoints: CheckpointStore
  readonly #options: PagedQueueOptions<A>
  readonly #buckets: SortedMap<number, Bucket<A>> = sortedMap((left, right) => left - right)
  #firstBucket: Bucket<A> | undefined
  /** Entries that follow each other tend to have one of a few triggers, so this saves most searches of the tree. */
  readonly #recent = Array.from<Bucket<A> | undefined>({ length: RECENT_BUCKETS })
  /** How many small entries its entries are worth. */
  #weight = 0
  #horizon = { trigger: 0, key: "" }
  #dirty: Array<Entry<A>> = []
  /** The stored entries that were taken from the front since the last commit began. */
  #taken: Array<Entry<A>> = []
  /** The stored entries that were removed from elsewhere. A page must not bring them back before the store knows. */
  #removed = new Map<string, Store.Timer>()
  #removedInFlight = new Map<string, Store.Timer>()

  constructor(checkpoints: CheckpointStore, options: PagedQueueOptions<A>) {
    this.#checkpoints = checkpoints
    this.#options = options
    if (options.isEmpty) this.#horizon.trigger = Infinity
  }

  /** No entry has an earlier trigger. It is exact unless the queue needs a page. */
  get nextTrigger(): number {
    return Math.min(this.#firstBucket?.trigger ?? Infinity, this.#horizon.trigger)
  }

  /** There must be one, and the queue must need no page for its trigger. */
  get first(): Entry<A> {
    return this.#firstBucket!.first
  }

  /** Whether the store has to be asked before `nextTrigger` is exact, or before taking an entry that is due by then. */
  needsPage(dueThrough: number): boolean {
    const trigger = this.#firstBucket?.trigger ?? Infinity
    if (trigger !== this.#horizon.trigger) return trigger > this.#horizon.trigger
    return trigger <= dueThrough && trigger < Infinity && !this.#isKnown(this.first)
  }

  /** Whether every entry that is due by this time is in memory. */
  isLoadedThrough(time: number): boolean {
    return time < this.#horizon.trigger
  }

  /** The first entries that are due by this time, in order, as far as they are in memory. */
  due(time: number, limit: number): Array<Entry<A>> {
    const due: Array<Entry<A>> = []
    const take = (entry: Entry<A>): boolean => this.#isKnown(entry) && due.push(entry) < limit
    if (this.nextTrigger > time) return due
    for (const [trigger, bucket] of this.#buckets.entries()) if (trigger > time || !bucket.every(take)) break
    return due
  }

  /** Equal entries collapse into one, which has the earlier event time. */
  add(trigger: number, key: string, eventTime: number, value?: A, valueBytes = 0): void {
    const entry = this.#findOrAdd(trigger, key, valueBytes)
    if (entry.eventTime <= eventTime) return
    entry.eventTime = eventTime
    entry.value = value
    if (entry.isDirty) return
    entry.isDirty = true
    this.#count(1, entry.bytes)
    // Entries that have come and gone must not pile up where commits are rare.
    if (this.#dirty.push(entry) > 2 * this.pendingRows + 1024) this.#dirty = this.#dirty.filter(({ isGone }) => !isGone)
  }

  /** Removes `first`. */
  shift(): void {
    const entry = this.first
    this.#delete(entry)
    if (!entry.isStored) return
    this.#taken.push(entry)
    this.#count(1, ENTRY_BYTES + entry.key.length)
  }

  /** Removes an entry wherever it is. It must have been added only once. */
  remove(trigger: number, key: string): void {
    const entry = this.#bucketAt(trigger)?.find(key)
    const timer = { trigger, key, eventTime: 0 }
    if (entry !== undefined) this.#delete(entry)
    if (entry === undefined ? this.#isKnown(timer) : !entry.isStored) return
    this.#removed.set(idOf(timer), timer)
    this.#count(1, ENTRY_BYTES + key.length)
  }

  /** Moves the horizon on. What memory has is newer than the store's, so this need not wait for a commit. */
  readPage(): Effect.Effect<void, StoreError> {
    const { store, lease } = this.#checkpoints
    const { name, encode } = this.#options
    const limit = Math.max(1, Math.min(MAX_PAGE_ENTRIES, Math.floor(this.#options.limit() / 2)))
    const bytes = encode && MAX_PAGE_BYTES
    const range = { from: this.#horizon.trigger, fromKey: this.#horizon.key + LEAST_CHARACTER, limit, bytes }
    return Effect.map(retrying(store.readTimers(lease, name, range)), (page) => {
      for (const stored of page) if (!this.#wasRemoved(stored)) this.#restore(stored)
      const isLast = bytes === undefined ? page.length < limit : page.length === 0
      const { trigger, key } = isLast ? { trigger: Infinity, key: "" } : page[page.length - 1]
      this.#horizon = { trigger, key }
    })
  }

  flush(draft: CommitDraft): void {
    const { name, encode } = this.#options
    this.#evict()
    const set: Array<Store.Timer> = []
    for (const entry of this.#dirty) {
      if (entry.isGone) continue
      const { trigger, key, eventTime } = entry
      set.push(encode ? { trigger, key, eventTime, payload: encode(entry.value!) } : { trigger, key, eventTime })
      entry.isDirty = false
      entry.isStored = true
    }
    const taken = this.#taken.map(({ trigger, key, eventTime }): Store.Timer => ({ trigger, key, eventTime }))
    const fired = taken.concat([...this.#removed.values()])
    if (set.length + fired.length > 0) {
      draft.timers.set(name, { fired, firedBefore: Math.min(this.nextTrigger, Number.MAX_SAFE_INTEGER), set })
    }
    this.#removedInFlight = this.#removed
    this.#removed = new Map()
    this.#dirty = []
    this.#taken = []
    this.pendingRows = this.pendingBytes = 0
  }

  #isKnown({ trigger, key }: Store.Timer): boolean {
    return trigger < this.#horizon.trigger || (trigger === this.#horizon.trigger && key <= this.#horizon.key)
  }

  #wasRemoved(stored: Store.Timer): boolean {
    if (this.#removed.size + this.#removedInFlight.size === 0) return false
    return this.#removed.has(idOf(stored)) || this.#removedInFlight.has(idOf(stored))
  }

  #restore({ trigger, key, eventTime, payload }: Store.Timer): void {
    const entry = this.#findOrAdd(trigger, key, payload?.length ?? 0)
    entry.eventTime = Math.min(entry.eventTime, eventTime)
    entry.isStored = true
    if (entry.value === undefined) entry.payload = payload
  }

  /**
   * Drops the latest entries that the store has for certain, and moves the horizon back before them. It stays after all
   * that were taken, since a page could bring those back until the coming commit is done.
   */
  #evict(): void {
    const limit = this.#options.limit()
    if (this.#weight <= limit) return
    const lastTaken = this.#taken.reduce((last, { trigger }) => Math.max(last, trigger), 0)
    for (const [trigger, bucket] of [...this.#buckets.entries()].reverse()) {
      if (trigger <= lastTaken || this.#weight <= limit / 2) return
      for (const entry of bucket.entries) {
        if (entry.isDirty) continue
        this.#delete(entry)
        if (trigger <= this.#horizon.trigger) this.#horizon = { trigger, key: "" }
      }
    }
  }

  #count(rows: number, bytes: number): void {
    this.pendingRows += rows
    this.pendingBytes += bytes
  }

  #bucketAt(trigger: number): Bucket<A> | undefined {
    const index = recentIndex(trigger)
    return this.#recent[index]?.trigger === trigger
      ? this.#recent[index]
      : (this.#recent[index] = this.#buckets.get(trigger))
  }

  #findOrAdd(trigger: number, key: string, valueBytes: number): Entry<A> {
    let bucket = this.#bucketAt(trigger)
    if (bucket === undefined) {
      this.#buckets.set(trigger, (bucket = new Bucket(trigger)))
      if (trigger < (this.#firstBucket?.trigger ?? Infinity)) this.#firstBucket = bucket
    }
    const entry = bucket.findOrAdd(key, ENTRY_BYTES + key.length + valueBytes)
    if (entry.eventTime === Infinity) this.#weight += weightOf(entry)
    return entry
  }

  #delete(entry: Entry<A>): void {
    const { bucket } = entry
    this.#weight -= weightOf(entry)
    if (entry.isDirty) this.#count(-1, -entry.bytes)
    entry.value = entry.payload = undefined
    if (!bucket.delete(entry)) return
    this.#buckets.delete(bucket.trigger)
    this.#recent[recentIndex(bucket.trigger)] = undefined
    if (bucket === this.#firstBucket) this.#firstBucket = this.#buckets.get(this.#buckets.minKey() ?? Infinity)
  }
}
