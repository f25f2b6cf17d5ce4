// Checks the columns of a stream against those of a table.
import { type Cell, LogicalType, TableSchema } from "@weir/core"
import { Names } from "@weir/core/unstable"
import * as Effect from "effect/Effect"
import { mismatch, type Mismatch } from "./faults.ts"
import { capitalized } from "./nodes.ts"
import { refuse, type Settings } from "./Settings.ts"

type Columns = ReadonlyArray<TableSchema.ColumnSchema>

interface Labelled {
  readonly label: string
  readonly schema: TableSchema.TableSchema
}

/** Each type holds every value of those after it. */
const WIDEST_FIRST: ReadonlyArray<ReadonlyArray<string>> = [
  ["int64", "int32", "int16", "int8"],
  ["uint64", "uint32", "uint16", "uint8"],
  ["double", "float"],
  ["string", "utf8"],
]

const typeName = (type: LogicalType.LogicalType): string => LogicalType.format(LogicalType.base(type))

const holds = (to: LogicalType.LogicalType, from: LogicalType.LogicalType): boolean =>
  LogicalType.sameBase(to, from) ||
  WIDEST_FIRST.some(
    (names) => names.includes(typeName(to)) && names.indexOf(typeName(from)) > names.indexOf(typeName(to)),
  )

export const isRequired = ({ type }: TableSchema.ColumnSchema): boolean => !LogicalType.isNullable(type)

export const columnOf = (schema: TableSchema.TableSchema, name: string): TableSchema.ColumnSchema | undefined =>
  schema.columns.find((column) => column.name === name)

const check = (
  stream: Columns,
  { label, schema }: Labelled,
  flow: "reads" | "writes",
): Effect.Effect<void, Mismatch> => {
  for (const { name, type } of stream) {
    const found = columnOf(schema, name)
    const quoted = JSON.stringify(name)
    if (found === undefined) {
      if (!schema.strict) continue
      const hint = Names.hint(name, TableSchema.names(schema))
      return mismatch(`${capitalized(label)} has no column ${quoted}, which the pipeline ${flow}. ${hint}`)
    }
    if (flow === "reads" ? holds(type, found.type) : holds(found.type, type)) continue
    return mismatch(
      `The column ${quoted} of ${label} is ${typeName(found.type)}, but the pipeline ${flow} ${typeName(type)}.`,
    )
  }
  return Effect.void
}

export const checkReadable = (stream: Columns, table: Labelled): Effect.Effect<void, Mismatch> =>
  check(stream, table, "reads")

export const checkWritable = (stream: Columns, table: Labelled): Effect.Effect<void, Mismatch> =>
  check(stream, table, "writes")

/** Refuses a write that would leave out one of `needed`. */
export const checkGiven = (stream: Columns, needed: Columns, label: string): Effect.Effect<void, Mismatch> => {
  const missing = needed.find(({ name }) => !stream.some((column) => column.name === name))
  if (missing === undefined) return Effect.void
  const what = missing.sortOrder === undefined ? "required" : "key"
  return mismatch(
    `The ${what} column ${JSON.stringify(missing.name)} of ${label} is not among those that the sink writes.`,
  )
}

/** The stream's columns that pass `column_filter`. */
export const filteredColumns = (settings: Settings, schema: TableSchema.TableSchema): Columns => {
  const kept = settings.names("column_filter")
  const unknown = kept?.find((name) => columnOf(schema, name) === undefined)
  if (unknown !== undefined) {
    const hint = Names.hint(unknown, TableSchema.names(schema))
    refuse("column_filter", `The stream has no column ${JSON.stringify(unknown)}. ${hint}`)
  }
  return schema.columns.filter(({ name }) => kept?.includes(name) ?? true)
}

/** Makes the function that takes `columns` out of a row of `schema`. One that the row lacks is null. */
export const picker = (schema: TableSchema.TableSchema, columns: Columns): ((row: Cell.Row) => Array<Cell.Cell>) => {
  const positions = columns.map(({ name }) => TableSchema.indexOf(schema, name))
  return (row) => positions.map((position) => row[position] ?? null)
}

/** Rows are read with these, so that a null in one row does not fail the whole reply. */
export const nullable = (columns: Columns): Columns =>
  columns.map(({ name, type }) => ({ name, type: LogicalType.isNullable(type) ? type : LogicalType.optional(type) }))

/** Makes the function that says why a row, read with `nullable` columns, does not fit. */
export const nullCheck = ({ columns }: TableSchema.TableSchema): ((row: Cell.Row) => string | undefined) => {
  const required = columns.flatMap((column, index) => (isRequired(column) ? [index] : []))
  return (row) => {
    for (const index of required) {
      if (row[index] === null) return `Column ${JSON.stringify(columns[index].name)}: a value is required`
    }
    return undefined
  }
}
