// Makes a column that takes null out of one that does not, and the reverse.
import type * as Column from "../../Column.ts"
import * as LogicalType from "../../LogicalType.ts"
import { copyAsIs } from "../asIs.ts"
import { refuse } from "../failures.ts"
import { markReader, readerOf } from "../nestedCells.ts"

/** The copy must differ from the column for null alone, so it keeps the column's fast paths. */
const withFastPaths = <C extends Column.Column<unknown>>(column: Column.Column<unknown>, copy: C): C =>
  markReader(readerOf(column), copyAsIs(column, copy))

export const optionalType = (type: LogicalType.LogicalType): LogicalType.LogicalType =>
  LogicalType.isNullable(type) ? type : LogicalType.optional(type)

/** The same column, which stores both null and `undefined` as a null cell, and reads that as `absent`. */
export const withAbsent = <A, B>(column: Column.Column<A>, absent: B): Column.Column<A | B, false> => {
  const { decode, encode } = column
  return withFastPaths(column, {
    ...column,
    type: optionalType(column.type),
    isRequired: false,
    decode: (cell) => (cell === null ? absent : decode(cell)),
    encode: (value) => (value === null || value === undefined ? null : encode(value)),
  })
}

/** The same column, admitting null. Whatever is stored as a null cell reads back as null. */
export const nullableOf = <A>(column: Column.Column<A>): Column.Column<Exclude<A, undefined> | null, false> =>
  withAbsent(column as Column.Column<Exclude<A, undefined>>, null)

const missing = (): never => refuse("a value is required")

/** The same column, refusing null. An `any` column keeps its type, which cannot exclude null. */
export const requiredOf = <A>(column: Column.Column<A>): Column.Column<NonNullable<A>, true> => {
  const { type, decode, encode } = column
  const isOptional = type.kind === "optional" && !LogicalType.isNullable(type.item)
  return withFastPaths(column, {
    ...column,
    type: isOptional && LogicalType.wireType(type) !== "any" ? type.item : type,
    isRequired: true,
    decode: (cell) => (cell === null ? missing() : (decode(cell) as NonNullable<A>)),
    encode: (value) => encode(value) ?? missing(),
  })
}
