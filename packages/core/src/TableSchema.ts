import type { Yson } from "@weir/yson"
import type * as Result from "effect/Result"
import type { ColumnSchema, TableSchema } from "./internal/schemaModel.ts"
import { type Problem, readSchema, writeSchema } from "./internal/schemaYson.ts"
import * as LogicalType from "./LogicalType.ts"

export type { ColumnSchema, Problem, TableSchema }

/** A strict schema without unique keys. The columns are not checked. */
export const make = (columns: ReadonlyArray<ColumnSchema>): TableSchema => ({
  columns,
  strict: true,
  uniqueKeys: false,
})

/** The schema of a sorted table with unique keys, which is what holds a state. */
export const sorted = (key: ReadonlyArray<ColumnSchema>, values: ReadonlyArray<ColumnSchema>): TableSchema => ({
  columns: [...key.map((column): ColumnSchema => ({ ...column, sortOrder: "ascending" })), ...values],
  strict: true,
  uniqueKeys: true,
})

/** The columns that have a sort order, computed ones included. */
export const keyOf = (schema: TableSchema): TableSchema =>
  make(schema.columns.filter((column) => column.sortOrder !== undefined))

/** The columns that have no sort order. */
export const valuesOf = (schema: TableSchema): TableSchema =>
  make(schema.columns.filter((column) => column.sortOrder === undefined))

/** In the order of a row's cells. */
export const names = (schema: TableSchema): Array<string> => schema.columns.map((column) => column.name)

/** The column's position, or -1. */
export const indexOf = (schema: TableSchema, name: string): number =>
  schema.columns.findIndex((column) => column.name === name)

/** A form for people, such as `(hash uint64 = farm_hash(id), id string)`. It leaves out nullability and order. */
export const format = (schema: TableSchema): string => {
  const columns = schema.columns.map(({ name, type, expression }) => {
    const computed = expression === undefined ? "" : ` = ${expression}`
    return `${name} ${LogicalType.format(LogicalType.base(type))}${computed}`
  })
  return `(${columns.join(", ")})`
}

const withoutSpacing = (expression: string | undefined): string | undefined =>
  expression?.replaceAll(/("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\[[^\]]*\]|`[^`]*`)|\s+/g, "$1")

/** Whether both have the same names, types and expressions, in order. Nullability and sort order are not compared. */
export const sameColumns = (left: TableSchema, right: TableSchema): boolean =>
  left.columns.length === right.columns.length &&
  left.columns.every((column, index) => {
    const other = right.columns[index]
    return (
      column.name === other.name &&
      LogicalType.sameBase(column.type, other.type) &&
      withoutSpacing(column.expression) === withoutSpacing(other.expression)
    )
  })

/** Reads a schema as YTsaurus writes it, and reports every problem. Fields that it does not know are skipped. */
export const fromYson: (value: Yson.Value) => Result.Result<TableSchema, ReadonlyArray<Problem>> = readSchema

/** As YTsaurus shows a schema: each column has `type`, `required` and `type_v3`. */
export const toYson: (schema: TableSchema) => Yson.Value = writeSchema
