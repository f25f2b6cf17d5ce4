// Rows together with the system columns that give their place.
import { type Cell, LogicalType, type TableSchema } from "@weir/core"
import type { Yson } from "@weir/yson"
import type { Indexed } from "../Tables.ts"
import { asCount, asInteger, field, refuse } from "./checks.ts"
import type { Decoder } from "./driver.ts"
import { cellsReader, readMap, rowDecoder } from "./rowReader.ts"

const SYSTEM_COLUMNS: ReadonlyArray<TableSchema.ColumnSchema> = [
  { name: "$row_index", type: LogicalType.optional(LogicalType.simple("int64")) },
  { name: "$timestamp", type: LogicalType.optional(LogicalType.simple("uint64")) },
]

export const indexedMaps = (): Decoder<Indexed<Yson.Dictionary>> =>
  rowDecoder(readMap, (row) => {
    const timestamp = row.get("$timestamp") ?? null
    return {
      row,
      rowIndex: asCount(field(row, "$row_index")),
      timestamp: timestamp === null ? null : asInteger(timestamp),
    }
  })

/** With `firstIndex` the rows are counted from there, since those of a static table do not carry their index. */
export const indexedCells = ({ columns }: TableSchema.TableSchema, firstIndex?: number): Decoder<Indexed<Cell.Row>> => {
  const all = [...columns, ...SYSTEM_COLUMNS.filter((system) => !columns.some(({ name }) => name === system.name))]
  const [indexAt, timestampAt] = SYSTEM_COLUMNS.map((system) => all.findIndex(({ name }) => name === system.name))
  let count = 0
  return rowDecoder(cellsReader(all), (cells) => {
    const rowIndex = firstIndex === undefined ? cells[indexAt] : firstIndex + count++
    if (typeof rowIndex !== "number") return refuse('a row has no "$row_index"')
    const timestamp = cells[timestampAt]
    const isInteger = typeof timestamp === "bigint" || Number.isInteger(timestamp)
    return { row: cells.slice(0, columns.length), rowIndex, timestamp: isInteger ? BigInt(timestamp!) : null }
  })
}
