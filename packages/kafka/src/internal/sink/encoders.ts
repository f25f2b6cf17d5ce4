// Turns rows into the keys and values of records.
import { type Cell, LogicalType, TableSchema } from "@weir/core"
import { Names } from "@weir/core/unstable"
import { RowFormat } from "@weir/runtime"
import { refuse } from "../client/Fault.ts"
import { keyOf } from "../keys.ts"
import type { Options } from "../sinkOptions.ts"

/** Both give a string that stands for bytes, as a cell does. */
export interface Encoder {
  readonly key: ((row: Cell.Row) => string | null) | undefined
  readonly value: (row: Cell.Row) => string | null
}

const columnOf = (
  schema: TableSchema.TableSchema,
  name: string,
  role: string,
  wires: ReadonlyArray<string>,
): number => {
  const index = TableSchema.indexOf(schema, name)
  const names = schema.columns.map((column) => column.name)
  if (index < 0) refuse(`The stream has no column ${JSON.stringify(name)} for the ${role}. ${Names.hint(name, names)}`)
  const wire = LogicalType.wireType(schema.columns[index].type)
  if (!wires.includes(wire)) refuse(`The ${role} column "${name}" is ${wire}, and must be ${wires.join(" or ")}.`)
  return index
}

const valueOf = ({ format = "json", payloadColumn }: Options, schema: TableSchema.TableSchema): Encoder["value"] => {
  if (format !== "raw") {
    if (payloadColumn !== undefined) refuse(`A payload column goes with the raw format, and not with ${format}.`)
    return format === "json" ? RowFormat.toJson(schema) : RowFormat.toYson(schema)
  }
  const index = columnOf(schema, payloadColumn ?? "data", "payload", ["string"])
  return (row) => row[index] as string | null
}

/** Throws a `Fault`. */
export const makeEncoder = (options: Options, schema: TableSchema.TableSchema): Encoder => {
  const value = valueOf(options, schema)
  if (options.keyColumn === undefined) return { key: undefined, value }
  const index = columnOf(schema, options.keyColumn, "key", ["string", "int64", "uint64"])
  return { key: (row) => keyOf(row[index]), value }
}
