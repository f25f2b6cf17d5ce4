// Rows as the keys and values of records. They wait for their commit in this form, outside V8's heap.
import { Buffer } from "node:buffer"
import type { Cell } from "@weir/core"
import { ByteString } from "@weir/yson"
import { partitionOf } from "../keys.ts"
import type { Encoder } from "./encoders.ts"

/** Consecutive rows. Each piece is a count, and then for each row these three numbers, the key and the value. */
export interface RowRange {
  /** The number of its first row. */
  readonly first: number
  /** The number of its last row, or `first - 1`. */
  readonly last: number
  readonly pieces: ReadonlyArray<Uint8Array>
}

const COUNT_BYTES = 4
const HASH = 0
/** A length is -1 for a null. */
const KEY_LENGTH = 4
const VALUE_LENGTH = 8
const HEAD_BYTES = 12

/** With so many partitions, a key's partition is its whole hash. The topic's own count may yet change. */
const ALL_HASHES = 2 ** 31

const NEWLINE = 0x0a

const ROWS_IN_A_PIECE = 1000

const viewOf = (bytes: Uint8Array): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length)

/** A character takes at most three bytes. Counting them is worth it only for a long text. */
const maxBytesOf = (text: string | null): number =>
  text === null ? 0 : text.length < 4096 ? 3 * text.length : Buffer.byteLength(text)

/** Gives the length. Bytes that are not UTF-8 are lone surrogates in a cell, which `Buffer` would replace. */
const write = (bytes: Buffer, at: number, text: string | null): number => {
  if (text === null) return -1
  if (text.isWellFormed()) return bytes.write(text, at)
  const exact = ByteString.toBytes(text)
  bytes.set(exact, at)
  return exact.length
}

/** `writeValue` puts a row's value at an offset, and gives its length. The values take `maxValueBytes` at most. */
const assemble = (
  encoder: Encoder,
  rows: ReadonlyArray<Cell.Row>,
  maxValueBytes: number,
  writeValue: (bytes: Buffer, at: number, row: number) => number,
): Uint8Array => {
  const keys = rows.map((row) => encoder.key?.(row) ?? null)
  const bytes = Buffer.allocUnsafe(
    keys.reduce((sum, key) => sum + HEAD_BYTES + maxBytesOf(key), COUNT_BYTES + maxValueBytes),
  )
  const view = viewOf(bytes)
  view.setInt32(0, rows.length)
  let at = COUNT_BYTES
  for (let row = 0; row < rows.length; row++) {
    const keyLength = write(bytes, at + HEAD_BYTES, keys[row])
    const valueAt = at + HEAD_BYTES + Math.max(0, keyLength)
    const valueLength = writeValue(bytes, valueAt, row)
    view.setInt32(at + HASH, partitionOf(keys[row], ALL_HASHES))
    view.setInt32(at + KEY_LENGTH, keyLength)
    view.setInt32(at + VALUE_LENGTH, valueLength)
    at = valueAt + Math.max(0, valueLength)
  }
  return new Uint8Array(bytes.subarray(0, at))
}

export const pieceOf = (encoder: Encoder, rows: ReadonlyArray<Cell.Row>): Uint8Array => {
  const values = rows.map(encoder.value)
  const maxBytes = values.reduce((sum, value) => sum + maxBytesOf(value), 0)
  return assemble(encoder, rows, maxBytes, (bytes, at, row) => write(bytes, at, values[row]))
}

/** As `pieceOf`, where each row's value is its line in `lines`. */
export const pieceOfLines = (encoder: Encoder, rows: ReadonlyArray<Cell.Row>, lines: Uint8Array): Uint8Array => {
  let start = 0
  return assemble(encoder, rows, lines.length, (bytes, at) => {
    const line = lines.subarray(start, lines.indexOf(NEWLINE, start))
    bytes.set(line, at)
    start += line.length + 1
    return line.length
  })
}

export const piecesOf = (encoder: Encoder, rows: ReadonlyArray<Cell.Row>): Array<Uint8Array> =>
  Array.from({ length: Math.ceil(rows.length / ROWS_IN_A_PIECE) }, (_, index) =>
    pieceOf(encoder, rows.slice(index * ROWS_IN_A_PIECE, (index + 1) * ROWS_IN_A_PIECE)),
  )

const countOf = (piece: Uint8Array): number => viewOf(piece).getInt32(0)

export const rangeOf = (first: number, pieces: ReadonlyArray<Uint8Array>): RowRange => ({
  first,
  last: pieces.reduce((last, piece) => last + countOf(piece), first - 1),
  pieces,
})

/** `hash`, modulo the number of partitions, is the key's partition. It gives whether to go on. */
type Visit = (hash: number, key: Uint8Array | null, value: Uint8Array | null) => boolean

/** Visits the rows after number `done`. */
export const visitRows = ({ first, pieces }: RowRange, done: number, visit: Visit): void => {
  let number = first
  for (const piece of pieces) {
    if (number + countOf(piece) - 1 <= done) {
      number += countOf(piece)
      continue
    }
    const view = viewOf(piece)
    for (let at = COUNT_BYTES; at < piece.length; number++) {
      const [hash, keyLength] = [view.getInt32(at + HASH), view.getInt32(at + KEY_LENGTH)]
      const valueLength = view.getInt32(at + VALUE_LENGTH)
      at += HEAD_BYTES
      const key = keyLength < 0 ? null : piece.subarray(at, (at += keyLength))
      const value = valueLength < 0 ? null : piece.subarray(at, (at += valueLength))
      if (number > done && !visit(hash, key, value)) return
    }
  }
}
