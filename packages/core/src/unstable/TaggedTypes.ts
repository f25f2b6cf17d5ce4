/**
 * The types that a Schema needs and YTsaurus lacks. Each is a tag on a type that every store and format has, so a reader
 * that does not know the tag still gets a usable value.
 */
import type { LogicalType } from "../LogicalType.ts"
import { expected, refuse } from "../internal/failures.ts"
import { canonicalTime } from "../internal/isoTime.ts"

const TAGS = ["weir.datetime", "weir.decimal", "weir.record"] as const

/** The tags of `dateTime`, `decimal` and `record`. */
export type Tag = (typeof TAGS)[number]

const STRING: LogicalType = { kind: "simple", name: "string" }

/** An instant as ISO 8601 text, in UTC and with milliseconds. The cells sort as the times do. */
export const dateTime: LogicalType = { kind: "tagged", tag: "weir.datetime", item: STRING }

/** An exact number of any precision, as plain digits with no needless zeros. */
export const decimal: LogicalType = { kind: "tagged", tag: "weir.decimal", item: STRING }

/** A dict with string keys, which JSON shows as an object. */
export const record = (value: LogicalType): LogicalType => ({
  kind: "tagged",
  tag: "weir.record",
  item: { kind: "dict", key: STRING, value },
})

/** The type's tag, if it is one of these types or an optional of one. */
export const tagOf = (type: LogicalType): Tag | undefined => {
  const bare = type.kind === "optional" ? type.item : type
  return bare.kind === "tagged" ? TAGS.find((tag) => tag === bare.tag) : undefined
}

const DECIMAL = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?$/

/** A short text with a large exponent would otherwise fill the memory with zeros. */
const MAX_DIGITS = 1000

const canonicalDecimal = (value: unknown): string => {
  const text = typeof value === "bigint" ? String(value) : value
  const [, sign, whole, fraction = "", exponent = "0"] =
    (typeof text === "string" ? DECIMAL.exec(text) : null) ?? expected("a decimal number such as 12.50", value)
  const all = whole + fraction
  const first = all.search(/[1-9]/)
  if (first < 0) return "0"
  let end = all.length
  while (all[end - 1] === "0") end--
  const digits = all.slice(first, end)
  const point = whole.length + Number(exponent) - first
  if (Math.max(point, digits.length, digits.length - point) > MAX_DIGITS) {
    refuse(`a decimal can have at most ${MAX_DIGITS} digits`)
  }
  const minus = sign === "-" ? "-" : ""
  if (point <= 0) return `${minus}0.${"0".repeat(-point)}${digits}`
  if (point >= digits.length) return minus + digits.padEnd(point, "0")
  return `${minus}${digits.slice(0, point)}.${digits.slice(point)}`
}

/** For a `dateTime` or a `decimal`: the function that gives the one cell for any of a value's texts, or throws. */
export const textCheck = (type: LogicalType): ((value: unknown) => string) | undefined => {
  const tag = tagOf(type)
  return tag === "weir.datetime" ? canonicalTime : tag === "weir.decimal" ? canonicalDecimal : undefined
}
