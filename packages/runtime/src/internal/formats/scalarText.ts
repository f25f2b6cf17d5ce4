// Numbers, booleans and dates from the text that people write for them.
import { Cell, LogicalType } from "@weir/core"
import { quote, typeName } from "./columns.ts"
import { inUnit, looksLikeDate, microsFromText, toIso, UNITS } from "./dates.ts"
import { detach, refuse } from "./Format.ts"
import { finiteFromText, integerFromText, notFiniteFromText, requireAllDigits } from "./numbers.ts"
import { type Mark, plainNumber } from "./separators.ts"
import type { DecoderSettings } from "./DecoderSettings.ts"

export interface Spelling extends Pick<DecoderSettings, "dateOrder" | "timeUnit"> {
  readonly decimal?: Mark
}

const DOUBLE = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?$/

// The last few of each are what spreadsheets write in other languages.
const BOOLEANS = new Map([
  ..."true 1 1.0 t yes y on wahr vrai verdadero истина".split(" ").map((word) => [word, true] as const),
  ..."false 0 0.0 f no n off falsch faux falso ложь".split(" ").map((word) => [word, false] as const),
])

const SAFE_DIGITS = 15

/** The value of a few plain digits, or -1. It is several times quicker than a pattern and `Number`. */
const readDigits = (text: string): number => {
  if (text.length === 0 || text.length > SAFE_DIGITS) return -1
  let value = 0
  for (let index = 0; index < text.length; index++) {
    const digit = text.charCodeAt(index) - 0x30
    if (digit < 0 || digit > 9) return -1
    value = value * 10 + digit
  }
  return value
}

const LONG_INTEGER = /^-?\d{1,20}$/

/** `25.000` is an integer with either decimal mark, so nothing else would show a wrong guess. */
const ROUND_THOUSANDS = /^\D*[1-9]\d{0,2}\.000\s*$/

const readUnusualInteger = (field: string, name: string, spelling: Spelling): bigint => {
  if (LONG_INTEGER.test(field)) return BigInt(field)
  if (looksLikeDate(field)) {
    const isCount = name === "int64" || name === "uint64"
    const unit = UNITS.get(isCount ? spelling.timeUnit : name)
    if (unit !== undefined) return inUnit(field, microsFromText(field, spelling.dateOrder)!, unit)
    if (isCount)
      refuse(
        `expected an integer, got ${quote(field)}. To read dates as Unix time, give the \`timeUnit\` option (s, ms or us)`,
      )
  }
  const text = plainNumber(field, spelling.decimal ?? (ROUND_THOUSANDS.test(field) ? "either" : undefined))
  if (!DOUBLE.test(text)) {
    refuse(`expected ${UNITS.has(name) ? "a date such as 2024-02-01, or " : ""}an integer, got ${quote(field)}`)
  }
  return integerFromText(requireAllDigits(text))
}

const readUnusualDouble = (field: string, mark: Mark): number => {
  const text = plainNumber(field, mark)
  return DOUBLE.test(text)
    ? finiteFromText(text)
    : (notFiniteFromText(text) ?? refuse(`expected a number such as 1234.5, got ${quote(field)}`))
}

const readBoolean = (text: string): boolean =>
  BOOLEANS.get(text) ?? BOOLEANS.get(text.trim().toLowerCase()) ?? refuse(`expected true or false, got ${quote(text)}`)

/** Gives `undefined` for a type that is not a number, a boolean or a date. */
export const scalarFromText = (
  type: LogicalType.LogicalType,
  spelling: Spelling,
): ((text: string) => Cell.Cell) | undefined => {
  const check = Cell.fromValue(type)
  const name = typeName(type)
  const { decimal: mark } = spelling
  if (name === "decimal") return (text) => check(detach(requireAllDigits(plainNumber(text, mark))))
  if (name === "isoTime") return (text) => check(detach(toIso(text, spelling.dateOrder)))
  switch (LogicalType.wireType(type)) {
    case "int64":
    case "uint64":
      return (text) => {
        const magnitude = readDigits(text[0] === "-" ? text.slice(1) : text)
        if (magnitude < 0) return check(readUnusualInteger(text, name, spelling))
        return check(text[0] === "-" ? -magnitude : magnitude)
      }
    case "double":
      return mark === "comma" || mark === "either"
        ? (text) => check(readUnusualDouble(text, mark))
        : (text) => check(DOUBLE.test(text) ? finiteFromText(text) : readUnusualDouble(text, mark))
    case "boolean":
      return readBoolean
    default:
      return undefined
  }
}
