import type * as Cell from "../../Cell.ts"
import * as Column from "../../Column.ts"
import * as LogicalType from "../../LogicalType.ts"
import * as TableSchema from "../../TableSchema.ts"
import * as RowCodec from "../../unstable/RowCodec.ts"
import { formOf } from "../rowForm.ts"

/** One column of a key, and where a row has its value. */
export interface KeyField {
  readonly name: string
  /** Empty for a key that is not in the row. */
  readonly path: ReadonlyArray<string>
  readonly column: Column.Column<unknown>
}

/** The columns that operators keep beside a row's own. */
const RESERVED = ["event_millis", "list_serial", "is_matched", "top_window_end", "top_score", "table_version"]

export const valueAt = (row: any, path: ReadonlyArray<string>): unknown => {
  for (let depth = 0; depth < path.length; depth++) row = row?.[path[depth]]
  // An absent field with a name such as `constructor` reads as the method that every object inherits.
  return typeof row === "function" ? undefined : row
}

/** Source text for `valueAt`, which may assign to a variable `x`. */
export const valueAtText = (row: string, path: ReadonlyArray<string>): string =>
  `(x = ${row}${path.map((name) => `?.[${JSON.stringify(name)}]`).join("")}, typeof x === "function" ? undefined : x)`

/** Takes a keyed stream's rows apart into the cells of the key and the rest, so that no field is stored twice. */
export class KeyedRows {
  /** The other columns. One whose name is taken gets `row_` in front. */
  readonly rest: TableSchema.TableSchema
  readonly #codec: RowCodec.RowCodec<unknown>
  readonly #key: ReadonlyArray<KeyField>
  /** For each field of the key, the index of the row's column that it is, or -1. */
  readonly #keyAt: ReadonlyArray<number>
  readonly #restAt: ReadonlyArray<number>
  readonly #nulls: Cell.Row

  /** `keyNames` are what the step calls its key's columns. With `needsRest`, the rest is never empty. */
  constructor(
    columns: Column.Columns,
    key: ReadonlyArray<KeyField>,
    keyNames: ReadonlyArray<string>,
    needsRest = false,
  ) {
    const schema = Column.toSchema(columns)
    const keyAt = key.map(({ path, column }) => {
      const at = path.length === 1 && formOf(columns)?.fields === undefined ? TableSchema.indexOf(schema, path[0]) : -1
      return at >= 0 && LogicalType.sameBase(schema.columns[at].type, column.type) ? at : -1
    })
    const restAt = schema.columns.flatMap((_, at) => (keyAt.includes(at) ? [] : [at]))
    const taken = new Set([...keyNames, ...RESERVED])
    const freeName = (name: string): string =>
      taken.has(name)
        ? freeName(TableSchema.indexOf(schema, `row_${name}`) < 0 ? `row_${name}` : `row_row_${name}`)
        : name
    this.#codec = RowCodec.make(columns, schema)
    this.#nulls = schema.columns.map(() => null)
    this.#key = key
    this.#keyAt = keyAt
    this.#restAt = needsRest && restAt.length === 0 ? [0] : restAt
    this.rest = TableSchema.make(
      this.#restAt.map((at) => ({ ...schema.columns[at], name: freeName(schema.columns[at].name) })),
    )
  }

  /** Whether the key cells of a `split` row, as far as the row has them, are these. */
  sameKey(split: Cell.Row, key: Cell.Row): boolean {
    return this.#key.every(({ path }, index) => path.length === 0 || split[index] === key[index])
  }

  restOf(row: unknown): Array<Cell.Cell> {
    const cells = this.#codec.encode(row)
    return this.#restAt.map((at) => cells[at])
  }

  /** The cells of the key, and then the rest. A key that is not in the row gets `made`. */
  split(row: unknown, made: Cell.Cell): Array<Cell.Cell> {
    const cells = this.#codec.encode(row)
    const split = this.#key.map(({ path, column }, index) =>
      this.#keyAt[index] >= 0
        ? cells[this.#keyAt[index]]
        : path.length === 0
          ? made
          : column.encode(valueAt(row, path)),
    )
    for (const at of this.#restAt) split.push(cells[at])
    return split
  }

  /** The rest is in `rest` from the index `start` on. */
  join(key: Cell.Row, rest: Cell.Row, start = 0): unknown {
    const [keyAt, restAt, cells] = [this.#keyAt, this.#restAt, this.#nulls.slice()]
    for (let index = 0; index < keyAt.length; index++) if (keyAt[index] >= 0) cells[keyAt[index]] = key[index]
    for (let index = 0; index < restAt.length; index++) cells[restAt[index]] = rest[start + index]
    return this.#codec.decode(cells)
  }
}
