import { expected, refuse } from "./failures.ts"

const ISO_8601 =
  /^(\d{4})-(\d\d)-(\d\d)(?:[Tt ](\d\d):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(?:[Zz]|([+-])(\d\d)(?::?(\d\d))?)?)?$/

/** The form that nearly every program writes. Each of its fields is at a fixed place. */
const USUAL = /^\d{4}-\d\d-\d\d[T ](?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{3,9})?Z?$/

const ZERO = 48
const DOT = 46

const twoDigits = (text: string, at: number): number =>
  (text.charCodeAt(at) - ZERO) * 10 + text.charCodeAt(at + 1) - ZERO

const doesNotExist = (text: string): never => refuse(`${JSON.stringify(text)} is not a date and time that exists`)

// Neighbouring rows are mostly of one day, so the last date is remembered.
let lastDate = -1
let lastMidnight = 0

/** `text` starts with YYYY-MM-DD. */
const midnightOf = (text: string): number => {
  const year = twoDigits(text, 0) * 100 + twoDigits(text, 2)
  const month = twoDigits(text, 5)
  const day = twoDigits(text, 8)
  const date = (year * 100 + month) * 100 + day
  if (date !== lastDate) {
    const midnight = new Date(0)
    midnight.setUTCFullYear(year, month - 1, day)
    if (midnight.getUTCFullYear() !== year || midnight.getUTCMonth() !== month - 1) doesNotExist(text)
    lastDate = date
    lastMidnight = midnight.getTime()
  }
  return lastMidnight
}

const anyForm = (text: string): number => {
  const match = ISO_8601.exec(text) ?? expected("an ISO 8601 time such as 2019-11-24T00:03:13Z", text)
  const [hour, minute, second, zoneHours, zoneMinutes] = [4, 5, 6, 9, 10].map((group) => Number(match[group] ?? 0))
  if (hour > 23 || minute > 59 || second > 60 || zoneHours > 23 || zoneMinutes > 59) doesNotExist(text)
  const zone = (match[8] === "-" ? -1 : 1) * (zoneHours * 3600 + zoneMinutes * 60)
  const fraction = Number((match[7] ?? "").slice(0, 3).padEnd(3, "0"))
  return midnightOf(text) + (hour * 3600 + minute * 60 + second - zone) * 1000 + fraction
}

const usualForm = (text: string): number => {
  const seconds = twoDigits(text, 11) * 3600 + twoDigits(text, 14) * 60 + twoDigits(text, 17)
  const hasFraction = text.length > 20 && text.charCodeAt(19) === DOT
  return midnightOf(text) + seconds * 1000 + (hasFraction ? twoDigits(text, 20) * 10 + text.charCodeAt(22) - ZERO : 0)
}

/** The last second that Flow accepts, at the turn of the year 2100. */
export const MAX_SECONDS = 4_102_434_000

/** Reads ISO 8601 as Unix milliseconds, rounded down. Without a zone it is UTC. Throws `IllegalArgument`. */
export const parseAnyMillis = (text: string): number =>
  typeof text === "string" && USUAL.test(text) ? usualForm(text) : anyForm(text)

const DAY_MILLIS = 86_400_000
const FIRST_MILLIS = Date.parse("0000-01-01T00:00:00.000Z")
const LAST_MILLIS = Date.parse("9999-12-31T23:59:59.999Z")
const [HYPHEN, LETTER_T, COLON, LETTER_Z] = Buffer.from("-T:Z")

// As in reading, the last date is remembered. That makes writing several times quicker than `toISOString`.
let lastDay = NaN
let lastDayCodes: Uint8Array = new Uint8Array(0)

const digit = (value: number, place: number, base = 10): number => ZERO + (Math.floor(value / place) % base)

/** As `toISOString`. Years of more than four digits are refused, since their text would not sort. */
export const formatMillis = (millis: number): string => {
  if (!(millis >= FIRST_MILLIS && millis <= LAST_MILLIS)) refuse("the time is outside the years 0 to 9999")
  const day = Math.floor(millis / DAY_MILLIS)
  if (day !== lastDay) {
    lastDayCodes = Buffer.from(new Date(day * DAY_MILLIS).toISOString())
    lastDay = day
  }
  const date = lastDayCodes
  const time = Math.floor(millis - day * DAY_MILLIS) | 0
  // Joined strings would have to be copied into one by whatever reads them next.
  // oxfmt-ignore
  return String.fromCharCode(
    date[0], date[1], date[2], date[3], HYPHEN, date[5], date[6], HYPHEN, date[8], date[9], LETTER_T,
    digit(time, 36_000_000), digit(time, 3_600_000), COLON,
    digit(time, 600_000, 6), digit(time, 60_000), COLON,
    digit(time, 10_000, 6), digit(time, 1000), DOT,
    digit(time, 100), digit(time, 10), digit(time, 1), LETTER_Z,
  )
}

const CANONICAL = /^\d{4}-\d\d-\d\dT(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d\.\d{3}Z$/

/** Turns any ISO 8601 time into the text that `formatMillis` gives for it. */
export const canonicalTime = (value: unknown): string => {
  if (typeof value !== "string") return expected("an ISO 8601 time such as 2019-11-24T00:03:13Z", value)
  if (!CANONICAL.test(value)) return formatMillis(parseAnyMillis(value))
  // This refuses a date that does not exist.
  midnightOf(value)
  return value
}

/** As `parseAnyMillis`, for an event time, which must be from 1970 to 2099. */
export const parseMillis = (text: string): number => {
  const millis = parseAnyMillis(text)
  const isInRange = millis >= 0 && millis < (MAX_SECONDS + 1) * 1000
  return isInRange ? millis : refuse(`${JSON.stringify(text)} is outside 1970 to 2099`)
}
