// Rows as bytes, where the garbage collector does not have to visit them. This form never leaves memory.
import { Buffer } from "node:buffer"
import type { Cell } from "@weir/core"

// A row is a count of two bytes, and then each cell: one of these tags, and its value.
const NULL = 0
const FALSE = 1
const TRUE = 2
const INT32 = 3
const DOUBLE = 4
const INT64 = 5
const UINT64 = 6
/** Four bytes give the size of the text. */
const LONG_LATIN1 = 7
const UTF16 = 8
/** From here on, the tag itself gives the length of Latin-1 text. */
const SHORT_LATIN1 = 9

const COUNT_BYTES = 2
const LONG_HEAD_BYTES = 5
const CELL_BYTES = [1, 1, 1, 5, 9, 9, 9]

/** Up to this length, a loop is faster than a call into Node. */
const LOOP_BYTES = 96
const BEYOND_LATIN1 = /[\u0100-\uffff]/

export class Memory {
  declare readonly bytes: Buffer
  declare readonly view: DataView

  /** Takes the size of new memory, or bytes to use in place. */
  constructor(source: number | Uint8Array) {
    const { buffer, byteOffset, length } = typeof source === "number" ? new Uint8Array(source) : source
    this.bytes = Buffer.from(buffer, byteOffset, length)
    this.view = new DataView(buffer, byteOffset, length)
  }

  /** New memory of this size, which starts with the first `used` bytes of this one. */
  grown(used: number, size: number): Memory {
    const larger = new Memory(size)
    this.bytes.copy(larger.bytes, 0, 0, used)
    return larger
  }
}

/** An upper bound on the size of the packed row. */
export const maxBytesOf = (row: Cell.Row): number => {
  let bytes = COUNT_BYTES + 9 * row.length
  for (let index = 0; index < row.length; index++) {
    const cell = row[index]
    if (typeof cell === "string") bytes += 2 * cell.length
  }
  return bytes
}

const packText = ({ bytes, view }: Memory, at: number, text: string): number => {
  if (text.length <= LOOP_BYTES) {
    let allBits = 0
    for (let index = 0; index < text.length; index++) allBits |= bytes[at + 1 + index] = text.charCodeAt(index)
    bytes[at] = SHORT_LATIN1 + text.length
    if (allBits <= 0xff) return at + 1 + text.length
  }
  const isWide = BEYOND_LATIN1.test(text)
  const size = bytes.write(text, at + LONG_HEAD_BYTES, isWide ? "utf16le" : "latin1")
  bytes[at] = isWide ? UTF16 : LONG_LATIN1
  view.setInt32(at + 1, size, true)
  return at + LONG_HEAD_BYTES + size
}

/** Writes text in UTF-8, and gives its size. */
export const writeUtf8 = ({ bytes }: Memory, at: number, text: string): number => {
  let allBits = text.length > LOOP_BYTES ? 0x80 : 0
  for (let index = 0; allBits < 0x80 && index < text.length; index++)
    allBits |= bytes[at + index] = text.charCodeAt(index)
  return allBits < 0x80 ? text.length : bytes.write(text, at)
}

/** Gives the offset after the row. Equal rows give equal bytes. */
export const packRow = (memory: Memory, start: number, row: Cell.Row): number => {
  const { bytes, view } = memory
  view.setUint16(start, row.length, true)
  let at = start + COUNT_BYTES
  for (let index = 0; index < row.length; index++) {
    const cell = row[index]
    if (typeof cell === "string") {
      at = packText(memory, at, cell)
      continue
    }
    let tag = cell === null ? NULL : cell === true ? TRUE : FALSE
    if (typeof cell === "number") {
      tag = Object.is(cell | 0, cell) ? INT32 : DOUBLE
      if (tag === INT32) view.setInt32(at + 1, cell, true)
      else view.setFloat64(at + 1, cell, true)
    } else if (typeof cell === "bigint") {
      tag = cell < 0n ? INT64 : UINT64
      view.setBigUint64(at + 1, cell, true)
    }
    bytes[at] = tag
    at += CELL_BYTES[tag]
  }
  return at
}

const skipCell = ({ bytes, view }: Memory, at: number): number => {
  const tag = bytes[at]
  if (tag >= SHORT_LATIN1) return at + 1 + tag - SHORT_LATIN1
  return at + (tag < LONG_LATIN1 ? CELL_BYTES[tag] : LONG_HEAD_BYTES + view.getInt32(at + 1, true))
}

/** The method behind `Buffer.toString`, which takes twice as long because it checks its arguments. */
interface Slices {
  latin1Slice(start: number, end: number): string
}

export const latin1At = ({ bytes }: Memory, start: number, end: number): string =>
  (bytes as unknown as Slices).latin1Slice(start, end)

const cellAt = (memory: Memory, at: number): Cell.Cell => {
  const { bytes, view } = memory
  const tag = bytes[at]
  if (tag >= SHORT_LATIN1) return latin1At(memory, at + 1, skipCell(memory, at))
  if (tag === INT32) return view.getInt32(at + 1, true)
  if (tag <= TRUE) return tag === NULL ? null : tag === TRUE
  if (tag === DOUBLE) return view.getFloat64(at + 1, true)
  if (tag === INT64) return view.getBigInt64(at + 1, true)
  if (tag === UINT64) return view.getBigUint64(at + 1, true)
  return bytes.toString(tag === UTF16 ? "utf16le" : "latin1", at + LONG_HEAD_BYTES, skipCell(memory, at))
}

export const cellCount = ({ view }: Memory, start: number): number => view.getUint16(start, true)

/** Gives the offset after the row. */
export const skipRow = (memory: Memory, start: number): number => {
  let at = start + COUNT_BYTES
  for (let left = cellCount(memory, start); left > 0; left--) at = skipCell(memory, at)
  return at
}

/** Templates by width. V8 allocates a copy of one at its final size, and never has to change its elements kind. */
const rowsOfNulls: Array<Cell.Row> = []

/** `first` is a cell to put in front of the packed ones. */
export const unpackRow = (memory: Memory, start: number, first?: Cell.Cell): Cell.Row => {
  let index = first === undefined ? 0 : 1
  const count = index + cellCount(memory, start)
  const row = (rowsOfNulls[count] ??= Array.from({ length: count }, () => null)).slice()
  if (first !== undefined) row[0] = first
  for (let at = start + COUNT_BYTES; index < count; index++, at = skipCell(memory, at)) {
    row[index] = cellAt(memory, at)
  }
  return row
}

/** Compares the cells as `===` does, except that NaN equals NaN. Short strings are compared without unpacking them. */
export const equalsRow = (memory: Memory, start: number, row: Cell.Row): boolean => {
  const { bytes } = memory
  for (let index = 0, at = start + COUNT_BYTES; index < row.length; index++, at = skipCell(memory, at)) {
    const cell = row[index]
    if (typeof cell === "string" && bytes[at] === SHORT_LATIN1 + cell.length) {
      for (let unit = 0; unit < cell.length; unit++) if (bytes[at + 1 + unit] !== cell.charCodeAt(unit)) return false
    } else if (cellAt(memory, at) !== cell && !Object.is(cellAt(memory, at), cell)) return false
  }
  return true
}

/** Gives the offset after the copy. */
export const copyBytes = (from: Memory, start: number, end: number, to: Memory, at: number): number => {
  if (end - start > LOOP_BYTES) return at + from.bytes.copy(to.bytes, at, start, end)
  for (; start + 4 <= end; start += 4, at += 4) to.view.setInt32(at, from.view.getInt32(start, true), true)
  while (start < end) to.bytes[at++] = from.bytes[start++]
  return at
}
