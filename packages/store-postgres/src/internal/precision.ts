// PostgreSQL rounds a number or a time to its column's precision, and cuts trailing spaces to its length, with no error.
import * as BigDecimal from "effect/BigDecimal"
import * as Option from "effect/Option"
import type { Codec } from "./codecs.ts"

/** Takes the text that is sent for a cell, and throws unless the column would keep it whole. */
export type Check = (text: string) => void

/** The digits of the largest 64-bit integer. */
const INTEGER_DIGITS = 20

const fitsNumeric = (text: string, precision: number, scale: number): boolean => {
  const parsed = Option.getOrUndefined(BigDecimal.fromString(text))
  // A column with a precision holds NaN, but not infinity.
  if (parsed === undefined) return /^nan$/i.test(text)
  const { value, scale: decimals } = BigDecimal.normalize(parsed)
  const digits = String(value < 0n ? -value : value).length
  return value === 0n || (decimals <= scale && digits - decimals <= precision - scale)
}

const fitsTimestamp = (text: string, precision: number): boolean =>
  !/[1-9]/.test(/\.(\d+)/.exec(text)?.[1].slice(precision) ?? "")

const fitsVarchar = (text: string, length: number): boolean =>
  text.length <= length || Array.from(text).length <= length

/** `type` is as `format_type` gives it. There is no check where every cell fits. */
export const precisionCheck = (type: string, { wire }: Codec): Check | undefined => {
  const match = /^(numeric|timestamp|character varying)\((\d+)(?:,(-?\d+))?\)/.exec(type)
  if (match === null) return undefined
  const [name, size, scale] = [match[1], Number(match[2]), Number(match[3] ?? 0)]
  if (wire === "numeric" && scale >= 0 && size - scale >= INTEGER_DIGITS) return undefined
  const fits = name === "numeric" ? fitsNumeric : name === "timestamp" ? fitsTimestamp : fitsVarchar
  return (text) => {
    if (fits(text, size, scale)) return
    const shown = fits === fitsVarchar ? `a string of ${Array.from(text).length} characters` : text
    throw new Error(
      `the SQL type ${type} cannot hold ${shown} exactly. Round or cut it in the code, or widen the column`,
    )
  }
}
