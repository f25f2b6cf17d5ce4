/**
 * The encoded form of rows, for authors of stores and connectors. Handlers see typed rows and `Payload` instead.
 *
 * A cell is a primitive, so no holder of a row can change another's, and equal values are `Object.is`-equal:
 *
 * - an integer is a `number` when that is exact, and otherwise a `bigint`;
 * - a string holds any bytes, as `ByteString` describes; a uuid or a decimal is its text;
 * - an `any` or a composite value is its YSON text.
 */
import { Yson } from "@weir/yson"
import * as LogicalType from "./LogicalType.ts"
import { textCheck } from "./unstable/TaggedTypes.ts"
import { canonical, scalarToYson, ysonScalarCheck } from "./internal/composites.ts"
import { refuse } from "./internal/failures.ts"
import { narrowInteger, type Scalar, scalarCheck } from "./internal/scalars.ts"
import { checkValueSize } from "./internal/sizes.ts"
import { storedForm } from "./internal/storedForm.ts"
import { stringsAsText } from "./internal/textForms.ts"

/** `null`, a boolean, a number, a bigint or a string. Each value of a type has exactly one cell. */
export type Cell = Scalar

/** One cell for each column of a schema, in its order. */
export type Row = ReadonlyArray<Cell>

/** The cell of an integer. */
export const integer: (value: bigint) => number | bigint = narrowInteger

/** Compares cell by cell with `Object.is`, so NaN equals NaN, and -0 differs from 0. */
export const sameRows = (left: Row, right: Row): boolean => {
  if (left.length !== right.length) return false
  for (let index = 0; index < left.length; index++) if (!Object.is(left[index], right[index])) return false
  return true
}

/** For a state, such a row means the same as no row. It holds for a row of no cells. */
export const isAllNull = (row: Row): boolean => {
  for (let index = 0; index < row.length; index++) if (row[index] !== null) return false
  return true
}

const holdsYson = (type: LogicalType.LogicalType): boolean => {
  const wire = LogicalType.wireType(type)
  return wire === "any" || wire === "composite"
}

const withNulls = <A>(type: LogicalType.LogicalType, check: (value: A) => Cell): ((value: A) => Cell) =>
  LogicalType.isNullable(type)
    ? (value) => (value === null || value === undefined ? null : check(value))
    : (value) => (value === null || value === undefined ? refuse("a value is required") : check(value))

/** Makes the function that checks a YSON value against `type` and gives its cell. That throws `IllegalArgument`. */
export const fromYson = (type: LogicalType.LogicalType): ((value: Yson.Value) => Cell) => {
  const base = LogicalType.base(type)
  if (!holdsYson(type) && (base.kind === "simple" || base.kind === "decimal")) {
    return withNulls(type, textCheck(type) ?? ysonScalarCheck(base))
  }
  const normalize = canonical(base)
  return withNulls(type, (value: Yson.Value) => {
    const normal = normalize(value)
    try {
      return checkValueSize(Yson.toText(normal))
    } catch (error) {
      return refuse((error as Error).message)
    }
  })
}

/**
 * As `fromYson`, for a JavaScript value: a `number` or `bigint` for an integer, a `number` for a double, a `string` or
 * `Uint8Array` for a string, and a YSON value for `any` and composite types. `undefined` counts as null. A uuid or a
 * decimal is its text, or a `Uint8Array` of YTsaurus's bytes.
 */
export const fromValue = (type: LogicalType.LogicalType): ((value: unknown) => Cell) => {
  const base = LogicalType.base(type)
  return !holdsYson(type) && (base.kind === "simple" || base.kind === "decimal")
    ? withNulls(type, textCheck(type) ?? stringsAsText(base, scalarCheck(base)))
    : (fromYson(type) as (value: unknown) => Cell)
}

/** Makes the inverse of `fromYson`. A uuid or a decimal stays text. */
export const toYson = (type: LogicalType.LogicalType): ((cell: Cell) => Yson.Value) => {
  if (holdsYson(type)) return (cell) => (cell === null ? null : Yson.parseUnsafe(cell as string))
  const wire = LogicalType.wireType(type)
  return (cell) => scalarToYson(wire, cell)
}

/**
 * As `toYson`, but in the form that YTsaurus stores, hashes and sorts: a uuid or a decimal is bytes, at any depth, and
 * members and alternatives go by position.
 */
export const toWire = (type: LogicalType.LogicalType): ((cell: Cell) => Yson.Value) => {
  const read = toYson(type)
  const store = storedForm(type)
  return (cell) => store(read(cell))
}
