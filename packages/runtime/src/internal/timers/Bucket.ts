/** What a bucket needs to know of the records that it lists by their offsets. */
export interface Records {
  isGone(at: number): boolean
  compareKeys(left: number, right: number): number
}

/** The records of one trigger. They are sorted only once they are due, since most buckets grow until then. */
export class Bucket {
  readonly trigger: number
  size = 0
  /** The highest key comes first, so that records leave, and those due soon arrive, at the cheap end. Some may be gone. */
  #offsets: Array<number> = []
  /** How many offsets are in order. The rest were added since. */
  #sorted = 0

  constructor(trigger: number) {
    this.trigger = trigger
  }

  /** The record with the lowest key. There must be one. */
  first(records: Records): number {
    const offsets = this.#inOrder(records)
    while (records.isGone(offsets[offsets.length - 1])) offsets.pop()
    this.#sorted = offsets.length
    return offsets[offsets.length - 1]
  }

  /** Visits the records by key, for as long as `visit` gives `true`. Gives whether it has visited them all. */
  every(records: Records, visit: (at: number) => boolean): boolean {
    const offsets = this.#inOrder(records)
    for (let index = offsets.length - 1; index >= 0; index--) {
      if (!records.isGone(offsets[index]) && !visit(offsets[index])) return false
    }
    return true
  }

  /** In no particular order. */
  all(records: Records): Array<number> {
    return this.#offsets.filter((at) => !records.isGone(at))
  }

  add(at: number): void {
    this.size++
    // Pushing to an empty array would reserve room for 17.
    if (this.#offsets.length === 0) this.#offsets = [at]
    else this.#offsets.push(at)
  }

  /** Forgets the records that are gone, and takes the new offset of each other one. */
  move(records: Records, moved: (at: number) => number): void {
    const offsets = this.#offsets
    let [count, sorted] = [0, 0]
    for (let index = 0; index < offsets.length; index++) {
      if (records.isGone(offsets[index])) continue
      offsets[count++] = moved(offsets[index])
      if (index < this.#sorted) sorted = count
    }
    offsets.length = count
    this.#sorted = sorted
  }

  #inOrder(records: Records): Array<number> {
    return this.#sorted === this.#offsets.length ? this.#offsets : this.#sort(records)
  }

  /** Sorts the new records in. Those with a higher key than all the new ones stay where they are. */
  #sort(records: Records): Array<number> {
    const offsets = this.#offsets
    const descending = (left: number, right: number): number => records.compareKeys(right, left)
    const added = offsets.splice(this.#sorted).sort(descending)
    let [low, high] = [0, offsets.length]
    while (low < high) {
      const middle = (low + high) >>> 1
      if (descending(offsets[middle], added[0]) < 0) low = middle + 1
      else high = middle
    }
    const tail = low === offsets.length ? added : offsets.splice(low).concat(added).sort(descending)
    if (low === 0) this.#offsets = tail
    else for (const at of tail) offsets.push(at)
    this.#sorted = this.#offsets.length
    return this.#offsets
  }
}
