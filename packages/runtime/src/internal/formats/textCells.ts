// Cells to and from the fields of CSV and TSV. Null is the caller's business.
import { Cell, LogicalType } from "@weir/core"
import { holdsYson } from "../holdsYson.ts"
import { typeName } from "./columns.ts"
import { toIso } from "./dates.ts"
import { parseExact } from "./exactJson.ts"
import { detach } from "./Format.ts"
import { cellToJson, columnFromJson } from "./jsonCells.ts"
import { doubleToText } from "./numbers.ts"
import { scalarFromText, type Spelling } from "./scalarText.ts"

/** What a spreadsheet may take for a formula. Apostrophes before it count too, so that adding one can be undone. */
const FORMULA = /^[\s']*[=+\-@＝＋－＠]|^'*[\t\r]/

const APOSTROPHE = 0x27

export const guardFormula = (text: string): string => {
  const first = text.charCodeAt(0)
  return (first > 0x40 && first < 0x7f) || !FORMULA.test(text) ? text : `'${text}`
}

export const unguardFormula = (text: string): string =>
  text.charCodeAt(0) === APOSTROPHE && FORMULA.test(text) ? text.slice(1) : text

export const cellFromText = (
  type: LogicalType.LogicalType,
  spelling: Spelling,
  holdsTime: boolean,
): ((text: string) => Cell.Cell) => {
  if (holdsYson(type)) {
    // The file's decimal mark does not hold inside JSON.
    const fromJson = columnFromJson(type, { dateOrder: spelling.dateOrder, timeUnit: spelling.timeUnit })
    return (text) => fromJson(parseExact(text))
  }
  const check = Cell.fromValue(type)
  return (
    scalarFromText(type, spelling) ??
    (holdsTime
      ? (text) => check(detach(toIso(text, spelling.dateOrder)))
      : (text) => check(detach(unguardFormula(text))))
  )
}

/** `escape` is applied to the types whose text may need it. */
export const cellToText = (
  type: LogicalType.LogicalType,
  escape: (text: string) => string,
): ((cell: Cell.Cell) => string) => {
  const toJson = cellToJson(type)
  if (holdsYson(type)) return (cell) => escape(toJson(cell))
  if (typeName(type) === "decimal") return (cell) => cell as string
  switch (LogicalType.wireType(type)) {
    case "string":
      return (cell) => escape(guardFormula(cell as string))
    case "double":
      return doubleToText as (cell: Cell.Cell) => string
    default:
      return toJson
  }
}
