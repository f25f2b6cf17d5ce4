import { ByteString } from "@weir/yson"
import * as Option from "effect/Option"
import { Buffer } from "node:buffer"
import type { Checkpoint, Commit, LogChanges, Page, Timer, TimerChanges, TimerRange } from "../../Store.ts"
import { entriesAfter, type SortedMap, sortedMap } from "./sortedMap.ts"

type TimerId = Pick<Timer, "trigger" | "key">

const compareNumbers = (left: number, right: number): number => (left < right ? -1 : left > right ? 1 : 0)

const compareTimers = (left: TimerId, right: TimerId): number =>
  compareNumbers(left.trigger, right.trigger) || ByteString.compare(left.key, right.key)

/** Everything that belongs to one shard of one pipeline. */
export class ShardState {
  /** 0 until the first lease. */
  fence = 0
  #commitId: Option.Option<string> = Option.none()
  readonly #marks = new Map<string, string>()
  readonly #queues = new Map<string, SortedMap<TimerId, Timer>>()
  readonly #logs = new Map<string, SortedMap<number, string>>()

  checkpoint(): Checkpoint {
    return { commitId: this.#commitId, marks: new Map(this.#marks) }
  }

  readTimers(queue: string, { from, fromKey = "", limit, bytes = Infinity }: TimerRange): Array<Timer> {
    const found: Array<Timer> = []
    let payloadBytes = 0
    for (const [, timer] of this.#queues.get(queue)?.entries({ trigger: from, key: fromKey }) ?? []) {
      if (found.length >= limit) break
      found.push({ ...timer })
      payloadBytes += Buffer.byteLength(timer.payload ?? "")
      if (payloadBytes > bytes) break
    }
    return found
  }

  countTimers(queue: string): number {
    return this.#queues.get(queue)?.size ?? 0
  }

  readLog(log: string, after: number, limit: number): Array<Page> {
    const pages = this.#logs.get(log)
    if (pages === undefined) return []
    return entriesAfter(pages, after, limit).map(([last, messages]) => ({ last, messages }))
  }

  /** Applies all of a commit but its tables. */
  apply(commit: Commit): void {
    this.#commitId = Option.some(commit.id)
    for (const [queue, changes] of commit.timers) this.#changeTimers(queue, changes)
    for (const [log, changes] of commit.logs) this.#changeLog(log, changes)
    for (const [name, text] of commit.marks) {
      if (text === null) this.#marks.delete(name)
      else this.#marks.set(name, text)
    }
  }

  #changeTimers(queue: string, { fired, set }: TimerChanges): void {
    const timers = this.#queues.get(queue) ?? sortedMap<TimerId, Timer>(compareTimers)
    this.#queues.set(queue, timers)
    for (const timer of fired) timers.delete(timer)
    for (const timer of set) {
      const { trigger, key, payload } = timer
      const eventTime = Math.min(timer.eventTime, timers.get(timer)?.eventTime ?? Infinity)
      const stored = { trigger, key, eventTime, ...(payload !== undefined && { payload }) }
      timers.set(stored, stored)
    }
  }

  #changeLog(log: string, { append, trimThrough }: LogChanges): void {
    const pages = this.#logs.get(log) ?? sortedMap<number, string>(compareNumbers)
    this.#logs.set(log, pages)
    for (const page of append) pages.set(page.last, page.messages)
    pages.deleteRange(-Infinity, trimThrough, true)
  }
}
