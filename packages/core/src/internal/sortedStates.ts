// Makes the descriptors of sorted states.
import * as Column from "../Column.ts"
import * as TableSchema from "../TableSchema.ts"
import * as Sorted from "../unstable/Sorted.ts"
import { refuse } from "./failures.ts"
import { firstRepeat } from "./repeats.ts"
import { optionalType } from "./rows/nullability.ts"

/** The last column of a list's position. */
const SERIAL = "list_serial"

export interface SortedOptions {
  /** For a list, the columns before its serial number. */
  readonly position: TableSchema.TableSchema
  readonly values: TableSchema.TableSchema
  readonly isList: boolean
  /** By default, all entries are in one list. */
  readonly packing?: Sorted.Packing | undefined
}

/** To a plan and to Flow it is an external state with the packed columns. The engine finds the rest in `sorted`. */
export interface SortedDescriptor {
  readonly kind: "external"
  readonly name: string
  readonly schema: TableSchema.TableSchema
  readonly sorted: Sorted.Layout
}

export const nullableSchema = ({ columns }: TableSchema.TableSchema): TableSchema.TableSchema =>
  TableSchema.make(columns.map(({ name, type }) => ({ name, type: optionalType(type) })))

/** Throws `IllegalArgument` if two columns have one name. */
export const sortedState = (name: string, options: SortedOptions): SortedDescriptor => {
  const { isList } = options
  const serial = isList ? Column.toSchema({ [SERIAL]: Column.Int64Number.required }).columns : []
  const position = TableSchema.make([...options.position.columns, ...serial])
  const values = nullableSchema(options.values)
  const names = [...TableSchema.names(position), ...TableSchema.names(values)]
  const repeated = firstRepeat(names)
  if (repeated !== undefined) refuse(`its table would have two columns called "${repeated}". Rename one`)
  if (values.columns.length === 0) refuse(`it needs at least one column besides those that it is sorted by`)
  const { packing = Sorted.listPacking(position, values) } = options
  return { kind: "external", name, schema: packing.schema, sorted: { position, values, isList, packing } }
}
