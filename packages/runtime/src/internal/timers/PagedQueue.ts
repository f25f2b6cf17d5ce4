import * as Effect from "effect/Effect"
import type { StoreError } from "../../Errors.ts"
import type * as Store from "../../Store.ts"
import type { CheckpointStore } from "../commit/CheckpointStore.ts"
import type { CommitDraft, CommitParticipant } from "../commit/CommitDraft.ts"
import { retrying } from "../commit/storeCalls.ts"
import { TimerList } from "../packed/timers.ts"
import type { ParsedKey } from "./timerKeys.ts"
import { DIRTY, type QueueKey, STORED, TimerTable } from "./TimerTable.ts"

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

/** What an entry takes beside its record: its places in the index and the lists, and its copy in a commit. */
const EXTRA_BYTES = 64
const SMALL_ENTRY_BYTES = 256

/** Small enough that most of a page is taken before V8 moves it to its old space. */
const MAX_PAGE_ENTRIES = 8192
const MAX_PAGE_BYTES = 4 * 1024 ** 2

/** A key holds no NUL, so no other key lies between it and itself with this appended. */
const LEAST_CHARACTER = "\u0001"

const idOf = (trigger: number, key: string): string => `${trigger} ${key}`

/** The value of an entry that was read from the store. */
class Payload {
  readonly text: string

  constructor(text: string) {
    this.text = text
  }
}

/** One item of a `PagedQueue`. It can be read until the queue is next changed or flushed. */
export class Entry<A> implements Store.Timer {
  declare private readonly table: TimerTable<A | Payload>
  declare private readonly at: number

  constructor(table: TimerTable<A | Payload>, at: number) {
    this.table = table
    this.at = at
  }

  get trigger(): number {
    return this.table.trigger(this.at)
  }

  get key(): string {
    return this.table.key(this.at)
  }

  get parsedKey(): ParsedKey {
    return this.table.parsedKey(this.at)
  }

  get eventTime(): number {
    return this.table.eventTime(this.at)
  }

  /** What the queue's owner keeps with it in memory. An entry that was read from the store has only its `payload`. */
  get value(): A | undefined {
    const value = this.table.value(this.at)
    return value instanceof Payload ? undefined : value
  }

  set value(value: A) {
    this.table.setValue(this.at, value)
  }

