// Turns the rows of a static table into those of a stream.
import { Cell, IllegalArgument, LogicalType, TableSchema } from "@weir/core"
import { Yson } from "@weir/yson"
import { columnOf, nullable, nullCheck } from "../columns.ts"

export interface RowFit {
  /** The columns to read. */
  readonly schema: TableSchema.TableSchema
  /** Gives the stream's row, or says why there is none. */
  readonly convert: (row: Cell.Row) => Cell.Row | string
}

/** A column that the table's schema does not declare may hold anything, so it is read as `any` and checked here. */
export const rowFit = (stream: TableSchema.TableSchema, table: TableSchema.TableSchema): RowFit => {
  const columns = stream.columns.map((column) =>
    columnOf(table, column.name) ? column : { name: column.name, type: LogicalType.simple("any") },
  )
  const undeclared = stream.columns.flatMap(({ name, type }, index) =>
    columnOf(table, name) ? [] : [{ name, index, toCell: Cell.fromYson(type) }],
  )
  const check = nullCheck(stream)
  const convert = (row: Cell.Row): Cell.Row | string => {
    if (undeclared.length === 0) return check(row) ?? row
    const cells = [...row]
    for (const { name, index, toCell } of undeclared) {
      try {
        if (row[index] !== null) cells[index] = toCell(Yson.parseUnsafe(row[index] as string))
      } catch (error) {
        if (!(error instanceof IllegalArgument)) throw error
        return `Column ${JSON.stringify(name)}: ${error.message}`
      }
    }
    return check(cells) ?? cells
  }
  return { schema: TableSchema.make(nullable(columns)), convert }
}
