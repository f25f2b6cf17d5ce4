/** For authors of stores: what every store checks of a table's rows, with the same messages. All throw `StoreError`. */
import { Cell, IllegalArgument, Key, LogicalType, TableSchema } from "@weir/core"
import * as Result from "effect/Result"
import { StoreError } from "./Errors.ts"
import { holdsYson } from "./internal/holdsYson.ts"
import type { RowChange, RowRange, RowWrite } from "./Store.ts"

/** The checks for one table. Keys have their computed cells. */
export interface RowRules {
  readonly checkKey: (key: Cell.Row) => void
  readonly checkRange: (range: RowRange) => void
  readonly checkWrite: (row: RowWrite) => void
  /** Fails with `Conflict` unless the stored values are what the writer last saw. */
  readonly checkUnchanged: (change: RowChange, stored: Cell.Row | null) => void
  /** Those of the columns that the table lacks. Refuses one that it has with another type, or that cannot be added. */
  readonly newColumns: (columns: ReadonlyArray<TableSchema.ColumnSchema>) => ReadonlyArray<TableSchema.ColumnSchema>
  /** An `Invalid` error that names the table. */
  readonly invalid: (problem: string) => StoreError
  readonly formatKey: (key: Cell.Row) => string
}

/** Makes the function that throws `IllegalArgument` for a cell that does not fit. YSON text is taken on trust. */
const cellCheck = (type: LogicalType.LogicalType): ((cell: Cell.Cell) => Cell.Cell) => {
  if (!holdsYson(type)) return Cell.fromValue(type)
  const text = LogicalType.simple("utf8")
  return Cell.fromValue(LogicalType.isNullable(type) ? LogicalType.optional(text) : text)
}

const sameState = (left: Cell.Row | null, right: Cell.Row | null): boolean =>
  left === null || right === null ? Cell.isAllNull(left ?? right ?? []) : Cell.sameRows(left, right)

/** A text that two keys share only if they are equal. The length keeps ("a", "bc") apart from ("ab", "c"). */
export const idOf = (key: Cell.Row): string =>
  key.map((cell) => (typeof cell === "string" ? `${cell.length}:${cell}` : `${cell};`)).join("")

/** Refuses a schema that is not that of a sorted table. */
export const make = (path: string, schema: TableSchema.TableSchema): RowRules => {
  const label = `Table ${JSON.stringify(path)}`
  const invalid = (problem: string): StoreError =>
    new StoreError({ reason: "Invalid", message: `${label}: ${problem}` })
  const keySchema = TableSchema.keyOf(schema)
  const keyColumns = keySchema.columns
  if (keyColumns.length === 0 || keyColumns.some((column, index) => column !== schema.columns[index])) {
    throw invalid("its schema must start with its key columns, and have at least one")
  }
  const repeated = TableSchema.names(schema).find((name, index, names) => names.indexOf(name) !== index)
  if (repeated !== undefined) throw invalid(`the column ${JSON.stringify(repeated)} occurs twice`)
  const keys = Result.getOrThrow(Key.layout(TableSchema.make(keyColumns.map(({ name, type }) => ({ name, type })))))
  const order = Key.order(keySchema)
  const checks = schema.columns.map((column) => cellCheck(column.type))
  const keyHoldsYson = keyColumns.some((column) => holdsYson(column.type))
  const formatKey = (key: Cell.Row): string => Key.format(keys.fromPlain(key))

  /** Checks `cells` against the columns from `start` up to `end`. */
  const checkCells = (key: Cell.Row, cells: Cell.Row, start: number, end: number): void => {
    if (cells.length !== end - start) {
      throw invalid(`expected ${end - start} ${start === 0 ? "key" : "value"} cells, got ${cells.length}`)
    }
    let index = start
    try {
      for (; index < end; index++) checks[index](cells[index - start])
    } catch (error) {
      if (!(error instanceof IllegalArgument)) throw error
      throw invalid(`key ${formatKey(key)}, column ${JSON.stringify(schema.columns[index].name)}: ${error.message}`)
    }
  }

  /** Checks a key, or with a smaller `length` the first cells of one. */
  const checkKey = (key: Cell.Row, length: number): void => {
    checkCells(key, key, 0, length)
    if (!keyHoldsYson) return
    try {
      order(key, key)
    } catch (error) {
      throw invalid(`the key ${formatKey(key)} cannot be stored: ${(error as Error).message}`)
    }
  }

  const isNew = (column: TableSchema.ColumnSchema, index: number, all: ReadonlyArray<{ name: string }>): boolean => {
    const subject = `the column ${JSON.stringify(column.name)}`
    if (all.findIndex(({ name }) => name === column.name) !== index) throw invalid(`${subject} is given twice`)
    const found = schema.columns[TableSchema.indexOf(schema, column.name)]
    if ([column, found].some((each) => each?.sortOrder !== undefined || each?.expression !== undefined)) {
      throw invalid(`${subject} belongs to the key, which cannot be changed`)
    }
    if (found !== undefined && !LogicalType.sameBase(found.type, column.type)) {
      throw invalid(`${subject} is ${LogicalType.format(LogicalType.base(found.type))}, and its type cannot be changed`)
    }
    if (found === undefined && !LogicalType.isNullable(column.type)) {
      throw invalid(`${subject} cannot be added as required, since the table's rows have no value for it`)
    }
    return found === undefined
  }

  return {
    checkKey: (key) => checkKey(key, keyColumns.length),
    checkRange: ({ prefix, lower, upper }) => {
      for (const bound of [lower, upper]) {
        const cells = bound === undefined ? prefix : [...prefix, ...bound.cells]
        checkKey(cells, Math.min(cells.length, keyColumns.length))
      }
    },
    newColumns: (columns) => columns.filter(isNew),
    checkWrite: ({ key, values }) => {
      checkKey(key, keyColumns.length)
      if (values !== null) checkCells(key, values, keyColumns.length, checks.length)
    },
    checkUnchanged: ({ key, before }, stored) => {
      if (sameState(stored, before)) return
      throw new StoreError({
        reason: "Conflict",
        message: `${label}: the row with key ${formatKey(key)} was changed from outside since the pipeline read it`,
      })
    },
    invalid,
    formatKey,
  }
}
