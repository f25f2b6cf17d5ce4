// Rows from binary YSON. Cells are read directly, without a map for each row.
import { Cell, LogicalType, type TableSchema } from "@weir/core"
import { ByteString, Yson, YsonError } from "@weir/yson"
import type { Buffer } from "node:buffer"
import { rethrowAt } from "./checks.ts"
import type { Decoder } from "./driver.ts"
import { endOfValue, itemDecoder } from "./framing.ts"
import * as M from "./markers.ts"

/** Reads one item. Null is a key that a lookup did not find. */
export type RowReader<A> = (bytes: Buffer, start: number, end: number) => A | null

const notARow = (): never => {
  throw new YsonError({ reason: "An item is not a row" })
}

export const readMap: RowReader<Yson.Dictionary> = (bytes, start, end) => {
  const item = Yson.parseUnsafe(bytes.subarray(start, end))
  return item === null || Yson.isMap(item) ? item : notARow()
}

/** For a result that has no gaps. */
export const rowDecoder = <A, B = A>(read: RowReader<A>, finish: (row: A) => B): Decoder<B> =>
  itemDecoder((bytes, start, end) => finish(read(bytes, start, end) ?? notARow()))

interface Target {
  readonly name: string
  readonly nameBytes: Uint8Array
  readonly holdsYson: boolean
  /** Also takes a `number` for an integer column. */
  readonly check: (value: Yson.Value) => Cell.Cell
}

/** Seven bytes of a varint always fit a number. */
const LARGEST_SCALE = 0x80 ** 6

class CellReader {
  private readonly targets: ReadonlyArray<Target>
  /** Where the search for a name begins, since columns mostly come in one order. */
  private guess = 0
  private at = 0

  constructor(columns: ReadonlyArray<TableSchema.ColumnSchema>) {
    this.targets = columns.map(({ name, type }) => ({
      name,
      nameBytes: ByteString.toBytes(name),
      holdsYson: ["any", "composite"].includes(LogicalType.wireType(type)),
      check: Cell.fromYson(type),
    }))
  }

  read(bytes: Buffer, start: number, end: number): Cell.Row | null {
    if (end === start + 1 && bytes[start] === M.ENTITY) return null
    const values = this.binaryValues(bytes, start, end) ?? this.parsedValues(bytes, start, end)
    if (values === null) return null
    const { targets } = this
    let index = 0
    try {
      for (; index < targets.length; index++) values[index] = targets[index].check(values[index])
    } catch (error) {
      rethrowAt(`column ${JSON.stringify(targets[index].name)}`, error)
    }
    return values as Array<Cell.Cell>
  }

  private parsedValues(bytes: Buffer, start: number, end: number): Array<Yson.Value> | null {
    const row = readMap(bytes, start, end)
    return row && this.targets.map(({ name }) => row.get(name) ?? null)
  }

  /** Undefined unless the row is a binary map as the cluster writes it. */
  private binaryValues(bytes: Buffer, start: number, end: number): Array<Yson.Value> | undefined {
    if (bytes[start] !== M.OPEN_MAP) return undefined
    const values: Array<Yson.Value> = this.targets.map(() => null)
    this.at = start + 1
    while (this.at < end && bytes[this.at] === M.STRING) {
      this.at++
      const length = this.varint(bytes) / 2
      if (length < 0 || bytes[this.at + length] !== M.EQUALS) return undefined
      const index = this.findColumn(bytes, length)
      this.at += length + 1
      const valueStart = this.at
      const scalar = index < 0 || this.targets[index].holdsYson ? undefined : this.scalar(bytes)
      if (scalar !== undefined) {
        values[index] = scalar
      } else {
        this.at = endOfValue(bytes, valueStart)
        if (this.at < 0) return undefined
        if (index >= 0) values[index] = Yson.parseUnsafe(bytes.subarray(valueStart, this.at))
      }
      if (bytes[this.at] !== M.SEPARATOR) break
      this.at++
    }
    return this.at === end - 1 && bytes[this.at] === M.CLOSE_MAP ? values : undefined
  }

  private findColumn(bytes: Buffer, length: number): number {
    const { targets, at } = this
    for (let step = 0; step < targets.length; step++) {
      const index = (this.guess + step) % targets.length
      const { nameBytes } = targets[index]
      if (nameBytes.length !== length) continue
      let same = 0
      while (same < length && nameBytes[same] === bytes[at + same]) same++
      if (same < length) continue
      this.guess = index + 1
      return index
    }
    return -1
  }

  /** Undefined for whatever needs the full parser. */
  private scalar(bytes: Buffer): Yson.Value | undefined {
    const marker = bytes[this.at++]
    switch (marker) {
      case M.ENTITY:
        return null
      case M.FALSE:
      case M.TRUE:
        return marker === M.TRUE
      case M.DOUBLE:
        this.at += 8
        return this.at > bytes.length ? undefined : bytes.readDoubleLE(this.at - 8)
      case M.INT64:
      case M.UINT64: {
        const start = this.at
        const value = this.varint(bytes)
        if (value < 0) return this.wideInteger(bytes, start, marker === M.INT64)
        return marker === M.UINT64 ? value : value % 2 === 0 ? value / 2 : -(value + 1) / 2
      }
      case M.STRING: {
        const length = this.varint(bytes) / 2
        if (!Number.isInteger(length)) return undefined
        const start = this.at
        this.at += length
        const text = bytes.toString("utf8", start, this.at)
        return text.includes("\ufffd") ? ByteString.fromBytes(bytes.subarray(start, this.at)) : text
      }
      default:
        return undefined
    }
  }

  /** -1 if it is longer than seven bytes. */
  private varint(bytes: Buffer): number {
    for (let value = 0, scale = 1; scale <= LARGEST_SCALE; scale *= 0x80) {
      const byte = bytes[this.at++]
      value += (byte & 0x7f) * scale
      if (byte < 0x80) return value
    }
    return -1
  }

  private wideInteger(bytes: Buffer, start: number, isSigned: boolean): bigint {
    let low = 0
    for (let at = this.at - 1; at >= start; at--) low = low * 0x80 + (bytes[at] & 0x7f)
    const value = (BigInt(this.varint(bytes)) << 49n) | BigInt(low)
    return isSigned ? (value >> 1n) ^ -(value & 1n) : value
  }
}

/** Gives one cell for each of the columns, by name. Other columns are skipped. */
export const cellsReader = (columns: ReadonlyArray<TableSchema.ColumnSchema>): RowReader<Cell.Row> => {
  const reader = new CellReader(columns)
  return (bytes, start, end) => reader.read(bytes, start, end)
}
