import { ByteString } from "@weir/yson"
import * as Limits from "../Limits.ts"
import { refuse } from "./failures.ts"

/** UTF-8 takes at most this for one unit of a JavaScript string, so shorter text needs no counting. */
const MAX_BYTES_IN_A_UNIT = 3

const byteLength = (text: string): number =>
  text.isWellFormed() ? Buffer.byteLength(text) : ByteString.toBytes(text).length

export const checkValueSize = (text: string): string =>
  text.length * MAX_BYTES_IN_A_UNIT <= Limits.valueBytes || byteLength(text) <= Limits.valueBytes
    ? text
    : refuse(`the value has ${byteLength(text)} bytes, and the limit is 16 MiB`)

const textBytesOver = (cells: ReadonlyArray<unknown>, limit: number): number | undefined => {
  let units = 0
  for (const cell of cells) if (typeof cell === "string") units += cell.length
  if (units * MAX_BYTES_IN_A_UNIT <= limit) return undefined
  const bytes = cells.reduce<number>((sum, cell) => sum + (typeof cell === "string" ? byteLength(cell) : 0), 0)
  return bytes > limit ? bytes : undefined
}

/** On YTsaurus a whole row has the same limit as one value. */
export const checkRowSize = <Row extends ReadonlyArray<unknown>>(cells: Row): Row => {
  const bytes = textBytesOver(cells, Limits.valueBytes)
  return bytes === undefined ? cells : refuse(`the row has ${bytes} bytes, and the limit is 16 MiB`)
}

export const checkKeySize = (cells: ReadonlyArray<unknown>): void => {
  const bytes = textBytesOver(cells, Limits.keyBytes)
  if (bytes !== undefined) refuse(`the key has ${bytes} bytes, and the limit is 16 KiB`)
}
