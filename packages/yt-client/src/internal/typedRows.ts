import { type Cell, type Column, TableSchema } from "@weir/core"
import { RowCodec } from "@weir/core/unstable"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import type { Indexed, PartialRow } from "../Tables.ts"
import type { YtError } from "../YtError.ts"
import { checked, refuse, rethrowAt } from "./checks.ts"

/** Between a handle's objects and cells. `name` is the command that errors name. */
export interface TypedRows<A> {
  /** A field that is left out stays out, which an update needs and which shows a missing key. */
  readonly encode: (rows: ReadonlyArray<object>) => Effect.Effect<Array<PartialRow>, YtError>
  /** Takes only the key's fields, so a whole row serves as its key. */
  readonly encodeKeys: (name: string, keys: ReadonlyArray<object>) => Effect.Effect<Array<PartialRow>, YtError>
  /** Throws `IllegalArgument`. */
  readonly decode: (row: Cell.Row) => A
  readonly decodeStream: <R>(name: string, rows: Stream.Stream<Cell.Row, YtError, R>) => Stream.Stream<A, YtError, R>
  readonly decodeIndexed: <R>(
    name: string,
    rows: Effect.Effect<Array<Indexed<Cell.Row>>, YtError, R>,
  ) => Effect.Effect<Array<Indexed<A>>, YtError, R>
}

const fieldOf = (row: object, name: string): unknown =>
  name in Object.prototype && !Object.hasOwn(row, name) ? undefined : (row as Record<string, unknown>)[name]

export const typedRows = <C extends Column.Columns>(
  path: string,
  columns: C,
  schema: TableSchema.TableSchema,
): TypedRows<Column.Row<C>> => {
  const { encode, decode } = RowCodec.typed(columns, schema)
  const names = TableSchema.names(schema)
  const keyNames = TableSchema.names(TableSchema.keyOf(schema))

  const encodeRow = (row: object): PartialRow =>
    encode(row as Column.Row<C>).map((cell, index) => (fieldOf(row, names[index]) === undefined ? undefined : cell))

  const encodeKey = (key: object): PartialRow => {
    if (typeof key !== "object" || key === null) refuse(`expected an object with ${keyNames.join(", ")}`)
    return keyNames.map((name) => {
      const value = fieldOf(key, name)
      try {
        return value === undefined ? undefined : columns[name].encode(value)
      } catch (error) {
        return rethrowAt(`column ${JSON.stringify(name)}`, error)
      }
    })
  }

  const encodeEach = (name: string, rows: ReadonlyArray<object>, encodeOne: (row: object) => PartialRow) =>
    checked({ name, path }, () =>
      rows.map((row, index) => {
        try {
          return encodeOne(row)
        } catch (error) {
          return rethrowAt(`row ${index + 1}`, error)
        }
      }),
    )

  return {
    encode: (rows) => encodeEach("insert_rows", rows, encodeRow),
    encodeKeys: (name, keys) => encodeEach(name, keys, encodeKey),
    decode,
    decodeStream: (name, rows) =>
      Stream.mapArrayEffect(rows, (chunk) => checked({ name, path }, () => Arr.map(chunk, decode))),
    decodeIndexed: (name, rows) =>
      Effect.flatMap(rows, (found) =>
        checked({ name, path }, () => found.map((each) => ({ ...each, row: decode(each.row) }))),
      ),
  }
}
