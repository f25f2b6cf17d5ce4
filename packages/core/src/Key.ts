/** The keys that state and timers belong to, as `group_by_schema` defines them. */
import * as Result from "effect/Result"
import type { Cell, Row } from "./Cell.ts"
import * as LogicalType from "./LogicalType.ts"
import * as TableSchema from "./TableSchema.ts"
import { compileExpression } from "./internal/expression.ts"
import { attempt, refuse, rethrowAt } from "./internal/failures.ts"
import { hashCodeOf } from "./internal/hashCode.ts"
import { cellOrder } from "./internal/order.ts"

/** Keys of one layout are equal when their `plain` cells are. A `Layout` makes them. */
export interface Key {
  readonly layout: Layout
  /** For `KeyMap`. It differs between processes. */
  readonly hashCode: number
  /** The cells of the columns that have no expression. */
  readonly plain: Row
  /** All cells. The computed ones are worked out on first use, since most keys never need them. */
  readonly cells: Row
}

/** A key schema with its expressions compiled. */
export interface Layout {
  readonly schema: TableSchema.TableSchema
  /** The columns that have no expression. */
  readonly plainSchema: TableSchema.TableSchema
  /** Takes the cells of `plainSchema`, unchecked and without a copy. */
  readonly fromPlain: (plain: Row) => Key
  /** Takes the computed cells as given. */
  readonly fromCells: (cells: Row) => Key
  /** As `fromPlain(plain).cells`, without making a key. Throws `IllegalArgument` if an expression fails. */
  readonly complete: (plain: Row) => Row
}

class LazyKey implements Key {
  declare readonly layout: Layout
  declare readonly hashCode: number
  declare readonly plain: Row
  declare private completed: Row | undefined

  constructor(layout: Layout, plain: Row, cells: Row | undefined) {
    this.layout = layout
    this.hashCode = hashCodeOf(plain)
    this.plain = plain
    this.completed = cells
  }

  get cells(): Row {
    return (this.completed ??= this.layout.complete(this.plain))
  }
}

const makeLayout = (schema: TableSchema.TableSchema, complete: (plain: Row) => Row): Layout => {
  const layout: Layout = {
    schema,
    plainSchema: plainColumns(schema),
    complete,
    fromPlain: (plain) => new LazyKey(layout, plain, undefined),
    fromCells: (cells) => {
      const plain = cells.filter((_, index) => schema.columns[index].expression === undefined)
      return new LazyKey(layout, plain, cells)
    },
  }
  return layout
}

const plainColumns = (schema: TableSchema.TableSchema): TableSchema.TableSchema =>
  TableSchema.make(schema.columns.filter((column) => column.expression === undefined))

/** Compiles a key schema, or reports each expression that cannot be computed. */
export const layout = (schema: TableSchema.TableSchema): Result.Result<Layout, ReadonlyArray<TableSchema.Problem>> => {
  const plainSchema = plainColumns(schema)
  const problems: Array<TableSchema.Problem> = []
  const getters = schema.columns.map(({ name, type, expression }, index): ((plain: Row) => Cell) => {
    if (expression === undefined) {
      const position = TableSchema.indexOf(plainSchema, name)
      return (plain) => plain[position]
    }
    const place = `The expression ${JSON.stringify(expression)} of column ${JSON.stringify(name)}`
    const compiled = attempt(() => compileExpression(expression, type, plainSchema))
    if (Result.isFailure(compiled)) {
      problems.push({ path: [index, "expression"], message: `${place}: ${compiled.failure.message}` })
      return () => null
    }
    return (plain) => {
      try {
        return compiled.success(plain)
      } catch (error) {
        return rethrowAt(`${place}, for ${formatRow(plainSchema, plain)}`, error)
      }
    }
  })
  if (problems.length > 0) return Result.fail(problems)
  return Result.succeed(makeLayout(schema, (plain) => getters.map((get) => get(plain))))
}

/** The key of a computation that has no `group_by_schema`. */
export const none: Key = makeLayout(TableSchema.make([]), (plain) => plain).fromPlain([])

/** Makes the function that takes a key out of rows of `schema`. Throws `IllegalArgument` if a column is missing. */
export const extractor = (keys: Layout, schema: TableSchema.TableSchema): ((row: Row) => Key) => {
  const positions = keys.plainSchema.columns.map(({ name, type }) => {
    const position = TableSchema.indexOf(schema, name)
    if (position < 0 || !LogicalType.sameBase(schema.columns[position].type, type)) {
      const wanted = `${JSON.stringify(name)} of type ${LogicalType.format(LogicalType.base(type))}`
      refuse(`The key needs a column ${wanted}, but the rows have ${TableSchema.format(schema)}`)
    }
    return position
  })
  const [first, second] = positions
  if (positions.length === 1) return (row) => keys.fromPlain([row[first]])
  if (positions.length === 2) return (row) => keys.fromPlain([row[first], row[second]])
  return (row) => keys.fromPlain(positions.map((position) => row[position]))
}

/** The order of a sorted table, over all cells of its keys. A prefix sorts before the keys that it starts. */
export const order = (schema: TableSchema.TableSchema): ((left: Row, right: Row) => number) => {
  const orders = schema.columns.map((column) => cellOrder(column.type))
  return (left, right) => {
    for (let index = 0; index < left.length && index < right.length; index++) {
      const result = orders[index](left[index], right[index])
      if (result !== 0) return schema.columns[index].sortOrder === "descending" ? -result : result
    }
    return Math.sign(left.length - right.length)
  }
}

const LONGEST_SHOWN = 200

const formatRow = (schema: TableSchema.TableSchema, row: Row): string => {
  const parts = row.map((cell, index) => {
    const { name, type } = schema.columns[index]
    if (typeof cell !== "string") return `${name}=${cell}`
    const shown = cell.length > LONGEST_SHOWN ? `${cell.slice(0, LONGEST_SHOWN)}…` : cell
    return `${name}=${LogicalType.wireType(type) === "string" ? JSON.stringify(shown) : shown}`
  })
  return `(${parts.join(", ")})`
}

/** A form for messages, such as `(hit_id="h1", hit_time=1000)`. */
export const format = (key: Key): string => formatRow(key.layout.plainSchema, key.plain)
