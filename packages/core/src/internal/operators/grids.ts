// Windows whose bounds follow from the time alone.
import * as DateTime from "effect/DateTime"
import * as Option from "effect/Option"
import { expected } from "../failures.ts"

/** The times from `start` up to, but without, `end`, in Unix milliseconds. */
export interface Span {
  readonly start: number
  readonly end: number
}

/** Windows that overlap share *panes*, the stretches between any two of their bounds, so a row is added only once. */
export interface Grid {
  paneOf(time: number): Span
  /** The end of the first window that has this pane. */
  firstEnd(pane: Span): number
  /** The end of the last one. */
  lastEnd(pane: Span): number
  /** From one window's end to the next, where they overlap. Otherwise `Infinity`. */
  readonly hop: number
  /** The length of a window, where they overlap. */
  readonly size: number
  /** Set unless all bounds are whole seconds. See `Operator.notOnFlow`. */
  readonly notOnFlow: string | undefined
}

const floorTo = (time: number, step: number): number => Math.floor(time / step) * step

export const greatestDivisor = (one: number, other: number): number =>
  other === 0 ? one : greatestDivisor(other, one % other)

/** Windows start at the multiples of `hop` since 1970, which must be at most `size`. */
export const fixedGrid = (size: number, hop: number = size): Grid => {
  const paneSize = greatestDivisor(size, hop)
  return {
    paneOf: (time) => {
      const start = floorTo(time, paneSize)
      return { start, end: start + paneSize }
    },
    firstEnd: ({ start }) => floorTo(start - size, hop) + hop + size,
    lastEnd: ({ start }) => floorTo(start, hop) + size,
    hop: hop < size ? hop : Infinity,
    size,
    notOnFlow:
      paneSize % 1000 === 0
        ? undefined
        : "its windows do not end on whole seconds, as Flow's timers do. Give them lengths in whole seconds",
  }
}

export type CalendarUnit = "day" | "week" | "month" | "year"

const LONGEST_DAYS: Record<CalendarUnit, number> = { day: 1, week: 7, month: 31, year: 366 }

const DAY_MILLIS = 86_400_000

/** The periods of a time zone's calendar. A week starts on Monday. Throws `IllegalArgument`. */
export const calendarGrid = (unit: CalendarUnit, timeZone: string): Grid => {
  if (!Object.hasOwn(LONGEST_DAYS, unit)) expected('"day", "week", "month" or "year" in `calendar`', unit)
  const zone = Option.getOrElse(typeof timeZone === "string" ? DateTime.zoneMakeNamed(timeZone) : Option.none(), () =>
    expected('the name of a time zone in `timeZone`, such as "Europe/Berlin" or "UTC"', timeZone),
  )
  const periodAt = (time: number): number => {
    const local = DateTime.makeUnsafe(DateTime.toDate(DateTime.setZone(DateTime.makeUnsafe(time), zone)))
    return DateTime.startOf(local, unit, { weekStartsOn: 1 }).epochMilliseconds
  }
  // Where clocks change at midnight, that time may be skipped or come twice, so bounds are searched for, not computed.
  const firstSecondWhere = (from: number, to: number, holds: (time: number) => boolean): number => {
    let [low, high] = [floorTo(from, 1000), floorTo(to, 1000)]
    while (low < high) {
      const middle = floorTo((low + high) / 2, 1000)
      if (holds(middle)) high = middle
      else low = middle + 1000
    }
    return low
  }
  const reach = (LONGEST_DAYS[unit] + 2) * DAY_MILLIS
  /** By the time in UTC days: the periods that are known to touch that day. */
  const known = new Map<number, Array<Span>>()
  const paneOf = (time: number): Span => {
    const day = Math.floor(time / DAY_MILLIS)
    let span = known.get(day)?.find(({ start, end }) => start <= time && time < end)
    if (span !== undefined) return span
    const period = periodAt(time)
    span = {
      start: firstSecondWhere(time - reach, time, (each) => periodAt(each) >= period),
      end: firstSecondWhere(time, time + reach, (each) => periodAt(each) > period),
    }
    known.set(day, [...(known.get(day) ?? []), span])
    return span
  }
  return {
    paneOf,
    firstEnd: ({ end }) => end,
    lastEnd: ({ end }) => end,
    hop: Infinity,
    size: Infinity,
    notOnFlow: undefined,
  }
}
