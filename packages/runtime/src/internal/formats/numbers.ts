// Numbers as text, in JSON and in delimited files.
import { quote } from "./columns.ts"
import { refuse } from "./Format.ts"

const NOT_FINITE = new Map([
  ["nan", NaN],
  ["-nan", NaN],
  ["inf", Infinity],
  ["+inf", Infinity],
  ["-inf", -Infinity],
  ["infinity", Infinity],
  ["+infinity", Infinity],
  ["-infinity", -Infinity],
])

export const notFiniteFromText = (text: string): number | undefined => NOT_FINITE.get(text.toLowerCase())

/** The nearest double to a decimal number. */
export const finiteFromText = (text: string): number => {
  const value = Number(text)
  return Number.isFinite(value) ? value : refuse(`${quote(text)} is too large for a double`)
}

/** As YSON's JSON form, without the quotes around nan and inf. */
export const doubleToText = (value: number): string => {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf"
  if (Object.is(value, -0)) return "-0.0"
  return Number.isInteger(value) && Math.abs(value) < 1e21 ? `${value}.0` : String(value)
}

/** Far more than any integer type has, and few enough for `BigInt` to be quick. */
const MAX_DIGITS = 100

const PLAIN_INTEGER = /^[+-]?\d+$/
const DECIMAL = /^[+-]?(\d+)(?:\.(\d*))?(?:[eE]([+-]?\d+))?$/

export const isPlainInteger = (text: string): boolean => text.length <= MAX_DIGITS && PLAIN_INTEGER.test(text)

/**
 * The integer that `text` stands for exactly. A form such as `14.0` or `1e3` was a double on its way here, so it is
 * trusted only where doubles are exact.
 */
export const integerFromText = (text: string): bigint => {
  if (isPlainInteger(text)) return BigInt(text)
  const match = text.length <= MAX_DIGITS ? DECIMAL.exec(text) : null
  const [, whole = "", fraction = "", exponent = "0"] = match ?? []
  const afterPoint = (whole + fraction).slice(Math.max(0, whole.length + Number(exponent)))
  if (match === null || /[1-9]/.test(afterPoint)) refuse(`expected an integer, got ${quote(text)}`)
  const value = Number(text)
  return Number.isSafeInteger(value) ? BigInt(value) : refuse(`${text} may have been rounded; write it in plain digits`)
}
