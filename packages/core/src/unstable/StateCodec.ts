/** Turns the rows of a state's table into the descriptor's values, and back. */
import { ByteString } from "@weir/yson"
import * as Result from "effect/Result"
import * as Cell from "../Cell.ts"
import * as RowCodec from "./RowCodec.ts"
import type * as StateDescriptors from "../StateDescriptors.ts"
import type { TableSchema } from "../TableSchema.ts"
import * as Column from "../Column.ts"
import { attempt, expected, refuse } from "../internal/failures.ts"
import { formOf } from "../internal/rowForm.ts"

/** The functions throw `IllegalArgument`. */
export interface StateCodec<A> {
  /** Whether the row holds a value. */
  readonly isPresent: (row: Cell.Row | null) => row is Cell.Row
  readonly decode: (row: Cell.Row) => A
  /** Gives `null` where the row is to be deleted. Columns that the value does not have come from `base`. */
  readonly encode: (value: A, base: Cell.Row | null) => Cell.Row | null
  /** Unset if the state has no default. */
  readonly makeDefault: (() => A) | undefined
}

const ALL_NULL =
  "every field of the value is empty, and such a row counts as no row. Use clear, or give the Schema a required field"

/** Unset unless every field has a default. */
const schemaDefault = <A>(makeDefault: (() => A) | undefined): (() => A) | undefined =>
  makeDefault !== undefined && Result.isSuccess(attempt(makeDefault)) ? makeDefault : undefined

const rowCodec = <A>(columns: Column.Columns | undefined, schema: TableSchema): StateCodec<A> => {
  const { decode, encode } = RowCodec.make<A>(columns, schema, { allowAllNull: true })
  const form = columns && formOf(columns)
  const nulls = schema.columns.map(() => null)
  return {
    isPresent: (row) => row !== null,
    decode,
    encode: (value, base) => {
      const row = encode(value, base)
      if (!Cell.isAllNull(row)) return row
      // With columns, writing nulls is the way to clear them. A Schema's value must read back as it was written.
      return form === undefined ? null : refuse(ALL_NULL)
    },
    makeDefault: form === undefined ? () => decode(nulls) : schemaDefault(form.makeDefault as () => A),
  }
}

const refusing = <A>(what: string, run: () => A): A => {
  try {
    return run()
  } catch (error) {
    return refuse(`${what}: ${error instanceof Error ? error.message : String(error)}`)
  }
}

const bytesCodec = <A>(descriptor: StateDescriptors.Any, schema: TableSchema): StateCodec<A> => {
  const codec = descriptor.codec as StateDescriptors.Codec<A>
  const { name } = descriptor.schema!.columns[0]
  const row = RowCodec.typed({ [name]: Column.String }, schema, { allowAllNull: true })
  return {
    isPresent: (cells): cells is Cell.Row => cells !== null && row.decode(cells)[name] !== null,
    // A copy, since the value may keep the bytes and be changed in place.
    decode: (cells) =>
      refusing("the stored bytes do not decode", () =>
        codec.decode(new Uint8Array(ByteString.toBytes(row.decode(cells)[name]!))),
      ),
    encode: (value, base) => {
      if (value === null || value === undefined)
        refuse(`expected a value, got ${value}; to delete the state, use clear`)
      const bytes = refusing("the value does not encode", () => codec.encode(value))
      if (!(bytes instanceof Uint8Array)) expected("the codec to give a Uint8Array", bytes)
      // In a table of the user's, a message with only default fields differs from no message.
      if (bytes.length === 0 && descriptor.messageType === undefined) return null
      return row.encode({ [name]: ByteString.fromBytes(bytes) }, base)
    },
    makeDefault: descriptor.makeDefault as (() => A) | undefined,
  }
}

/** `schema` has the table's value columns. Throws `IllegalArgument` if it lacks one that the descriptor names. */
export const make = <D extends StateDescriptors.Any>(
  descriptor: D,
  schema: TableSchema,
): StateCodec<StateDescriptors.Value<D>> =>
  descriptor.codec === undefined ? rowCodec(descriptor.columns, schema) : bytesCodec(descriptor, schema)
