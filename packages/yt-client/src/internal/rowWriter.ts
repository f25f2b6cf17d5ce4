// Rows as binary YSON, cut into parts. Cells are written directly, without a map for each row.
import { Cell, LogicalType, type TableSchema } from "@weir/core"
import { Yson } from "@weir/yson"
import type { Fields, PartialRow } from "../Tables.ts"
import { BinaryWriter } from "./BinaryWriter.ts"
import { refuse, rethrowAt } from "./checks.ts"
import * as M from "./markers.ts"
import { namedForm } from "./namedForm.ts"

export interface Split {
  readonly rows: number
  readonly bytes: number
}

/** The body of one request. */
export interface Part {
  readonly bytes: Uint8Array
  /** The index of its first row. */
  readonly start: number
  readonly count: number
}

/** Below this, a number stays exact when it is doubled. */
const DIRECT_INTEGER = 2 ** 52

export type RowWriter<A> = (output: BinaryWriter, row: A) => void

/** Writes every row first, so that a bad one is refused before any is sent. */
export const toParts = <A>(rows: ReadonlyArray<A>, write: RowWriter<A>, split: Split): Array<Part> => {
  const parts: Array<Part> = []
  let output = new BinaryWriter()
  let start = 0
  for (let index = 0; index < rows.length; index++) {
    try {
      write(output, rows[index])
    } catch (error) {
      rethrowAt(`row ${index + 1}`, error)
    }
    output.byte(M.SEPARATOR)
    const count = index + 1 - start
    if (count < split.rows && output.size < split.bytes && index + 1 < rows.length) continue
    parts.push({ bytes: output.buffer.subarray(0, output.size), start, count })
    output = new BinaryWriter()
    start = index + 1
  }
  return parts
}

export const toMap = (fields: Fields): Yson.Dictionary => {
  if (Yson.isMap(fields)) return fields
  if (typeof fields !== "object" || fields === null || Array.isArray(fields)) refuse("expected a Map or an object")
  return new Map(Object.entries(fields).filter(([, value]) => value !== undefined))
}

export const writeFields: RowWriter<Fields> = (output, row) => output.bytes(Yson.toBinary(toMap(row)))

const cellWriter = (type: LogicalType.LogicalType): RowWriter<Cell.Cell> => {
  const wire = LogicalType.wireType(type)
  const base = LogicalType.base(type)
  const check = Cell.fromValue(type)
  const toYson = Cell.toYson(type)
  const toNamed = namedForm(type)
  const inGeneral: RowWriter<Cell.Cell> = (output, cell) => output.bytes(Yson.toBinary(toNamed(toYson(cell))))
  if (wire === "any" || wire === "composite") {
    const canonical = Cell.fromYson(type)
    return (output, cell) => {
      if (cell !== null && typeof cell !== "string") refuse(`expected YSON text, got a ${typeof cell}`)
      inGeneral(output, wire === "any" ? cell : canonical(toYson(cell)))
    }
  }
  const isText = base.kind === "simple" && base.name !== "uuid"
  return (output, given) => {
    const cell = check(given)
    if (cell === null) output.byte(M.ENTITY)
    else if (typeof cell === "string" && isText) output.string(cell)
    else if (typeof cell === "boolean") output.byte(cell ? M.TRUE : M.FALSE)
    else if (typeof cell !== "number") inGeneral(output, cell)
    else if (wire === "double") output.double(cell)
    else if (wire === "uint64") output.varint(M.UINT64, cell)
    else if (Math.abs(cell) < DIRECT_INTEGER) output.varint(M.INT64, cell < 0 ? -2 * cell - 1 : 2 * cell)
    else inGeneral(output, cell)
  }
}

export const isWritable = ({ name, expression }: TableSchema.ColumnSchema): boolean =>
  expression === undefined && name !== "$timestamp" && name !== "$cumulative_data_weight"

export const cellsWriter = (columns: ReadonlyArray<TableSchema.ColumnSchema>): RowWriter<PartialRow> => {
  const written = columns
    .map((column, position) => ({ column, position }))
    .filter(({ column }) => isWritable(column))
    .map(({ column: { name, type, sortOrder }, position }) => ({
      name,
      position,
      isKey: sortOrder !== undefined,
      prefix: Uint8Array.of(...Yson.toBinary(name), M.EQUALS),
      write: cellWriter(type),
    }))
  return (output, row) => {
    if (!Array.isArray(row)) refuse("expected an array of cells")
    if (row.length !== columns.length) refuse(`expected ${columns.length} cells, got ${row.length}`)
    output.byte(M.OPEN_MAP)
    for (const { name, position, isKey, prefix, write } of written) {
      const cell = row[position]
      if (cell === undefined) {
        if (isKey) refuse(`the key column ${JSON.stringify(name)} is missing`)
        continue
      }
      output.bytes(prefix)
      try {
        write(output, cell)
      } catch (error) {
        rethrowAt(`column ${JSON.stringify(name)}`, error)
      }
      output.byte(M.SEPARATOR)
    }
    output.byte(M.CLOSE_MAP)
  }
}
