// Writes rows only if they can be read back as they are.
import { Buffer } from "node:buffer"
import { Cell, type TableSchema } from "@weir/core"
import { ByteString, Yson } from "@weir/yson"
import { holdsYson } from "../holdsYson.ts"
import { quote } from "./columns.ts"
import { type Format, refuse } from "./Format.ts"
import { MAX_ROW_BYTES } from "./limits.ts"
import { yson } from "./yson.ts"

const toBytes = (text: string): Buffer => Buffer.from(ByteString.toBytes(text))

/** Gives the check of a row's `any` and composite values, the only ones that a format may change. */
const makeNestedCheck = (
  format: Format,
  schema: TableSchema.TableSchema,
  header: string,
): ((row: Cell.Row, text: string) => void) => {
  const nested = schema.columns.flatMap(({ name, type }, index) =>
    holdsYson(type) ? [{ name, index, toCell: Cell.fromYson(type) }] : [],
  )
  const decoder = format.decoder(schema, () => {})
  if (decoder.needsHeader) decoder.decode({ bytes: toBytes(header), line: 1, follows: "nothing", until: "end" })
  const advice = format === yson ? "" : ". YSON can hold it"
  return (row, text) => {
    if (nested.every(({ index }) => row[index] === null)) return
    const { rows, failure } = decoder.decode({ bytes: toBytes(text), line: 1, follows: "newline", until: "end" })
    if (failure !== undefined) refuse(`it could not be read back: ${failure.reason}`)
    for (const { name, index, toCell } of nested) {
      const [cell, read] = [row[index], rows[0][index]]
      // A value that was put in with SQL may be spelt in any way.
      if (cell === read || (cell !== null && toCell(Yson.parseUnsafe(cell as string)) === read)) continue
      refuse(`column ${quote(name)}: ${quote(String(cell))} would be read back as ${quote(String(read))}${advice}`)
    }
  }
}

const refuseTooLong = ({ columns }: TableSchema.TableSchema, row: Cell.Row): never => {
  const lengths = row.map((cell) => (typeof cell === "string" ? cell.length : 0))
  const { name } = columns[lengths.indexOf(Math.max(...lengths))]
  return refuse(`column ${quote(name)}: it makes the row longer than the ${MAX_ROW_BYTES >> 20} MiB that can be read`)
}

/** Its `encode` throws `IllegalArgument`. */
export const exactEncoder = (
  format: Format,
  schema: TableSchema.TableSchema,
): { readonly header: string; readonly encode: (row: Cell.Row) => string } => {
  const { header, encode } = format.encoder(schema)
  const checkNested = makeNestedCheck(format, schema, header)
  return {
    header,
    encode: (row) => {
      const text = encode(row)
      if (text.length * 3 > MAX_ROW_BYTES && toBytes(text).length > MAX_ROW_BYTES) refuseTooLong(schema, row)
      checkNested(row, text)
      return text
    },
  }
}
