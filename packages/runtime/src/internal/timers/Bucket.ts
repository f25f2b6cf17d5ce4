/** One item of a `PagedQueue`. Its first three fields are those of a store's timer. */
export class Entry<A> {
  declare readonly trigger: number
  declare readonly key: string
  declare eventTime: number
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

  constructor(trigger: number, key: string, eventTime: number, bytes: number) {
    this.trigger = trigger
    this.key = key
    this.eventTime = eventTime
    this.value = this.payload = undefined
    this.bytes = bytes
    this.isStored = this.isDirty = this.isGone = false
  }
}

const byKey = (left: Entry<unknown>, right: Entry<unknown>): number => (left.key < right.key ? -1 : 1)

/** The entries of one trigger. They are sorted only once they are due, since most buckets grow until then. */
export class Bucket<A> {
  readonly trigger: number
  /** With times in milliseconds most buckets have a single entry, and a Map would take more room than it does. */
  #entries: Entry<A> | Map<string, Entry<A>>
  #sorted: Array<Entry<A>> | undefined
  /** All sorted entries before this one are gone. */
  #start = 0

  constructor(entry: Entry<A>) {
    this.trigger = entry.trigger
    this.#entries = entry
  }

  /** The entry with the lowest key. A bucket is never empty. */
  get first(): Entry<A> {
    if (this.#entries instanceof Entry) return this.#entries
    const sorted = this.#sort()
    while (sorted[this.#start].isGone) this.#start++
    return sorted[this.#start]
  }

  /** In no particular order. */
  get entries(): Array<Entry<A>> {
    return this.#entries instanceof Entry ? [this.#entries] : [...this.#entries.values()]
  }

  *inOrder(): Generator<Entry<A>> {
    if (this.#entries instanceof Entry) return yield this.#entries
    const sorted = this.#sort()
    for (let index = this.#start; index < sorted.length; index++) if (!sorted[index].isGone) yield sorted[index]
  }

  find(key: string): Entry<A> | undefined {
    const entries = this.#entries
    return entries instanceof Entry ? (entries.key === key ? entries : undefined) : entries.get(key)
  }

  /** Its key must be new. */
  add(entry: Entry<A>): void {
    if (this.#entries instanceof Entry) this.#entries = new Map([[this.#entries.key, this.#entries]])
    this.#entries.set(entry.key, entry)
    const sorted = this.#sorted
    if (sorted === undefined) return
    let [low, high] = [this.#start, sorted.length]
    while (low < high) {
      const middle = (low + high) >>> 1
      if (sorted[middle].key < entry.key) low = middle + 1
      else high = middle
    }
    sorted.splice(low, 0, entry)
  }

  /** Gives whether that was the last entry. */
  delete(entry: Entry<A>): boolean {
    entry.isGone = true
    if (this.#entries instanceof Entry) return true
    this.#entries.delete(entry.key)
    // A bucket that is read from the store page by page must not keep all the pages that it has had.
    if (this.#sorted !== undefined && this.#sorted.length > 2 * this.#entries.size + 1024) {
      this.#sorted = this.#sorted.filter(({ isGone }) => !isGone)
      this.#start = 0
    }
    return this.#entries.size === 0
  }

  #sort(): Array<Entry<A>> {
    return (this.#sorted ??= this.entries.sort(byKey))
  }
}
