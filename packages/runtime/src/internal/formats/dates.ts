// Dates and times as people write them. Without a zone they are in UTC.
import { quote } from "./columns.ts"
import { refuse } from "./Format.ts"
import type { DecoderSettings } from "./DecoderSettings.ts"

const MONTHS = "january february march april may june july august september october november december".split(" ")

const WEEKDAY = String.raw`(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?`
const DATE = String.raw`(\d{1,4}|[a-z]{3,9})\.?[-/. ](\d{1,2}|[a-z]{3,9})[.,]?[-/. ](\d{1,4})`
const TIME = String.raw`(?:t|,? )(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?(?: ?([ap])m)?`
const ZONE = String.raw` ?(?:z|utc|gmt)?(?:([+-])(\d\d)(?::?(\d\d))?)?`
const DATE_AND_TIME = new RegExp(`^${WEEKDAY}${DATE}(?:${TIME}${ZONE})?$`)

const LONGEST_DATE = 64

const monthOf = (part: string): number =>
  /^\d/.test(part) ? Number(part) : MONTHS.findIndex((month) => month.startsWith(part)) + 1

const orderParts = (
  text: string,
  parts: ReadonlyArray<string>,
  order: DecoderSettings["dateOrder"],
): ReadonlyArray<string> => {
  const [first, second, third] = parts
  if (/^\d{4}$/.test(first)) return parts
  if (third.length !== 4) refuse(`${quote(text)} needs a year of four digits`)
  if (/^\D/.test(first)) return [third, first, second]
  if (/^\D/.test(second)) return [third, second, first]
  if (order === undefined && +first <= 12 && +second <= 12 && +first !== +second) {
    refuse(
      `${quote(text)} is ambiguous: give the \`dateOrder: "dmy"\` option if the day comes first, or mdy if the month does`,
    )
  }
  return (order ?? (+first > 12 ? "dmy" : "mdy")) === "dmy" ? [third, second, first] : [third, first, second]
}

const matchDate = (text: string): RegExpExecArray | null =>
  text.length > LONGEST_DATE ? null : DATE_AND_TIME.exec(text.trim().toLowerCase().replace(/\s+/g, " "))

export const looksLikeDate = (text: string): boolean => matchDate(text) !== null

/** Microseconds since 1970, or `undefined` for text that is not shaped like a date. */
export const microsFromText = (text: string, order: DecoderSettings["dateOrder"]): bigint | undefined => {
  const match = matchDate(text)
  if (match === null) return undefined
  const [yearText, monthText, dayText] = orderParts(text, match.slice(1, 4), order)
  const [year, month, day] = [+yearText, monthOf(monthText), +dayText]
  const [hour, minute, second, , , , zoneHours, zoneMinutes] = match.slice(4).map((part) => +(part ?? 0))
  const [fraction = "", half, sign] = match.slice(7, 10) as Array<string | undefined>
  const midnight = new Date(0)
  midnight.setUTCFullYear(year, month - 1, day)
  const isRealDay = midnight.getUTCMonth() === month - 1 && midnight.getUTCDate() === day
  const isRealHour = half === undefined ? hour <= 23 : hour >= 1 && hour <= 12
  if (!isRealDay || !isRealHour || minute > 59 || second > 60 || zoneHours > 23 || zoneMinutes > 59) {
    refuse(
      `${quote(text)} is not a date and time that exists${order === undefined ? "" : `, with the \`dateOrder: "${order}"\` option`}`,
    )
  }
  const hours = half === undefined ? hour : (hour % 12) + (half === "p" ? 12 : 0)
  const zone = (sign === "-" ? -1 : 1) * (zoneHours * 3600 + zoneMinutes * 60)
  const seconds = midnight.getTime() / 1000 + hours * 3600 + minute * 60 + second - zone
  return BigInt(seconds) * 1_000_000n + BigInt(fraction.slice(0, 6).padEnd(6, "0"))
}

const DAY = 86_400_000_000n

/** The microseconds in one unit of a type, or of a `timeUnit`. */
export const UNITS: ReadonlyMap<string | undefined, bigint> = new Map([
  ["date", DAY],
  ["date32", DAY],
  ["datetime", 1_000_000n],
  ["datetime64", 1_000_000n],
  ["timestamp", 1n],
  ["timestamp64", 1n],
  ["s", 1_000_000n],
  ["ms", 1000n],
  ["us", 1n],
])

const remainder = (micros: bigint, unit: bigint): bigint => ((micros % unit) + unit) % unit

/** Fractions of a second are cut off, but a time of day is not. */
export const inUnit = (text: string, micros: bigint, unit: bigint): bigint => {
  const rest = remainder(micros, unit)
  if (unit === DAY && rest !== 0n) refuse(`expected a date, but ${quote(text)} has a time of day too`)
  return (micros - rest) / unit
}

const HYPHEN = 0x2d
const COLON = 0x3a

const isDigitAt = (text: string, at: number): boolean => text.charCodeAt(at) >= 0x30 && text.charCodeAt(at) <= 0x39

/** A quick look, since this is the usual spelling: `2019-11-24 00:…`, with a digit or `Z` last. */
const isIso = (text: string): boolean =>
  text.charCodeAt(4) === HYPHEN &&
  text.charCodeAt(7) === HYPHEN &&
  (text.length === 10 || text.charCodeAt(13) === COLON) &&
  (isDigitAt(text, text.length - 1) || text.endsWith("Z"))

/** Text that is ISO 8601 already, or no date at all, stays as it is. */
export const toIso = (text: string, order: DecoderSettings["dateOrder"]): string => {
  const micros = isIso(text) ? undefined : microsFromText(text, order)
  if (micros === undefined) return text
  const rest = remainder(micros, 1_000_000n)
  const whole = new Date(Number((micros - rest) / 1000n)).toISOString().slice(0, -".000Z".length)
  return `${whole}${rest === 0n ? "" : `.${String(rest).padStart(6, "0")}`}Z`
}
