// Works out which inputs a step is going to handle, so that their state can be loaded with one call to the store.
import type { Cell, Key } from "@weir/core"
import type { Batch } from "@weir/core/unstable"
import type { DueTimer } from "../timers/TimerQueue.ts"
import { Message, watermarkAt } from "./events.ts"
import type { ScheduleParts } from "./Schedule.ts"
import type { Levels } from "./StepClock.ts"

export interface PreviewOptions {
  /** The most messages, and as many timers and visits. */
  readonly rows: number
  readonly bytes: number
  readonly nowMillis: number
  /** By the index of each input. */
  readonly keyOf: ReadonlyArray<(row: Cell.Row) => Key.Key>
  /** Hears of each input in turn, with the watermarks of the step's inputs at that point. */
  readonly visit: (input: Batch.Input, levels: Levels, version: number) => void
}

/** Gives a message its key in the step, and marks it if it is late under these watermarks. */
export const prepare = (
  message: Message,
  streamIds: ReadonlyArray<string>,
  keyOf: PreviewOptions["keyOf"],
  { event }: Levels,
): void => {
  const index = streamIds.indexOf(message.streamId)
  message.key = keyOf[index](message.row)
  message.isLate = message.eventMillis < watermarkAt(event[index])
}

/** The watermarks after the messages of the batch, and how many events those are. */
const lookAhead = ({ position, inbox, clock }: ScheduleParts, limit: PreviewOptions): [Levels, number] => {
  const levels = { event: clock.levels.event.slice(), system: clock.levels.system.slice() }
  let count = 0
  for (let rows = 0, bytes = 0; count < inbox.size; count++) {
    const event = inbox.at(count)!
    if (event.route.readers[position] === undefined) continue
    if (event instanceof Message) {
      if (rows++ >= limit.rows || bytes >= limit.bytes) break
      bytes += event.bytes
    } else {
      const index = clock.streamIds.indexOf(event.route.streamId)
      levels.event[index] = Math.max(levels.event[index], event.level)
      levels.system[index] = Math.max(levels.system[index], event.systemMillis)
    }
  }
  return [levels, count]
}

/**
 * Visits the coming inputs in the order that `Schedule` will give them, if no call sets or cancels a timer in between.
 * It gives each message its key. `version` rises whenever the levels have changed.
 */
export const preview = (parts: ScheduleParts, options: PreviewOptions): void => {
  const { position, inbox, clock, timers, visitors } = parts
  const { rows, nowMillis, keyOf, visit } = options
  const [last, count] = lookAhead(parts, options)
  const levels = { event: clock.levels.event.slice(), system: clock.levels.system.slice() }
  const upcoming = timers.queues.map((queue, index) => ({
    ...queue.upcoming(clock.dueThrough(index, last), rows, nowMillis),
    next: 0,
  }))
  let version = 0

  /** Gives `false` if more event-time timers may be due than a batch takes. */
  const visitTimers = (): boolean => {
    while (true) {
      let first: DueTimer | undefined
      let from = -1
      for (let index = 0; index < upcoming.length; index++) {
        const { timers: list, next, isCut } = upcoming[index]
        const timer = list.at(next)
        const queue = timers.queues[index]
        const due = clock.dueThrough(index, levels)
        const hasUnlisted = timer === undefined && isCut && (next > 0 || queue.nextTrigger <= due)
        if (hasUnlisted && queue.stream.timeType === "event_time") return false
        if (timer === undefined || timer.triggerMillis > due) continue
        if (first !== undefined && timer.triggerMillis >= first.triggerMillis) continue
        first = timer
        from = index
      }
      if (first === undefined) return true
      upcoming[from].next++
      visit(first, levels, version)
    }
  }

  if (!visitTimers()) return
  for (let at = 0; at < count; at++) {
    const event = inbox.at(at)!
    if (event.route.readers[position] === undefined) continue
    if (event instanceof Message) {
      prepare(event, clock.streamIds, keyOf, levels)
      visit(event, levels, version)
    } else {
      const index = clock.streamIds.indexOf(event.route.streamId)
      levels.event[index] = Math.max(levels.event[index], event.level)
      levels.system[index] = Math.max(levels.system[index], event.systemMillis)
      version++
      if (!visitTimers()) return
    }
  }
  if (count < inbox.size) return
  for (const each of visitors.flatMap((visitor) => visitor.upcoming(rows, nowMillis)).slice(0, rows)) {
    visit(each, levels, version)
  }
}
