// The replay's timers and watermarks.
import { type Batch, Plan } from "@weir/core/unstable"
import { START_MILLIS } from "../startTime.ts"
import { notExactlyOnce } from "./Finding.ts"
import type { Handled } from "./Journal.ts"
import { timerLine, timerName } from "./Outcome.ts"
import { keyText } from "./text.ts"

interface Waiting {
  readonly triggerMillis: number
  /** One for each of the equal timers. */
  readonly eventTimes: Array<number>
  /** Whether the end of the input has to make it fire. */
  readonly isDueAtEnd: boolean
}

/** The waiting timers of one timer stream. */
interface Queue {
  readonly timers: Map<string, Waiting>
  /** No trigger is earlier. It saves a search for most calls. */
  earliest: number
}

const nameOf = ({ id }: Plan.Step, timer: Batch.OutputTimer): string => timerName(id, timer, keyText(timer.key))

/** The longest that a timer of this stream waits after its trigger. */
export const delayOf = ({ watches }: Plan.TimerStream): number => Math.max(0, ...watches.values())

/** The stream's timers are due up to the result. */
const dueThrough = ({ watermarks, endedAt }: Handled, { timeType, watches }: Plan.TimerStream): number => {
  const times = timeType === "event_time" ? watermarks.eventMillis : watermarks.systemMillis
  const watched = timeType === "current_time" ? [] : [...watches]
  return Math.min(endedAt, ...watched.map(([id, delay]) => times[watermarks.streamIds.indexOf(id)] - delay))
}

export class Timers {
  /** By step and stream. */
  readonly #queues = new Map<string, Queue>()
  /** By step, key and name, the timer that was last set under that name. */
  readonly #named = new Map<string, Batch.OutputTimer>()
  readonly #watermarks = new Map<string, number>()

  get lines(): Array<string> {
    return this.#all.flatMap(([name, { eventTimes }]) => eventTimes.map((time) => timerLine(name, time)))
  }

  change(step: Plan.Step, change: Batch.OutputTimer | Batch.TimerCancellation): void {
    if (change.name !== undefined) {
      const id = JSON.stringify([step.id, keyText(change.key), change.name])
      const old = this.#named.get(id)
      if (old !== undefined) this.#queueOf(step, old.streamId).timers.delete(nameOf(step, old))
      if (change.triggerMillis !== undefined) this.#named.set(id, change)
    }
    if (change.triggerMillis !== undefined) this.#set(step, change)
  }

  /** Throws if the call's timers are not waiting and due, if it overtakes a due timer, or if a watermark goes back. */
  check(call: Handled): void {
    const { step, kind, inputs, watermarks } = call
    watermarks.streamIds.forEach((streamId, index) => {
      const name = `"${streamId}" in "${step.id}"`
      const [before, now] = [this.#watermarks.get(name) ?? 0, watermarks.eventMillis[index]]
      if (now < before) throw notExactlyOnce(`The watermark of ${name} goes back from ${before} ms to ${now} ms.`)
      this.#watermarks.set(name, now)
    })
    if (kind === "timer") return (inputs as ReadonlyArray<Batch.Timer>).forEach((timer) => this.#fire(call, timer))
    for (const stream of step.timers.filter(({ timeType }) => timeType === "event_time")) {
      // Timers at the very watermark fire after the row that brings it, unless the step sorts its rows.
      const atWatermark = step.code!.order === "eventTime" && !inputs[0].isLate && kind === "message" ? 1 : 0
      const due = Math.min(dueThrough(call, stream) + atWatermark, START_MILLIS)
      const overdue = this.#firstBefore(step, stream.id, due)
      if (overdue !== undefined) throw notExactlyOnce(`The ${overdue} is due, but a ${kind} is handled before it.`)
    }
  }

  /** A timer in the future holds a watermark, and so may keep any other from firing. */
  checkFired(): void {
    const waiting = this.#all
    if (waiting.length > 0 && waiting.every(([, { isDueAtEnd }]) => isDueAtEnd)) {
      throw notExactlyOnce(`The ${waiting[0][0]} never fires.`)
    }
  }

  get #all(): Array<[string, Waiting]> {
    return [...this.#queues.values()].flatMap(({ timers }) => [...timers])
  }

  #set(step: Plan.Step, timer: Batch.OutputTimer): void {
    const { streamId, triggerMillis, eventMillis } = timer
    const stream = Plan.timerStreamOf(step, streamId)
    const queue = this.#queueOf(step, streamId)
    const name = nameOf(step, timer)
    const all = [...(queue.timers.get(name)?.eventTimes ?? []), eventMillis]
    queue.earliest = Math.min(queue.earliest, triggerMillis)
    queue.timers.set(name, {
      triggerMillis,
      eventTimes: stream.deduplicates ? [Math.min(...all)] : all,
      isDueAtEnd: stream.timeType !== "event_time" || triggerMillis + delayOf(stream) <= START_MILLIS,
    })
  }

  #fire(call: Handled, timer: Batch.Timer): void {
    const { step } = call
    const { streamId, triggerMillis, eventMillis } = timer
    const { timers } = this.#queueOf(step, streamId)
    const name = nameOf(step, timer)
    const refuse = (problem: string): never => {
      throw notExactlyOnce(`The ${name} fires ${problem}.`)
    }
    const { eventTimes } = timers.get(name) ?? refuse("though it has fired already, was cancelled or was never set")
    const index = eventTimes.indexOf(eventMillis)
    if (index < 0) refuse(`with event time ${eventMillis} ms, not ${eventTimes[0]} ms`)
    if (triggerMillis > dueThrough(call, Plan.timerStreamOf(step, streamId))) refuse("before it is due")
    const earlier = this.#firstBefore(step, streamId, triggerMillis)
    if (earlier !== undefined) refuse(`before the ${earlier}`)
    eventTimes.splice(index, 1)
    if (eventTimes.length === 0) timers.delete(name)
  }

  /** The name of a waiting timer whose trigger is before this time, if there is one. */
  #firstBefore(step: Plan.Step, streamId: string, millis: number): string | undefined {
    const queue = this.#queueOf(step, streamId)
    if (queue.earliest >= millis) return undefined
    let earliest = Infinity
    for (const [name, { triggerMillis }] of queue.timers) {
      if (triggerMillis < millis) return name
      earliest = Math.min(earliest, triggerMillis)
    }
    queue.earliest = earliest
    return undefined
  }

  #queueOf({ id }: Plan.Step, streamId: string): Queue {
    const name = `${id}/${streamId}`
    return this.#queues.get(name) ?? this.#queues.set(name, { timers: new Map(), earliest: Infinity }).get(name)!
  }
}
