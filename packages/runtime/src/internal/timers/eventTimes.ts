// A timer stream's watermark may not pass the event time of any timer that waits. These find the earliest one.
import TinyQueue from "tinyqueue"
import type * as Store from "../../Store.ts"

/** The exact minimum of the timers in memory. */
export class EventTimeCounts {
  #counts = new Map<number, number>()
  #heap = new TinyQueue<number>()
  #total = 0

  add(time: number): void {
    const count = this.#counts.get(time)
    if (count === undefined) this.#heap.push(time)
    this.#counts.set(time, (count ?? 0) + 1)
    this.#total++
  }

  remove(time: number): void {
    this.#counts.set(time, this.#counts.get(time)! - 1)
    this.#total--
  }

  get earliest(): number {
    // Times whose count has dropped to zero leave only from the top, so an old timer would let them pile up.
    if (this.#counts.size > 2 * this.#total + 1024) {
      this.#counts = new Map([...this.#counts].filter(([, count]) => count > 0))
      this.#heap = new TinyQueue([...this.#counts.keys()])
    }
    while (this.#counts.get(this.#heap.peek()!) === 0) this.#counts.delete(this.#heap.pop()!)
    return this.#heap.peek() ?? Infinity
  }
}

/** Sums up some stored timers: their last trigger, their earliest event time, and the longest gap between the two. */
export type Span = readonly [lastTrigger: number, earliestEvent: number, longestGap: number]

const MAX_SPANS = 32

const merge = (left: Span, right: Span): Span => [
  Math.max(left[0], right[0]),
  Math.min(left[1], right[1]),
  Math.max(left[2], right[2]),
]

/** A lower bound for the timers that are only in the store, which saves an index on event time. */
export class StoredSpans {
  spans: ReadonlyArray<Span>

  constructor(spans: ReadonlyArray<Span>) {
    this.spans = spans
  }

  add(timers: ReadonlyArray<Store.Timer>): void {
    if (timers.length === 0) return
    let [lastTrigger, earliestEvent, longestGap] = [0, Infinity, -Infinity]
    for (const { trigger, eventTime } of timers) {
      lastTrigger = Math.max(lastTrigger, trigger)
      earliestEvent = Math.min(earliestEvent, eventTime)
      longestGap = Math.max(longestGap, trigger - eventTime)
    }
    const span: Span = [lastTrigger, earliestEvent, longestGap]
    const spans = [...this.spans, span]
    this.spans =
      spans.length <= MAX_SPANS
        ? spans
        : spans.flatMap((each, index) => (index % 2 === 1 ? [] : [merge(each, spans[index + 1] ?? each)]))
  }

  forgetBefore(trigger: number): void {
    this.spans = this.spans.filter(([lastTrigger]) => lastTrigger >= trigger)
  }

  /** No stored timer with a trigger from `trigger` on has an earlier event time than this. */
  earliestFrom(trigger: number): number {
    let earliest = Infinity
    for (const [lastTrigger, earliestEvent, longestGap] of this.spans) {
      if (lastTrigger >= trigger) earliest = Math.min(earliest, Math.max(earliestEvent, trigger - longestGap))
    }
    return earliest
  }
}
