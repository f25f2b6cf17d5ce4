// The test worker's own codec of rows. It is plain and slow, and shares nothing with the server's.
import { Cell, LogicalType, type TableSchema } from "@weir/core"
import { ByteString, Yson } from "@weir/yson"
import { rule } from "./protocol.ts"

/** An `any` or a composite value, with its bytes as they were spelt. */
export interface Packed {
  readonly code: number
  readonly yson: Buffer
}

export type Value = null | bigint | Yson.Uint64 | number | boolean | string | Packed

export type Row = ReadonlyArray<Value>

const CODES = { null: 2, int64: 3, uint64: 4, double: 5, boolean: 6, string: 0x10, any: 0x11, composite: 0x12 }

export const uint = (value: number | bigint): Yson.Uint64 => new Yson.Uint64(BigInt(value))
export const any = (yson: string | Uint8Array): Packed => ({ code: CODES.any, yson: Buffer.from(yson) })
export const composite = (yson: string | Uint8Array): Packed => ({ code: CODES.composite, yson: Buffer.from(yson) })

export const hex = (text: string): Buffer => Buffer.from(text.replaceAll(" ", ""), "hex")

const isPacked = (value: Value): value is Packed => typeof value === "object" && value !== null && "yson" in value

const codeOf = (value: Value): number => {
  if (value === null) return CODES.null
  if (typeof value === "object") return isPacked(value) ? value.code : CODES.uint64
  return { bigint: CODES.int64, number: CODES.double, boolean: CODES.boolean }[typeof value as string] ?? CODES.string
}

const varint = (value: number | bigint): Array<number> => {
  const whole = BigInt(value)
  return whole < 128n ? [Number(whole)] : [Number(whole % 128n) + 128, ...varint(whole / 128n)]
}

const sized = (bytes: Uint8Array): Uint8Array => Buffer.concat([Uint8Array.from(varint(bytes.length)), bytes])

const bodyOf = (value: Value): Uint8Array => {
  if (value === null) return Uint8Array.of()
  if (typeof value === "bigint") return Uint8Array.from(varint(value < 0n ? -2n * value - 1n : 2n * value))
  if (typeof value === "number") return new Uint8Array(Float64Array.of(value).buffer)
  if (typeof value === "boolean") return Uint8Array.of(Number(value))
  if (typeof value === "string") return sized(ByteString.toBytes(value))
  return isPacked(value) ? sized(value.yson) : Uint8Array.from(varint(value.value))
}

export const encodeRow = (row: Row): Buffer =>
  Buffer.concat([
    Uint8Array.of(0, ...varint(row.length)),
    ...row.flatMap((value, id) => [Uint8Array.of(...varint(id), codeOf(value)), bodyOf(value)]),
  ])

/** Takes only dense rows. */
export const decodeRow = (bytes: Buffer): Array<Value> => {
  let position = 0
  const take = (length: number): Buffer => {
    rule(position + length <= bytes.length, "a row is cut short")
    return bytes.subarray(position, (position += length))
  }
  const integer = (): bigint => {
    const [byte] = take(1)
    return byte < 128 ? BigInt(byte) : BigInt(byte - 128) + 128n * integer()
  }
  const value = (code: number): Value => {
    if (code === CODES.null) return null
    if (code === CODES.double) return take(8).readDoubleLE()
    const head = integer()
    rule(head < 2n ** 64n, "an integer has more than 64 bits")
    if (code === CODES.int64) return head % 2n === 0n ? head / 2n : -(head + 1n) / 2n
    if (code === CODES.uint64) return uint(head)
    if (code === CODES.boolean && head < 2n) return head === 1n
    if (code === CODES.string) return ByteString.fromBytes(take(Number(head)))
    rule(code === CODES.any || code === CODES.composite, `a value of the type code ${code} is not data`)
    return { code, yson: take(Number(head)) }
  }
  rule(integer() === 0n, "a row is not in format 0")
  const row = Array.from({ length: Number(integer()) }, (_, id) => {
    rule(integer() === BigInt(id), "a value's id is not its position")
    return value(Number(integer()))
  })
  rule(position === bytes.length, "bytes follow a row")
  return row
}

const unpacked = (value: Value): Yson.Value => (isPacked(value) ? Yson.parseUnsafe(value.yson) : value)

/** The bytes that a value takes in a worker's memory, besides its 16. */
export const lengthOf = (value: Value): number =>
  typeof value === "string" ? ByteString.toBytes(value).length : isPacked(value) ? value.yson.length : 0

export const toCell = (type: LogicalType.LogicalType, value: Value): Cell.Cell => Cell.fromYson(type)(unpacked(value))

export const fromCell = (type: LogicalType.LogicalType, cell: Cell.Cell): Value => {
  const [wire, value] = [LogicalType.wireType(type), Cell.toWire(type)(cell)]
  if (value === null || (wire !== "any" && wire !== "composite")) return value as Value
  return { code: CODES[wire], yson: Buffer.from(Yson.toBinary(value)) }
}

export const toCells = ({ columns }: TableSchema.TableSchema, row: Row): Cell.Row =>
  columns.map(({ type }, index) => toCell(type, row[index]))

export const fromCells = ({ columns }: TableSchema.TableSchema, row: Cell.Row): Row =>
  columns.map(({ type }, index) => fromCell(type, row[index]))

export const LARGEST_VALUE = 16 * 1024 ** 2

/** As YTsaurus checks a value that is written. */
export const checkValue = ({ name, type }: TableSchema.ColumnSchema, value: Value): void => {
  if (value === null) return rule(LogicalType.isNullable(type), `the required column ${name} is null`)
  rule(codeOf(value) === CODES[LogicalType.wireType(type)], `the column ${name} has the type code ${codeOf(value)}`)
  rule(lengthOf(value) <= LARGEST_VALUE, `the column ${name} is too long`)
  const yson = unpacked(value)
  rule(!(yson instanceof Yson.Attributed), `the column ${name} has attributes at its top`)
  rule(Yson.equals(Cell.toWire(type)(toCell(type, value)), yson), `the column ${name} is not in its stored form`)
}
