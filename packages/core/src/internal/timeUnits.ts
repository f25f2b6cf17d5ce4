import { MAX_SECONDS } from "./isoTime.ts"

/** How many of each unit make a second. */
export const PER_SECOND = { seconds: 1, milliseconds: 1e3, microseconds: 1e6, nanoseconds: 1e9 } as const

export type Unit = keyof typeof PER_SECOND

/** The start of 1980, in seconds. Real data is rarely older, so a number that reads as an older time suggests no unit. */
export const EARLIEST_LIKELY = 315_532_800

/** The unit in which `value` is a time from 1980 to 2099. At most one fits. */
export const likelyUnit = (value: number): Unit | undefined =>
  (Object.keys(PER_SECOND) as Array<Unit>).find((unit) => {
    const seconds = value / PER_SECOND[unit]
    return seconds >= EARLIEST_LIKELY && seconds < MAX_SECONDS + 1
  })
