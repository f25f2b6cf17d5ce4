// Rows are checked twice, as on a cluster: names and types when they arrive, and the rest at commit.
import { Yson } from "@weir/yson"
import { Code, fail, quote, rethrowAt } from "../errors.ts"
import { checkComparable, ENTITY, show, type Values, weightOf } from "../values.ts"
import type { Column, Schema } from "./Schema.ts"

/** A row as it was sent: a column that it leaves out is undefined. */
export type Sent = Array<Yson.Value | undefined>

/** Reads maps into rows of `columns`. A column for which `writable` is false must be left out. */
export const readRows = (
  columns: ReadonlyArray<Column>,
  rows: Yson.List,
  options: { readonly nullToEntity: boolean; readonly writable?: (column: Column) => boolean },
): Array<Sent> => {
  const positions = new Map(columns.map((column, index) => [column.name, index]))
  const closed = columns.map((column) => column.expression !== undefined || options.writable?.(column) === false)
  const blank: Sent = columns.map(() => undefined)
  return rows.map((row, number) => {
    if (!Yson.isMap(row)) return fail(`Row ${number} is not a map: ${show(row)}`)
    const sent = blank.slice()
    for (const [name, value] of row) {
      const index = positions.get(name)
      try {
        if (index === undefined) return fail("no such column can be given here")
        if (closed[index]) fail("the column is computed, so it cannot be given")
        const column = columns[index]
        if (value !== null) sent[index] = column.check(value)
        else sent[index] = options.nullToEntity && column.wire === "any" ? ENTITY : null
      } catch (error) {
        rethrowAt(`Row ${number}, column ${quote(name)}`, error, Code.schemaViolation)
      }
    }
    return sent
  })
}

/** Sets the first `count` columns to null where they were left out. */
export const fillNulls = (row: Sent, count: number): Values => {
  for (let index = 0; index < count; index++) row[index] ??= null
  return row as Values
}

/** Checks the key at the start of a row, in which a column that was left out becomes null. */
export const checkKey = (schema: Schema, row: Sent): Values => {
  const values = fillNulls(row, schema.keyCount)
  for (let index = 0; index < schema.keyCount; index++) {
    const value = values[index]
    if (typeof value === "object") checkComparable(value)
    else if (Number.isNaN(value)) fail(`Key column ${quote(schema.columns[index].name)} is NaN`, Code.nanInKey)
  }
  return values
}

export const copyComputed = (schema: Schema, from: Values, to: Sent): void => {
  for (let index = 0; index < schema.keyCount; index++) {
    if (schema.columns[index].expression !== undefined) to[index] = from[index]
  }
}

export const checkValues = (columns: ReadonlyArray<Column>, row: Readonly<Sent>, valueBytes: number): void => {
  for (let index = 0; index < columns.length; index++) {
    const value = row[index] ?? null
    const { name, required } = columns[index]
    if (value === null) {
      if (required) fail(`Required column ${quote(name)} is missing or null`, Code.schemaViolation)
      continue
    }
    // A UTF-16 unit is at most three bytes, so most strings need no measuring.
    const mayBeLong =
      typeof value === "string"
        ? value.length * 3 > valueBytes
        : typeof value === "object" && !(value instanceof Yson.Uint64)
    if (mayBeLong && weightOf(value) > valueBytes) {
      fail(
        `Column ${quote(name)} has a value of ${weightOf(value)} bytes; the limit is ${valueBytes}`,
        Code.valueTooLong,
      )
    }
  }
}

export interface Output {
  readonly name: string
  readonly index: number
}

export const allColumns = (columns: ReadonlyArray<Column>): Array<Output> =>
  columns.map(({ name }, index) => ({ name, index }))

export const findColumn = (columns: ReadonlyArray<Column>, name: string): number => {
  const index = columns.findIndex((column) => column.name === name)
  return index >= 0 ? index : fail(`The table has no column ${quote(name)}`)
}

export const toMap = (outputs: ReadonlyArray<Output>, row: Values): Yson.Dictionary => {
  const map = new Map<string, Yson.Value>()
  for (const { name, index } of outputs) map.set(name, row[index] === ENTITY ? null : row[index])
  return map
}
