/** What a bucket needs to know of the records that it lists by their offsets. */
export interface Records {
  isGone(at: number): boolean
  compareKeys(left: number, right: number): number
}

/** The records of one trigger. They are sorted only once they are due, since most buckets grow until then. */
export class Bucket {
  readonly trigger: number
  size = 0
  /** Some may be gone. */
  #offsets: Array<number> = []
  #isSorted = false
  /** All records before this one are gone. */
  #start = 0

  constructor(trigger: number) {
    this.trigger = trigger
  }

  /** The record with the lowest key. There must be one. */
  first(records: Records): number {
    const sorted = this.#sort(records)
    while (records.isGone(sorted[this.#start])) this.#start++
    return sorted[this.#start]
  }

  /** Visits the records by key, for as long as `visit` gives `true`. Gives whether it has visited them all. */
  every(records: Records, visit: (at: number) => boolean): boolean {
    const sorted = this.#sort(records)
    for (let index = this.#start; index < sorted.length; index++) {
      if (!records.isGone(sorted[index]) && !visit(sorted[index])) return false
    }
    return true
  }

  /** In no particular order. */
  all(records: Records): Array<number> {
    return this.#offsets.filter((at) => !records.isGone(at))
  }

  add(records: Records, at: number): void {
    const offsets = this.#offsets
    this.size++
    // Pushing to an empty array would reserve room for 17.
    if (offsets.length === 0) return void (this.#offsets = [at])
    if (!this.#isSorted) return void offsets.push(at)
    let [low, high] = [this.#start, offsets.length]
    while (low < high) {
      const middle = (low + high) >>> 1
      if (records.compareKeys(offsets[middle], at) < 0) low = middle + 1
      else high = middle
    }
    offsets.splice(low, 0, at)
  }

  /** Forgets the records that are gone, and takes the new offset of each other one. */
  move(records: Records, moved: (at: number) => number): void {
    const offsets = this.#offsets
    let count = 0
    for (let index = this.#start; index < offsets.length; index++) {
      if (!records.isGone(offsets[index])) offsets[count++] = moved(offsets[index])
    }
    offsets.length = count
    this.#start = 0
  }

  #sort(records: Records): Array<number> {
    if (!this.#isSorted) this.#offsets.sort((left, right) => records.compareKeys(left, right))
    this.#isSorted = true
    return this.#offsets
  }
}
