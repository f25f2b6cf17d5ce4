// The cell of a composite value is its YSON text. It is parsed once, however deep the value is, and it is written by
// joining the cells of its parts.
import { Yson } from "@weir/yson"
import * as Cell from "../Cell.ts"
import * as LogicalType from "../LogicalType.ts"

interface Part {
  readonly type: LogicalType.LogicalType
  readonly decode: (cell: Cell.Cell) => unknown
  readonly encode: (value: unknown) => Cell.Cell
}

/** The way between a part of a composite cell and what handlers see. */
export interface Nested {
  readonly read: (value: Yson.Value) => unknown
  /** Gives the same text as `Yson.toText` would for the canonical value. */
  readonly write: (value: unknown) => string
}

/** By a column's `decode`, so that a column which is made from another and replaces it has none. */
const readers = new WeakMap<object, Nested["read"]>()

/** Records that, for a cell other than null, the column's `decode` is `read` of the parsed cell. */
export const markReader = <C extends Part>(read: Nested["read"] | undefined, column: C): C => {
  if (read !== undefined) readers.set(column.decode, read)
  return column
}

export const readerOf = (column: Part): Nested["read"] | undefined => readers.get(column.decode)

const NEEDS_NO_ESCAPE = /^[\w .,:@/+-]*$/

const cellToText = (type: LogicalType.LogicalType): ((cell: Cell.Cell) => string) => {
  switch (LogicalType.wireType(type)) {
    case "any":
    case "composite":
    case "int64":
      return String
    case "uint64":
      return (cell) => `${cell}u`
    case "string":
      return (cell) => (NEEDS_NO_ESCAPE.test(cell as string) ? `"${cell}"` : Yson.toText(cell))
    default:
      return (cell) => Yson.toText(cell)
  }
}

export const nested = (column: Part): Nested => {
  const { type, decode, encode } = column
  const toCell = Cell.fromYson(type)
  const toText = cellToText(type)
  const read = readerOf(column) ?? ((value: Yson.Value) => decode(toCell(value)))
  return {
    read: (value) => (value === null ? decode(null) : read(value)),
    write: (value) => {
      const cell = encode(value)
      return cell === null ? "#" : toText(cell)
    },
  }
}
