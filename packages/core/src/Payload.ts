/** An immutable row with its schema, for code that does not know the columns in advance. */
import type * as Cell from "./Cell.ts"
import * as Column from "./Column.ts"
import * as LogicalType from "./LogicalType.ts"
import * as Names from "./unstable/Names.ts"
import * as TableSchema from "./TableSchema.ts"
import { refuse, rethrowAt } from "./internal/failures.ts"

/** Every method throws `IllegalArgument` for an unknown column or a value of the wrong type. */
export interface Payload {
  readonly schema: TableSchema.TableSchema
  /** The value as `Column.of` reads it. */
  get(column: string | number): unknown
  get<A>(column: string | number, as: Column.Column<A>): A
  toBuilder(): Builder
  toRecord(): Record<string, unknown>
}

/** Mutable, and can be used again after `finish`. `set` throws `IllegalArgument` for a bad column or value. */
export interface Builder {
  /** Any column takes null here. Required ones are checked when the row is stored or sent. */
  set(column: string | number, value: unknown): Builder
  /** Gives the row, and resets the builder to nulls. */
  finish(): Payload
}

interface Shape {
  readonly schema: TableSchema.TableSchema
  readonly positions: ReadonlyMap<string, number>
  readonly columns: ReadonlyArray<Column.Column<unknown>>
  readonly nulls: Cell.Row
}

const shapes = new WeakMap<TableSchema.TableSchema, Shape>()

const shapeOf = (schema: TableSchema.TableSchema): Shape => {
  let shape = shapes.get(schema)
  if (shape === undefined) {
    shape = {
      schema,
      positions: new Map(schema.columns.map((column, index) => [column.name, index])),
      columns: schema.columns.map((column) => Column.of(column.type)),
      nulls: schema.columns.map(() => null),
    }
    shapes.set(schema, shape)
  }
  return shape
}

const positionOf = (shape: Shape, column: string | number): number => {
  if (typeof column === "number") {
    return column in shape.columns ? column : refuse(`There is no column ${column} in a row of ${shape.nulls.length}`)
  }
  return (
    shape.positions.get(column) ??
    refuse(`There is no column ${JSON.stringify(column)}. ${Names.hint(column, shape.positions.keys())}`)
  )
}

const familyOf = (type: LogicalType.LogicalType): string => {
  const wire = LogicalType.wireType(type)
  return wire === "uint64" ? "int64" : wire === "composite" ? "any" : wire
}

/** Reads a cell as another type of its family, such as an int32 as `Column.Int64`, if the value fits. */
const readAs = <A>(cell: Cell.Cell, own: Column.Column<unknown>, wanted: Column.Column<A>): A => {
  const [ownType, wantedType] = [LogicalType.base(own.type), LogicalType.base(wanted.type)]
  if (ownType.kind === "simple" && wantedType.kind === "simple" && ownType.name === wantedType.name) {
    return wanted.decode(cell)
  }
  if (familyOf(ownType) !== familyOf(wantedType)) {
    refuse(`it is ${LogicalType.format(ownType)}, and cannot be read as ${LogicalType.format(wantedType)}`)
  }
  return wanted.decode(cell === null ? null : Column.of(wantedType).encode(own.decode(cell)))
}

const placeOf = (shape: Shape, position: number): string =>
  `Column ${JSON.stringify(shape.schema.columns[position].name)}`

class PayloadRow implements Payload {
  readonly #shape: Shape
  readonly schema: TableSchema.TableSchema
  readonly cells: Cell.Row

  constructor(shape: Shape, cells: Cell.Row) {
    this.#shape = shape
    this.schema = shape.schema
    this.cells = cells
  }

  get<A>(column: string | number, as?: Column.Column<A>): A {
    const position = positionOf(this.#shape, column)
    const cell = this.cells[position]
    const own = this.#shape.columns[position]
    try {
      return as !== undefined ? readAs(cell, own, as) : ((cell === null ? null : own.decode(cell)) as A)
    } catch (error) {
      return rethrowAt(placeOf(this.#shape, position), error)
    }
  }

  toBuilder(): Builder {
    return new RowBuilder(this.#shape, this.cells)
  }

  toRecord(): Record<string, unknown> {
    return Object.fromEntries(this.schema.columns.map(({ name }, position) => [name, this.get(position)]))
  }
}

class RowBuilder implements Builder {
  readonly #shape: Shape
  #cells: Array<Cell.Cell>

  constructor(shape: Shape, cells: Cell.Row) {
    this.#shape = shape
    this.#cells = cells.slice()
  }

  set(column: string | number, value: unknown): Builder {
    const position = positionOf(this.#shape, column)
    try {
      this.#cells[position] = value === null || value === undefined ? null : this.#shape.columns[position].encode(value)
    } catch (error) {
      rethrowAt(placeOf(this.#shape, position), error)
    }
    return this
  }

  finish(): Payload {
    const payload = new PayloadRow(this.#shape, this.#cells)
    this.#cells = this.#shape.nulls.slice()
    return payload
  }
}

/** A row of nulls. */
export const empty = (schema: TableSchema.TableSchema): Payload => fromRow(schema, shapeOf(schema).nulls)

/** It starts with every column null. */
export const builder = (schema: TableSchema.TableSchema): Builder => empty(schema).toBuilder()

/** Columns that are not given are null. Throws `IllegalArgument` for an unknown one, or a value that does not fit. */
export const make = (schema: TableSchema.TableSchema, values: Readonly<Record<string, unknown>>): Payload =>
  Object.entries(values)
    .reduce((row, [column, value]) => row.set(column, value), builder(schema))
    .finish()

/** True only of what this module made, and not of a typed row. */
export const isPayload = (value: unknown): value is Payload => value instanceof PayloadRow

/** Wraps encoded cells, which must fit the schema. */
export const fromRow = (schema: TableSchema.TableSchema, row: Cell.Row): Payload => new PayloadRow(shapeOf(schema), row)

/** The encoded cells, in the schema's order. They are not a copy. */
export const toRow = (payload: Payload): Cell.Row => (payload as PayloadRow).cells

/** Whether the rows have the same columns, in the same order, with the same values. */
export const equals = (left: Payload, right: Payload): boolean =>
  TableSchema.sameColumns(left.schema, right.schema) &&
  toRow(left).every((cell, index) => Object.is(cell, toRow(right)[index]))
