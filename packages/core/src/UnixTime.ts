/** Event times, triggers and watermarks: whole seconds since 1970, as everywhere in Flow. */
import type * as Brand from "effect/Brand"
import * as Clock from "effect/Clock"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { expected, refuse } from "./internal/failures.ts"
import { MAX_SECONDS, parseMillis } from "./internal/isoTime.ts"
import { likelyUnit, PER_SECOND } from "./internal/timeUnits.ts"

/** A whole number of seconds from 0 to `max`. The brand keeps milliseconds out. */
export type UnixTime = number & Brand.Brand<"UnixTime">

/** Stands for "not set", and is where every watermark starts. */
export const zero = 0 as UnixTime

/** The latest time that Flow accepts, at the turn of the year 2100. */
export const max = MAX_SECONDS as UnixTime

const explain = (value: unknown): never => {
  if (typeof value !== "number" && typeof value !== "bigint") return expected("a time in Unix seconds", value)
  const number = Number(value)
  if (!(number > max)) return refuse(`${value} is not a time: it must be whole Unix seconds, and not negative`)
  const unit = likelyUnit(number)
  if (unit === undefined || unit === "seconds")
    return refuse(`${value} is after the year 2099; times are whole Unix seconds`)
  return refuse(`${value} looks like ${unit}, but times are whole Unix seconds; divide it by ${PER_SECOND[unit]}`)
}

/** Throws `IllegalArgument` unless `seconds` is a whole number from 0 to `max`. */
export const make = (seconds: number | bigint): UnixTime => {
  const number = typeof seconds === "bigint" ? Number(seconds) : seconds
  return Number.isInteger(number) && number >= 0 && number <= max ? ((number + 0) as UnixTime) : explain(seconds)
}

/** Rounds down to a whole second. Throws `IllegalArgument` outside the range of `make`. */
export const fromMillis = (millis: number | bigint): UnixTime => make(Math.floor(Number(millis) / 1000))

/**
 * Reads an ISO 8601 time such as `2019-11-24T00:03:13Z` or `2019-11-24 03:03:13.44+03:00`, cut to seconds. Without a
 * zone it is UTC. Throws `IllegalArgument`.
 */
export const parse = (text: string): UnixTime => fromMillis(parseMillis(text))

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
