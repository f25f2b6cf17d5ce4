// An aggregate keeps a few cells for each window or key. Several of them together are a fold.
import type * as Cell from "../../Cell.ts"
import * as Column from "../../Column.ts"
import { at, expected, refuse, rethrowAt } from "../failures.ts"
import type { Distinct, Fold } from "../operators/Fold.ts"
import { joinColumns } from "./fields.ts"

const TypeId = "~@weir/core/Aggregate"

/** An aggregate over rows of known columns. Its cells are all null before the first row. */
export interface Accumulator {
  /** What it computes, such as `sum(amount)`. */
  readonly meaning: string
  /** The column of its result, which is its first cell. */
  readonly result: Column.Column<unknown>
  /** Its other cells, by the suffix of their names. */
  readonly more?: Column.Columns | undefined
  readonly add: (cells: Cell.Row, row: any, time: number) => Cell.Row
  readonly merge: (earlier: Cell.Row, later: Cell.Row) => Cell.Row
  /** The result for no rows, where that is not a null cell. */
  readonly empty?: Cell.Cell | undefined
  /** Set if its first cell is a count of different values, which the step keeps. */
  readonly distinct?: Distinct["textOf"] | undefined
  readonly usesOrder?: Fold["usesOrder"]
}

/** Folds rows `A` into a `B`. Over no rows it may give `Empty` too. */
export interface Aggregate<in A, out B, out Empty = null> {
  readonly [TypeId]: ((columns: Column.Columns) => Accumulator) & { readonly types?: (row: A) => readonly [B, Empty] }
}

export type Aggregates<A> = Readonly<Record<string, Aggregate<A, unknown, unknown>>>

/** The fields that some aggregates give. */
export type Results<Given> = {
  readonly [Name in keyof Given]: Given[Name] extends Aggregate<never, infer B, unknown> ? B : never
}

export const makeAggregate = <A, B, Empty>(bind: (columns: Column.Columns) => Accumulator): Aggregate<A, B, Empty> => ({
  [TypeId]: bind,
})

export const accumulatorOf = (aggregate: Aggregate<never, unknown, unknown>, columns: Column.Columns): Accumulator =>
  (aggregate?.[TypeId] ?? expected("an aggregate, such as Aggregate.count", aggregate))(columns)

export interface BoundAggregates {
  readonly fold: Fold
  readonly columns: Column.Columns
  readonly meanings: Readonly<Record<string, string>>
  /** The aggregates that have no result until they have seen a row, such as the `max` of a required field. */
  readonly aggregatesNeedingRows: ReadonlyArray<string>
  /** Adds the results to a row. */
  readonly read: (cells: Cell.Row, into: Record<string, unknown>) => object
}

/** Rows that have no event time count as simultaneous. Throws `IllegalArgument`. */
export const bindAggregates = (
  aggregates: Aggregates<never>,
  rows: Column.Columns,
  isTimed: boolean,
): BoundAggregates => {
  let width = 0
  const parts = Object.entries(aggregates ?? {}).map(([name, aggregate]) => {
    const accumulator = at(`the aggregate "${name}"`, () => accumulatorOf(aggregate, rows))
    const { result, more = {}, empty = null } = accumulator
    const cells = [
      [name, result] as const,
      ...Object.entries(more).map(([suffix, column]) => [name + suffix, column] as const),
    ]
    const nulls = cells.map(() => null)
    return {
      ...accumulator,
      name,
      empty,
      nulls,
      columns: Object.fromEntries(cells),
      start: width,
      end: (width += cells.length),
    }
  })
  if (parts.length === 0) refuse("it needs at least one aggregate")
  const each = (combine: (part: (typeof parts)[number]) => Cell.Row): Cell.Row => {
    const cells: Array<Cell.Cell> = []
    for (const part of parts) {
      try {
        for (const cell of combine(part)) cells.push(cell)
      } catch (error) {
        rethrowAt(`The aggregate "${part.name}"`, error)
      }
      cells[part.start] ??= part.empty
    }
    return cells
  }
  return {
    fold: {
      schema: Column.toSchema(joinColumns(...parts.map(({ columns }) => columns))),
      add: (cells, { payload }, time) =>
        each(({ add, start, end, nulls }) => add(cells?.slice(start, end) ?? nulls, payload, isTimed ? time : 0)),
      merge: (earlier, later) =>
        each(({ merge, start, end }) => merge(earlier.slice(start, end), later.slice(start, end))),
      usesOrder: parts.some(({ usesOrder }) => usesOrder),
      distinct: parts.flatMap(({ name, start, distinct }) => (distinct ? [{ name, at: start, textOf: distinct }] : [])),
    },
    columns: Object.fromEntries(parts.map(({ name, result }) => [name, result])),
    meanings: Object.fromEntries(parts.map(({ name, meaning }) => [name, meaning])),
    aggregatesNeedingRows: parts
      .filter(({ result, empty }) => result.isRequired && empty === null)
      .map(({ name }) => name),
    read: (cells, into) => {
      for (const { name, result, start, empty } of parts) into[name] = result.decode(cells[start] ?? empty)
      return into
    },
  }
}
