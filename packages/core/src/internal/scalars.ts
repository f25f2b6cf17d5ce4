// Checks for values of the simple types. Each gives the one form that a cell has for that value.
import { ByteString, Yson } from "@weir/yson"
import type { LogicalType, SimpleName } from "../LogicalType.ts"
import { expected, refuse } from "./failures.ts"
import { checkValueSize } from "./sizes.ts"
import { canonicalDecimal, canonicalUuid } from "./textForms.ts"

export type Scalar = null | boolean | number | bigint | string

type Check = (value: unknown) => Scalar

const MAX_SAFE = BigInt(Number.MAX_SAFE_INTEGER)
const MIN_SAFE = -MAX_SAFE

export const narrowInteger = (value: bigint): number | bigint =>
  value <= MAX_SAFE && value >= MIN_SAFE ? Number(value) : value

type Range = readonly [least: bigint, most: bigint]

const signed = (bits: bigint): Range => [-(1n << (bits - 1n)), (1n << (bits - 1n)) - 1n]
const below = (limit: bigint): Range => [0n, limit - 1n]
const around = (limit: bigint): Range => [1n - limit, limit - 1n]

// The narrow date types end with the year 2105, the wide ones with 148107.
const DAYS = 49_673n
const WIDE_DAYS = 53_375_808n
const SECONDS_PER_DAY = 86_400n
const MICROS_PER_DAY = SECONDS_PER_DAY * 1_000_000n
const wide = (perDay: bigint): Range => [-(WIDE_DAYS + 1n) * perDay, WIDE_DAYS * perDay - 1n]

const RANGES: Partial<Record<SimpleName, Range>> = {
  int8: signed(8n),
  int16: signed(16n),
  int32: signed(32n),
  int64: signed(64n),
  uint8: below(1n << 8n),
  uint16: below(1n << 16n),
  uint32: below(1n << 32n),
  uint64: below(1n << 64n),
  date: below(DAYS),
  datetime: below(DAYS * SECONDS_PER_DAY),
  timestamp: below(DAYS * MICROS_PER_DAY),
  interval: around(DAYS * MICROS_PER_DAY),
  date32: wide(1n),
  datetime64: wide(SECONDS_PER_DAY),
  timestamp64: wide(MICROS_PER_DAY),
  interval64: around((2n * WIDE_DAYS + 1n) * MICROS_PER_DAY + 1n),
}

/** Whether the type has integers that a `number` cannot hold. */
export const needsBigint = (name: SimpleName): boolean => (RANGES[name]?.[1] ?? 0n) > MAX_SAFE

const integerCheck = (name: SimpleName, [least, most]: Range): Check => {
  const low = Number(least < MIN_SAFE ? MIN_SAFE : least)
  const high = Number(most > MAX_SAFE ? MAX_SAFE : most)
  const slowly = (value: unknown): Scalar => {
    if (typeof value === "number" && Number.isInteger(value) && !Number.isSafeInteger(value)) {
      refuse(`the number ${value} is too large to be exact; give it as a bigint`)
    }
    const whole = value instanceof Yson.Uint64 ? value.value : Number.isInteger(value) ? BigInt(value as number) : value
    if (typeof whole !== "bigint") return expected(`an integer (${name})`, value)
    if (whole < least || whole > most) refuse(`${whole} is outside the range of ${name}, ${least} to ${most}`)
    return narrowInteger(whole)
  }
  return (value) => {
    // Converting a hash to a number, only to find it too large, would take longer than all the rest.
    if (typeof value === "bigint" && value > MAX_SAFE && value <= most) return value
    const number = typeof value === "bigint" ? Number(value) : value
    // Adding 0 turns -0 into 0.
    const fits = typeof number === "number" && number >= low && number <= high && Number.isInteger(number)
    return fits ? number + 0 : slowly(value)
  }
}

const checkDouble = (value: unknown): number => (typeof value === "number" ? value : expected("a double", value))

const checkFloat = (value: unknown): number => {
  const rounded = Math.fround(checkDouble(value))
  return Number.isFinite(value) && !Number.isFinite(rounded) ? refuse(`${value} is too large for a float`) : rounded
}

const checkString = (value: unknown): string => {
  if (typeof value !== "string") {
    return value instanceof Uint8Array ? checkValueSize(ByteString.fromBytes(value)) : expected("a string", value)
  }
  if (value.isWellFormed()) return checkValueSize(value)
  return checkValueSize(
    ByteString.normalize(value) ?? refuse("the string holds half of a surrogate pair, which UTF-8 cannot encode"),
  )
}

const checkUtf8 = (value: unknown): string => {
  const text = checkString(value)
  return text.isWellFormed() ? text : expected("valid UTF-8", value)
}

const checkJson = (value: unknown): string => {
  const text = checkUtf8(value)
  try {
    JSON.parse(text)
  } catch {
    expected("the text of a JSON value", value)
  }
  return text
}

/** The check for a decimal or a simple type other than `any`. It does not let null through, unless the type is null. */
export const scalarCheck = (type: Extract<LogicalType, { kind: "simple" | "decimal" }>): Check => {
  if (type.kind === "decimal") {
    return (value) => canonicalDecimal(type, typeof value === "bigint" ? String(value) : checkString(value))
  }
  const range = RANGES[type.name]
  if (range !== undefined) return integerCheck(type.name, range)
  switch (type.name) {
    case "null":
    case "void":
      return (value) => (value === null ? null : expected("null", value))
    case "boolean":
      return (value) => (typeof value === "boolean" ? value : expected("a boolean", value))
    case "double":
      return checkDouble
    case "float":
      return checkFloat
    case "utf8":
      return checkUtf8
    case "json":
      return checkJson
    case "uuid":
      return (value) => canonicalUuid(checkString(value))
    default:
      return checkString
  }
}
