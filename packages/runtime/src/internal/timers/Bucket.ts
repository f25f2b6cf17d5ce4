import { KeyMap } from "@weir/core/unstable"
import { FREE, HashIndex } from "../packed/HashIndex.ts"

/** One item of a `PagedQueue`. Many wait for long, so it holds no boxed numbers for the collector to move. */
export class Entry<A> {
  declare readonly bucket: Bucket<A>
  declare readonly key: string
  /** What the queue's owner keeps with it in memory. An entry that was read from the store has only its `payload`. */
  declare value: A | undefined
  declare payload: string | undefined
  /** Roughly the memory that it takes. */
  declare readonly bytes: number
  /** Whether the store has it, or will once the commit under way is done. */
  declare isStored: boolean
  /** Whether the next commit has to write it. */
  declare isDirty: boolean
  /** Whether it has left the queue. Lists that still have it pass over it. */
  declare isGone: boolean
  /** How far its event time is before its trigger: nearly always a small integer, which V8 keeps in place. */
  declare private lead: number | null

  constructor(bucket: Bucket<A>, key: string, bytes: number) {
    this.bucket = bucket
    this.key = key
    this.value = this.payload = undefined
    this.bytes = bytes
    this.isStored = this.isDirty = this.isGone = false
    // A field that has held only numbers is boxed in all objects as soon as one of them is large.
    this.lead = null
  }

  get trigger(): number {
    return this.bucket.trigger
  }

  /** `Infinity` until it is set. */
  get eventTime(): number {
    return this.lead === null ? Infinity : this.bucket.trigger - this.lead
  }

  set eventTime(eventTime: number) {
    this.lead = this.bucket.trigger - eventTime
  }
}

const hashCodeOf = (key: string): number => KeyMap.hashCodeOf([key])

const byKey = (left: Entry<unknown>, right: Entry<unknown>): number => (left.key < right.key ? -1 : 1)

/** With times in milliseconds most buckets have very few entries, and an index would take more room than they do. */
const MAX_UNINDEXED = 8

/** The entries of one trigger. They are sorted only once they are due, since most buckets grow until then. */
export class Bucket<A> {
  readonly trigger: number
  /** In the order of adding, with some that are gone. */
  #entries: Array<Entry<A>> = []
  #size = 0
  /** Finds places in `#entries`. A `Map` would read the text of each key that it passes. */
  #index: HashIndex | undefined
  #sorted: Array<Entry<A>> | undefined
  /** All sorted entries before this one are gone. */
  #start = 0

  constructor(trigger: number) {
    this.trigger = trigger
  }

  /** The entry with the lowest key. There must be one. */
  get first(): Entry<A> {
    const sorted = this.#sort()
    while (sorted[this.#start].isGone) this.#start++
    return sorted[this.#start]
  }

  /** In no particular order. */
  get entries(): Array<Entry<A>> {
    return this.#entries.filter(({ isGone }) => !isGone)
  }

  /** Visits the entries by key, for as long as `visit` gives `true`. Gives whether it has visited them all. */
  every(visit: (entry: Entry<A>) => boolean): boolean {
    const sorted = this.#sort()
    for (let at = this.#start; at < sorted.length; at++) if (!sorted[at].isGone && !visit(sorted[at])) return false
    return true
  }

  find(key: string, hashCode: number = this.#hashIfIndexed(key)): Entry<A> | undefined {
    if (this.#entries.length <= MAX_UNINDEXED) {
      for (const entry of this.#entries) if (entry.key === key && !entry.isGone) return entry
      return undefined
    }
    const index = (this.#index ??= this.#makeIndex())
    for (let slot = index.probe(hashCode); index.valueAt(slot) !== FREE; slot = index.probeAfter(hashCode, slot)) {
      const entry = this.#entries[index.valueAt(slot)]
      if (entry.key === key && !entry.isGone) return entry
    }
    return undefined
  }

  /** Gives the key's entry. One that it has to add has no event time yet. */
  findOrAdd(key: string, bytes: number): Entry<A> {
    const hashCode = this.#hashIfIndexed(key)
    const known = this.find(key, hashCode)
    if (known !== undefined) return known
    const entry = new Entry(this, key, bytes)
    this.#index?.add(hashCode, this.#entries.length)
    // Pushing to an empty array would reserve room for 17.
    if (this.#entries.length === 0) this.#entries = [entry]
    else this.#entries.push(entry)
    this.#size++
    if (this.#sorted !== undefined) this.#insertSorted(this.#sorted, entry)
    return entry
  }

  /** Gives whether that was the last entry. */
  delete(entry: Entry<A>): boolean {
    entry.isGone = true
    // Entries that are gone must not pile up in a bucket that is read page by page, or whose timers keep moving.
    if (this.#entries.length > 4 * --this.#size + MAX_UNINDEXED && this.#size > 0) this.#compact()
    return this.#size === 0
  }

  #hashIfIndexed(key: string): number {
    return this.#entries.length > MAX_UNINDEXED ? hashCodeOf(key) : 0
  }

  #compact(): void {
    this.#entries = this.entries
    this.#sorted = this.#sorted?.filter(({ isGone }) => !isGone)
    this.#index = undefined
    this.#start = 0
  }

  #makeIndex(): HashIndex {
    const index = new HashIndex()
    this.#entries.forEach(({ key }, at) => index.add(hashCodeOf(key), at))
    return index
  }

  #insertSorted(sorted: Array<Entry<A>>, entry: Entry<A>): void {
    let [low, high] = [this.#start, sorted.length]
    while (low < high) {
      const middle = (low + high) >>> 1
      if (sorted[middle].key < entry.key) low = middle + 1
      else high = middle
    }
    sorted.splice(low, 0, entry)
  }

  #sort(): Array<Entry<A>> {
    return (this.#sorted ??= this.entries.sort(byKey))
  }
}
