/** Event times, triggers and watermarks: whole seconds since 1970, as everywhere in Flow. */
import type * as Brand from "effect/Brand"
import * as Clock from "effect/Clock"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { expected, refuse } from "./internal/failures.ts"

/** A whole number of seconds from 0 to `max`. The brand keeps milliseconds out. */
export type UnixTime = number & Brand.Brand<"UnixTime">

/** Stands for "not set", and is where every watermark starts. */
export const zero = 0 as UnixTime

/** The latest time that Flow accepts, at the turn of the year 2100. */
export const max = 4_102_434_000 as UnixTime

const FINER_UNITS = [
  ["milliseconds", 1e3],
  ["microseconds", 1e6],
  ["nanoseconds", 1e9],
] as const

// 1980. Nobody means the 1970s, so a value that would fall there in a finer unit is only too large.
const EARLIEST_LIKELY = 315_532_800

const explain = (value: unknown): never => {
  if (typeof value !== "number" && typeof value !== "bigint") return expected("a time in Unix seconds", value)
  const number = Number(value)
  if (!(number > max)) return refuse(`${value} is not a time: it must be whole Unix seconds, and not negative`)
  const unit = FINER_UNITS.find(([, perSecond]) => number / perSecond <= max && number / perSecond >= EARLIEST_LIKELY)
  if (unit === undefined) return refuse(`${value} is after the year 2099; times are whole Unix seconds`)
  return refuse(`${value} looks like ${unit[0]}, but times are whole Unix seconds; divide it by ${unit[1]}`)
}

/** Throws `IllegalArgument` unless `seconds` is a whole number from 0 to `max`. */
export const make = (seconds: number | bigint): UnixTime => {
  const number = typeof seconds === "bigint" ? Number(seconds) : seconds
  return Number.isInteger(number) && number >= 0 && number <= max ? ((number + 0) as UnixTime) : explain(seconds)
}

/** Rounds down to a whole second. Throws `IllegalArgument` outside the range of `make`. */
export const fromMillis = (millis: number | bigint): UnixTime => make(Math.floor(Number(millis) / 1000))

const ISO_8601 =
  /^(\d{4})-(\d\d)-(\d\d)(?:[Tt ](\d\d):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?(?:[Zz]|([+-])(\d\d)(?::?(\d\d))?)?)?$/

/**
 * Reads an ISO 8601 time such as `2019-11-24T00:03:13Z` or `2019-11-24 03:03:13.44+03:00`, cut to seconds. Without a
 * zone it is UTC. Throws `IllegalArgument`.
 */
export const parse = (text: string): UnixTime => {
  const match = ISO_8601.exec(text) ?? expected("an ISO 8601 time such as 2019-11-24T00:03:13Z", text)
  const [year, month, day, hour, minute, second, , zoneHours, zoneMinutes] = match.slice(1).map((part) => +(part ?? 0))
  const midnight = new Date(Date.UTC(year, month - 1, day))
  const realDate = midnight.getUTCFullYear() === year && midnight.getUTCMonth() === month - 1
  if (!realDate || hour > 23 || minute > 59 || second > 60 || zoneHours > 23 || zoneMinutes > 59) {
    refuse(`${JSON.stringify(text)} is not a date and time that exists`)
  }
  const zone = (match[7] === "-" ? -1 : 1) * (zoneHours * 3600 + zoneMinutes * 60)
  const seconds = midnight.getTime() / 1000 + hour * 3600 + minute * 60 + second - zone
  return seconds >= 0 && seconds <= max ? make(seconds) : refuse(`${JSON.stringify(text)} is outside 1970 to 2099`)
}

/** ISO 8601, in UTC. */
export const format = (time: UnixTime): string => new Date(time * 1000).toISOString().replace(".000", "")

// A handler tends to pass the same duration on every message, and reading one is slow.
let lastDuration: Duration.Input = 0
let lastSeconds = 0

const wholeSeconds = (duration: Duration.Input): number => {
  if (duration === lastDuration) return lastSeconds
  const seconds = Math.trunc(Duration.toMillis(Duration.fromInputUnsafe(duration)) / 1000)
  if (typeof duration === "object" && !Duration.isDuration(duration)) return seconds
  lastDuration = duration
  return (lastSeconds = seconds)
}

/** The duration is cut to whole seconds. As everywhere in Effect, a bare number is milliseconds. */
export const add = (time: UnixTime, duration: Duration.Input): UnixTime => make(time + wholeSeconds(duration))

/** The start of the period that holds `time`, with periods counted from 1970: `floor(time, "1 day")` is UTC midnight. */
export const floor = (time: UnixTime, period: Duration.Input): UnixTime => {
  const seconds = wholeSeconds(period)
  return seconds >= 1 ? make(time - (time % seconds)) : refuse("A period must be at least one second long")
}

/** The wall clock, by Effect's `Clock`. */
export const now: Effect.Effect<UnixTime> = Effect.map(Clock.currentTimeMillis, fromMillis)
