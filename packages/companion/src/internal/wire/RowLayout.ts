import { Cell, LogicalType, TableSchema } from "@weir/core"
import { Yson } from "@weir/yson"
import * as Result from "effect/Result"
import { refuse, rethrowAt } from "../refusal.ts"
import { Code, RowReader } from "./RowReader.ts"
import type { RowWriter } from "./RowWriter.ts"

interface ColumnCodec {
  readonly code: number
  /** Reads a value other than null. */
  readonly read: (reader: RowReader, code: number) => Cell.Cell
  readonly write: (writer: RowWriter, cell: NonNullable<Cell.Cell>) => void
}

const codeName = (code: number | bigint): string =>
  Object.entries(Code).find(([, known]) => known === code)?.[0] ?? `of the type code ${code}, which is not data`

const readYson = (reader: RowReader, code: number | bigint): Yson.Value => {
  if (code === Code.null) return null
  if (code === Code.int64) return BigInt(reader.int64())
  if (code === Code.uint64) return new Yson.Uint64(BigInt(reader.uint64()))
  if (code === Code.double) return reader.double()
  if (code === Code.boolean) return reader.boolean()
  if (code === Code.string) return reader.string()
  if (code === Code.any || code === Code.composite) return Yson.parseUnsafe(reader.bytes())
  return refuse(`a value is ${codeName(code)}`)
}

/** The types whose cell is the value on the wire, with nothing to check. */
const DIRECT: Partial<Record<LogicalType.SimpleName, (reader: RowReader) => Cell.Cell>> = {
  int64: (reader) => reader.int64(),
  uint64: (reader) => reader.uint64(),
  double: (reader) => reader.double(),
  boolean: (reader) => reader.boolean(),
  string: (reader) => reader.string(),
}

const writerFor = (type: LogicalType.LogicalType): ColumnCodec["write"] => {
  const base = LogicalType.base(type)
  const toWire = Cell.toWire(type)
  switch (LogicalType.wireType(type)) {
    case "int64":
      return (writer, cell) => writer.int64(cell as number | bigint)
    case "uint64":
      return (writer, cell) => writer.uint64(cell as number | bigint)
    case "double":
      return (writer, cell) => writer.double(cell as number)
    case "boolean":
      return (writer, cell) => writer.uint64(Number(cell))
    case "string":
      return base.kind === "simple" && base.name !== "uuid"
        ? (writer, cell) => writer.string(cell as string)
        : (writer, cell) => writer.string(toWire(cell) as string)
    default:
      return (writer, cell) => {
        const value = toWire(cell)
        if (value instanceof Yson.Attributed) refuse("YTsaurus takes no attributes at the top of a value")
        writer.sized(Yson.toBinary(value))
      }
  }
}

const columnCodec = (type: LogicalType.LogicalType): ColumnCodec => {
  const base = LogicalType.base(type)
  const own = Code[LogicalType.wireType(type)]
  const direct = base.kind === "simple" ? DIRECT[base.name] : undefined
  const fromYson = Cell.fromYson(type)
  return {
    code: own,
    // An `any` column may hold a bare scalar, and a composite value may come as `any`.
    read: (reader, code) => (code === own && direct ? direct(reader) : fromYson(readYson(reader, code))),
    write: writerFor(type),
  }
}

/** YSON has several spellings, and YTsaurus keeps a float as the double that it was given. */
const hasSeveralEncodings = ({ type }: TableSchema.ColumnSchema): boolean => {
  const [base, wire] = [LogicalType.base(type), LogicalType.wireType(type)]
  return wire === "any" || wire === "composite" || (base.kind === "simple" && base.name === "float")
}

/** The rows of one schema, between cells and YTsaurus's compact form. */
export class RowLayout {
  readonly schema: TableSchema.TableSchema
  readonly #columns: ReadonlyArray<ColumnCodec>
  readonly #respells: boolean

  constructor(schema: TableSchema.TableSchema) {
    this.schema = schema
    this.#columns = schema.columns.map(({ type }) => columnCodec(type))
    this.#respells = schema.columns.some(hasSeveralEncodings)
  }

  static fromYson(schema: Yson.Value): RowLayout {
    return new RowLayout(
      Result.getOrElse(TableSchema.fromYson(schema), ([problem]) =>
        refuse(`the schema is not valid: ${problem.message}`),
      ),
    )
  }

  /** A worker sends a value for every column, so any other row must have a different schema. */
  decode(bytes: Buffer): Cell.Row {
    const reader = new RowReader(bytes)
    const columns = this.#columns
    const count = reader.begin()
    if (count !== columns.length)
      refuse(`the row has ${count} values for the columns ${TableSchema.format(this.schema)}`)
    const row: Array<Cell.Cell> = []
    try {
      while (row.length < count) {
        const id = reader.uint64()
        if (id !== row.length) refuse(`its value has the id ${id}`)
        const code = reader.uint64() as number
        row.push(code === Code.null ? null : columns[row.length].read(reader, code))
      }
    } catch (error) {
      this.#rethrowAt(row.length, error)
    }
    reader.end()
    return row
  }

  /**
   * Always one value for each column. A value that is as it was in `loaded` keeps its bytes, since the worker writes
   * back each column whose bytes differ. Throws `IllegalArgument` at a value that YTsaurus would refuse.
   */
  encode(writer: RowWriter, row: Cell.Row, loaded?: Buffer): Buffer {
    const columns = this.#columns
    const mayDiffer = loaded !== undefined && (this.#respells || row.includes(NaN))
    const kept = mayDiffer ? this.#unchanged(row, loaded) : undefined
    writer.begin(columns.length)
    let index = 0
    try {
      for (; index < columns.length; index++) {
        const cell = row[index]
        const bytes = kept?.[index]
        if (bytes !== undefined) writer.raw(bytes)
        else {
          writer.uint64(index)
          writer.uint64(cell === null ? Code.null : columns[index].code)
          if (cell !== null) columns[index].write(writer, cell)
        }
      }
    } catch (error) {
      this.#rethrowAt(index, error)
    }
    return writer.end()
  }

  #rethrowAt(column: number, error: unknown): never {
    return rethrowAt(`column ${JSON.stringify(this.schema.columns[column].name)}`, error)
  }

  #unchanged(row: Cell.Row, loaded: Buffer): Array<Buffer | undefined> {
    const reader = new RowReader(loaded)
    reader.begin()
    return this.#columns.map((column, index) => {
      const start = reader.position
      reader.uint64()
      const code = reader.uint64() as number
      const cell = code === Code.null ? null : column.read(reader, code)
      return Object.is(cell, row[index]) ? loaded.subarray(start, reader.position) : undefined
    })
  }
}

/** The values of a row whose schema is not known. */
export const decodeUntyped = (bytes: Buffer): Array<Yson.Value> => {
  const reader = new RowReader(bytes)
  const values = Array.from({ length: reader.begin() }, () => {
    reader.uint64()
    return readYson(reader, reader.uint64())
  })
  reader.end()
  return values
}
