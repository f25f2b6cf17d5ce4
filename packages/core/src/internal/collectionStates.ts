// Makes the descriptors of list and map state.
import * as Column from "../Column.ts"
import * as LogicalType from "../LogicalType.ts"
import * as RowCodec from "../unstable/RowCodec.ts"
import * as TaggedTypes from "../unstable/TaggedTypes.ts"
import { refuse } from "./failures.ts"
import { columnsOf, fieldColumn, plainColumn, type RowType } from "./rows/rowTypes.ts"
import { type SortedDescriptor, sortedState } from "./sortedStates.ts"

/** How the entries of a list or a map are typed. */
export interface Collection {
  /** The column of a map's keys, or of what a list is sorted by. Unset for a list in the order of appending. */
  readonly index: Column.Column<unknown> | undefined
  /** For a list: gives the value that a row is sorted by. */
  readonly indexOf?: ((row: any) => unknown) | undefined
  readonly rows: RowCodec.RowCodec<unknown>
}

type Described = SortedDescriptor & { readonly collection: Collection }

const sortable = (name: string, given: Column.Column<unknown>): Column.Column<unknown> => {
  const column = plainColumn(given)
  const wire = LogicalType.wireType(column.type)
  return wire === "any" || wire === "composite" || TaggedTypes.tagOf(column.type) === "weir.decimal"
    ? refuse(`it cannot be sorted by "${name}". Use a number, a string, a boolean or a time`)
    : column
}

const describe = (
  name: string,
  type: RowType,
  position: Column.Columns,
  indexOf?: Collection["indexOf"],
): Described => {
  const columns = columnsOf(type)
  const values = Column.toSchema(columns)
  const [index] = Object.values(position)
  return {
    ...sortedState(name, { position: Column.toSchema(position), values, isList: indexOf !== undefined }),
    collection: { index, indexOf, rows: RowCodec.make(columns, values) },
  }
}

export const listState = (name: string, type: RowType, sortBy: string | undefined): Described =>
  sortBy === undefined
    ? describe(name, type, {}, () => undefined)
    : describe(name, type, { sort_key: sortable(sortBy, fieldColumn(columnsOf(type), [sortBy])) }, (row) => row[sortBy])

export const mapState = (name: string, key: RowType, type: RowType): Described => {
  const names = Object.keys(columnsOf(key))
  if (names.length !== 1) refuse("`key` must have exactly one field, such as { sku: Column.String }")
  return describe(name, type, { [names[0]]: sortable(names[0], fieldColumn(columnsOf(key), names)) })
}
