// The replay's timers and watermarks.
import { type Batch, Plan } from "@weir/core/unstable"
import { START_MILLIS } from "../startTime.ts"
import { notExactlyOnce } from "./Finding.ts"
import type { Handled } from "./Journal.ts"
import { timerLine, timerName } from "./Outcome.ts"
import { keyText } from "./text.ts"

interface Waiting {
  readonly eventTimes: Array<number>
  /** Whether the end of the input has to make it fire. */
  readonly isDueAtEnd: boolean
}

const nameOf = ({ id }: Plan.Step, { streamId, key, trigger }: Batch.OutputTimer): string =>
  timerName(id, streamId, keyText(key), trigger)

const dueTime = ({ step, request, time }: Handled, streamId: string): number => {
  const { timeType: type, watches } = Plan.timerStreamOf(step, streamId)
  const clocks = type === "event_time" ? request.eventWatermarks : request.systemWatermarks
  const watched = type === "current_time" ? [] : [...watches]
  return Math.min(time / 1000, ...watched.map(([id, delay]) => (clocks.get(id) ?? Infinity) - Math.floor(delay / 1000)))
}

export class Timers {
  readonly #waiting = new Map<string, Waiting>()
  readonly #watermarks = new Map<string, number>()

  get lines(): Array<string> {
    return [...this.#waiting].flatMap(([name, { eventTimes }]) => eventTimes.map((time) => timerLine(name, time)))
  }

  set(step: Plan.Step, timer: Batch.OutputTimer): void {
    const { timeType: type, deduplicates: collapses, watches } = Plan.timerStreamOf(step, timer.streamId)
    const name = nameOf(step, timer)
    const all = [...(this.#waiting.get(name)?.eventTimes ?? []), timer.eventTime]
    const delay = Math.floor(Math.max(0, ...watches.values()) / 1000)
    this.#waiting.set(name, {
      eventTimes: collapses ? [Math.min(...all)] : all,
      isDueAtEnd: type !== "event_time" || timer.trigger + delay <= START_MILLIS / 1000,
    })
  }

  /** Throws unless the batch's timers are waiting and due, and its watermarks have not gone back. */
  fire(batch: Handled): void {
    const { step, request } = batch
    for (const [streamId, watermark] of request.eventWatermarks) {
      const name = `"${streamId}" in "${step.id}"`
      const before = this.#watermarks.get(name) ?? 0
      if (watermark < before) throw notExactlyOnce(`The watermark of ${name} goes back from ${before} to ${watermark}.`)
      this.#watermarks.set(name, watermark)
    }
    for (const timer of request.timers) {
      const name = nameOf(step, timer)
      const eventTimes = this.#waiting.get(name)?.eventTimes
      if (eventTimes === undefined) throw notExactlyOnce(`The ${name} fires, but has fired already or was never set.`)
      const index = eventTimes.indexOf(timer.eventTime)
      if (index < 0) throw notExactlyOnce(`The ${name} fires with event time ${timer.eventTime}, not ${eventTimes[0]}.`)
      if (timer.trigger > dueTime(batch, timer.streamId)) throw notExactlyOnce(`The ${name} fires before it is due.`)
      eventTimes.splice(index, 1)
      if (eventTimes.length === 0) this.#waiting.delete(name)
    }
  }

  /** A timer in the future holds a watermark, and so may keep any other from firing. */
  checkFired(): void {
    const [name] = this.#waiting.keys()
    if (name !== undefined && [...this.#waiting.values()].every(({ isDueAtEnd }) => isDueAtEnd)) {
      throw notExactlyOnce(`The ${name} never fires.`)
    }
  }
}
