// Cells to and from the fields of CSV and TSV. Null is the caller's business.
import { Cell, LogicalType } from "@weir/core"
import { quote } from "./columns.ts"
import { parseExact } from "./exactJson.ts"
import { detach, refuse } from "./Format.ts"
import { cellFromJson, cellToJson } from "./jsonCells.ts"
import { doubleToText, finiteFromText, integerFromText, notFiniteFromText } from "./numbers.ts"

const DOUBLE = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?$/

const BOOLEANS = new Map([
  ["true", true],
  ["false", false],
  ["1", true],
  ["0", false],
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

const readInteger = (text: string): number | bigint => {
  const magnitude = readDigits(text[0] === "-" ? text.slice(1) : text)
  if (magnitude >= 0) return text[0] === "-" ? -magnitude : magnitude
  // A spreadsheet saves a long number as it shows it, with six digits or so.
  if (DOUBLE.test(text.trim()) && /e/i.test(text))
    refuse(`${quote(text)} may have been rounded; write it in plain digits`)
  return integerFromText(text.trim())
}

const readDouble = (text: string): number =>
  DOUBLE.test(text.trim())
    ? finiteFromText(text)
    : (notFiniteFromText(text.trim()) ?? refuse(`expected a number such as 1234.5, got ${quote(text)}`))

const readBoolean = (text: string): boolean =>
  BOOLEANS.get(text) ?? BOOLEANS.get(text.trim().toLowerCase()) ?? refuse(`expected true or false, got ${quote(text)}`)

export const cellFromText = (type: LogicalType.LogicalType): ((text: string) => Cell.Cell) => {
  const check = Cell.fromValue(type)
  switch (LogicalType.wireType(type)) {
    case "int64":
    case "uint64":
      return (text) => check(readInteger(text))
    case "double":
      return (text) => check(readDouble(text))
    case "boolean":
      return readBoolean
    case "any":
    case "composite": {
      const fromJson = cellFromJson(type)
      return (text) => fromJson(parseExact(text))
    }
    default:
      return (text) => check(detach(text))
  }
}

/** `escape` is applied to the types whose text may need it. */
export const cellToText = (
  type: LogicalType.LogicalType,
  escape: (text: string) => string,
): ((cell: Cell.Cell) => string) => {
  const toJson = cellToJson(type)
  switch (LogicalType.wireType(type)) {
    case "string":
      return escape as (cell: Cell.Cell) => string
    case "double":
      return doubleToText as (cell: Cell.Cell) => string
    case "any":
    case "composite":
      return (cell) => escape(toJson(cell))
    default:
      return toJson
  }
}
