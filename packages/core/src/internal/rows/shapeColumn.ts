import type * as Column from "../../Column.ts"
import { emptyValue, restorer } from "./absence.ts"
import { withAbsent } from "./nullability.ts"
import type * as Shape from "./Shape.ts"
import { storedColumn } from "./storedColumns.ts"

/** The column that reads back exactly the values of a field. It gives `undefined` for a missing key. */
export const shapeColumn = (field: Shape.Field): Column.Column<unknown> => {
  const stored = storedColumn(field.shape, field.isOptional)
  const restore = restorer(field.shape)
  const column = restore === undefined ? stored : mapColumn(stored, restore, (value) => value)
  return column.isRequired ? column : withAbsent(column, emptyValue(field))
}

/** The same cells, with a conversion after reading and another before writing. */
export const mapColumn = (
  { type, isRequired, decode, encode }: Column.Column<unknown>,
  afterRead: (stored: any) => unknown,
  beforeWrite: (value: unknown) => unknown,
): Column.Column<unknown> => ({
  type,
  isRequired,
  decode: (cell) => afterRead(decode(cell)),
  encode: (value) => encode(beforeWrite(value)),
})