  get payload(): string | undefined {
    const value = this.table.value(this.at)
    return value instanceof Payload ? value.text : undefined
  }
}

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
  readonly #table = new TimerTable<A | Payload>()
  /** How many small entries its entries are worth. */
  #weight = 0
  #horizon = { trigger: 0, key: "" }
  /** The stored entries that have left since the last commit began. */
  #fired = new TimerList()
  /** The size of the entries that the last commit added. */
  #setBytes = 0
  /** The latest trigger of those that were taken from the front. */
  #lastTaken = 0
  /** Those that were removed from elsewhere. A page must not bring them back before the store knows. */
  #removed = new Set<string>()
  #removedInFlight = new Set<string>()

  constructor(checkpoints: CheckpointStore, options: PagedQueueOptions<A>) {
    this.#checkpoints = checkpoints
    this.#options = options
    if (options.isEmpty) this.#horizon.trigger = Infinity
  }

  /** No entry has an earlier trigger. It is exact unless the queue needs a page. */
  get nextTrigger(): number {
    return Math.min(this.#table.firstBucket?.trigger ?? Infinity, this.#horizon.trigger)
  }

  /** There must be one, and the queue must need no page for its trigger. */
  get first(): Entry<A> {
    return new Entry(this.#table, this.#first)
  }

  /** Whether the store has to be asked before `nextTrigger` is exact, or before taking an entry that is due by then. */
  needsPage(dueThrough: number): boolean {
    const trigger = this.#table.firstBucket?.trigger ?? Infinity
    if (trigger !== this.#horizon.trigger) return trigger > this.#horizon.trigger
    return trigger <= dueThrough && trigger < Infinity && !this.#isKnown(this.#first)
  }

  /** Whether every entry that is due by this time is in memory. */
  isLoadedThrough(time: number): boolean {
    return time < this.#horizon.trigger
  }

  /** The first entries that are due by this time, in order, as far as they are in memory. */
  due(time: number, limit: number): Array<Entry<A>> {
    const table = this.#table
    const due: Array<Entry<A>> = []
    const take = (at: number): boolean => this.#isKnown(at) && due.push(new Entry(table, at)) < limit
    if (this.nextTrigger > time) return due
    for (const bucket of table.buckets) if (bucket.trigger > time || !bucket.every(table, take)) break
    return due
  }

  /** Equal entries collapse into one, which has the earlier event time. */
  add(trigger: number, key: QueueKey, eventTime: number, value?: A, valueBytes = 0): void {
    const table = this.#table
    const at = this.#findOrAdd(trigger, key, valueBytes)
    if (table.eventTime(at) <= eventTime) return
    table.setEventTime(at, eventTime)
    table.setValue(at, value)
    if (table.has(at, DIRTY)) return
    table.mark(at, DIRTY)
    this.#count(1, table.bytes(at))
  }

  /** Removes `first`. */
  shift(): void {
    const at = this.#first
    if (this.#table.has(at, STORED)) {
      this.#lastTaken = Math.max(this.#lastTaken, this.#table.trigger(at))
      this.#noteFired(at)
    }
    this.#delete(at)
  }

  /** Removes an entry wherever it is. It must have been added only once. */
  remove(trigger: number, key: string): void {
    const table = this.#table
    const wasInMemory = table.find(trigger, key) !== undefined
    const at = this.#findOrAdd(trigger, key, 0)
    if ((wasInMemory ? table.has(at, STORED) : !this.#isKnown(at)) && !this.#removed.has(idOf(trigger, key))) {
      this.#removed.add(idOf(trigger, key))
      table.setEventTime(at, 0)
      this.#noteFired(at)
    }
    this.#delete(at)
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
    const table = this.#table
    const { name, encode } = this.#options
    const [fired, set] = [this.#fired, new TimerList(this.#setBytes)]
    this.#evict()
    table.takeDirty((at) => table.copyTo(set, at, encode?.(table.value(at) as A)))
    table.shrink()
    if (set.length + fired.length > 0) {
      draft.timers.set(name, { fired, firedBefore: Math.min(this.nextTrigger, Number.MAX_SAFE_INTEGER), set })
    }
    this.#removedInFlight = this.#removed
    this.#removed = new Set()
    this.#fired = new TimerList(fired.packed.length)
    this.#setBytes = set.packed.length
    this.pendingRows = this.pendingBytes = this.#lastTaken = 0
  }

  get #first(): number {
    return this.#table.firstBucket!.first(this.#table)
  }

  #isKnown(at: number): boolean {
    const trigger = this.#table.trigger(at)
    const horizon = this.#horizon
    return trigger < horizon.trigger || (trigger === horizon.trigger && this.#table.key(at) <= horizon.key)
  }

  #wasRemoved({ trigger, key }: Store.Timer): boolean {
    if (this.#removed.size + this.#removedInFlight.size === 0) return false
    return this.#removed.has(idOf(trigger, key)) || this.#removedInFlight.has(idOf(trigger, key))
  }

  #restore({ trigger, key, eventTime, payload }: Store.Timer): void {
    const table = this.#table
    const at = this.#findOrAdd(trigger, key, payload?.length ?? 0)
    table.setEventTime(at, Math.min(table.eventTime(at), eventTime))
    table.mark(at, STORED)
    if (payload !== undefined && table.value(at) === undefined) table.setValue(at, new Payload(payload))
  }

  /**
   * Drops the latest entries that the store has for certain, and moves the horizon back before them. It stays after all
   * that were taken, since a page could bring those back until the coming commit is done.
   */
  #evict(): void {
    const table = this.#table
    const limit = this.#options.limit()
    if (this.#weight <= limit) return
    for (const bucket of [...table.buckets].reverse()) {
      const { trigger } = bucket
      if (trigger <= this.#lastTaken || this.#weight <= limit / 2) return
      for (const at of bucket.all(table)) {
        if (table.has(at, DIRTY)) continue
        this.#delete(at)
        if (trigger <= this.#horizon.trigger) this.#horizon = { trigger, key: "" }
      }
    }
  }

  #noteFired(at: number): void {
    this.#table.copyTo(this.#fired, at)
    this.#count(1, EXTRA_BYTES)
  }

  #count(rows: number, bytes: number): void {
    this.pendingRows += rows
    this.pendingBytes += bytes
  }

  #weightOf(at: number): number {
    return Math.ceil(this.#table.bytes(at) / SMALL_ENTRY_BYTES)
  }

  #findOrAdd(trigger: number, key: QueueKey, valueBytes: number): number {
    const at = this.#table.findOrAdd(trigger, key, EXTRA_BYTES + valueBytes)
    if (this.#table.eventTime(at) === Infinity) this.#weight += this.#weightOf(at)
    return at
  }

  #delete(at: number): void {
    this.#weight -= this.#weightOf(at)
    if (this.#table.has(at, DIRTY)) this.#count(-1, -this.#table.bytes(at))
    this.#table.delete(at)
  }
}
