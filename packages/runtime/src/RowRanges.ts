/** For authors of stores: cuts a `RowRange` into slices, each of which is one search of an index. */
import { type Cell, Key, LogicalType, TableSchema } from "@weir/core"
import type { RowRange } from "./Store.ts"

/** One end of an interval of values. Its cell is never null. */
export interface Endpoint {
  readonly cell: Cell.Cell
  readonly inclusive: boolean
}

/** The rows whose keys start with the cells `equal`. */
export interface Slice {
  readonly equal: Cell.Row
  /** If set, the next cell is not null and lies in this interval. `min` is the smaller value even in a descending column. */
  readonly next?: { readonly min?: Endpoint | undefined; readonly max?: Endpoint | undefined } | undefined
}

/** The range functions for one table. A row may be whole, or only a key. */
export interface RowRanges {
  /** The slices that make up the range, in the order in which it is read. */
  readonly slices: (range: Omit<RowRange, "limit">) => Array<Slice>
  readonly contains: (slice: Slice, row: Cell.Row) => boolean
  /** The first `limit` of the rows in key order, or in its reverse. */
  readonly first: (rows: ReadonlyArray<Cell.Row>, options: Pick<RowRange, "reverse" | "limit">) => Array<Cell.Row>
}

type Bound = RowRange["lower"]

const afterFirst = ({ cells, inclusive }: NonNullable<Bound>): Bound => ({ cells: cells.slice(1), inclusive })

/** The rows that share the first cell of a longer bound get slices of their own, so the interval leaves them out. */
const endpointOf = (bound: Bound): Endpoint | undefined =>
  bound && { cell: bound.cells[0], inclusive: bound.inclusive && bound.cells.length === 1 }

/** Takes the schema of a sorted table. Its functions expect ranges that `RowRules.checkRange` has passed. */
export const make = (schema: TableSchema.TableSchema): RowRanges => {
  const { columns } = TableSchema.keyOf(schema)
  const valueOrders = columns.map(({ name, type }) => Key.order(TableSchema.make([{ name, type }])))
  const compareValues = (index: number, left: Cell.Cell, right: Cell.Cell): number =>
    left === right ? 0 : valueOrders[index]([left], [right])
  const direction = (index: number): number => (columns[index].sortOrder === "descending" ? -1 : 1)

  const compareKeys = (left: Cell.Row, right: Cell.Row): number => {
    for (let index = 0; index < columns.length; index++) {
      const result = compareValues(index, left[index], right[index])
      if (result !== 0) return result * direction(index)
    }
    return 0
  }

  /** From the least value up. Null is the least, and gets its own slice because SQL cannot compare with it. */
  const interval = (equal: Cell.Row, min: Endpoint | undefined, max: Endpoint | undefined): Array<Slice> => {
    const hasNull =
      LogicalType.isNullable(columns[equal.length].type) &&
      (min === undefined || (min.cell === null && min.inclusive)) &&
      (max?.cell !== null || max.inclusive)
    return [
      ...(hasNull ? [{ equal: [...equal, null] }] : []),
      ...(max?.cell === null ? [] : [{ equal, next: { min: min?.cell === null ? undefined : min, max } }]),
    ]
  }

  const cut = (equal: Cell.Row, lower: Bound, upper: Bound): Array<Slice> => {
    // Every key equals a bound of no cells.
    if (lower?.cells.length === 0) return lower.inclusive ? cut(equal, undefined, upper) : []
    if (upper?.cells.length === 0) return upper.inclusive ? cut(equal, lower, undefined) : []
    if (lower === undefined && upper === undefined) return [{ equal }]
    const index = equal.length
    if (lower !== undefined && upper !== undefined) {
      const order = compareValues(index, lower.cells[0], upper.cells[0]) * direction(index)
      if (order > 0) return []
      if (order === 0) return cut([...equal, lower.cells[0]], afterFirst(lower), afterFirst(upper))
    }
    const [from, to] = [endpointOf(lower), endpointOf(upper)]
    return [
      ...(lower && lower.cells.length > 1 ? cut([...equal, lower.cells[0]], afterFirst(lower), undefined) : []),
      ...(direction(index) > 0 ? interval(equal, from, to) : interval(equal, to, from).toReversed()),
      ...(upper && upper.cells.length > 1 ? cut([...equal, upper.cells[0]], undefined, afterFirst(upper)) : []),
    ]
  }

  return {
    slices: ({ prefix, lower, upper, reverse }) => {
      const slices = cut(prefix, lower, upper)
      return reverse ? slices.toReversed() : slices
    },
    contains: ({ equal, next }, row) => {
      if (equal.some((cell, index) => compareValues(index, cell, row[index]) !== 0)) return false
      if (next === undefined) return true
      const cell = row[equal.length]
      const isInside = (end: Endpoint | undefined, side: number): boolean => {
        const order = end === undefined ? 1 : side * compareValues(equal.length, cell, end.cell)
        return order > 0 || (order === 0 && end!.inclusive)
      }
      return cell !== null && isInside(next.min, 1) && isInside(next.max, -1)
    },
    first: (rows, { reverse, limit }) =>
      rows.toSorted(reverse ? (left, right) => compareKeys(right, left) : compareKeys).slice(0, Math.max(limit, 0)),
  }
}
