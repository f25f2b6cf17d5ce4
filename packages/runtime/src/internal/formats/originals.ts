// The bytes that rows were read from.
import { isUtf8 } from "node:buffer"
import { type Block, CR, type Decoded, LF, type Place } from "./Format.ts"

const SEMICOLON = 0x3b

const placeBefore = (block: Block, decoded: Decoded, index: number): Place =>
  index === 0 ? { offset: 0, line: block.line } : decoded.after(index - 1)

/** Where the row at `index` lies, without its line end. The one after the last row is the bad one. */
export const extentOf = (block: Block, decoded: Decoded, index: number, hasLines: boolean): [number, number] => {
  const { bytes } = block
  const isBad = index === decoded.rows.length
  let end = (isBad ? decoded.failure!.after! : decoded.after(index)).offset
  if (decoded.startOf !== undefined) return [decoded.startOf(index), end]
  let { offset, line } = placeBefore(block, decoded, index)
  if (hasLines) {
    for (; line < (isBad ? decoded.failure!.line : decoded.lines[index]); line++) offset = bytes.indexOf(LF, offset) + 1
  } else {
    while (bytes[offset] === SEMICOLON || (bytes[offset] <= 0x20 && bytes[offset] >= 0x09)) offset++
  }
  if (bytes[end - 1] === LF) end--
  if (bytes[end - 1] === CR) end--
  return [offset, end]
}

const NOT_UTF_8 =
  'the text is not UTF-8. Name its encoding, such as the `encoding: "windows-1252"` option or windows-1251, ' +
  'or keep its bytes as they are with the `encoding: "bytes"` option'

/** Makes the first row that is not UTF-8 a bad one. */
export const requireUtf8 = (block: Block, decoded: Decoded): Decoded => {
  const { rows, lines, next, failure } = decoded
  const isValid = (from: number, to: number): boolean => isUtf8(block.bytes.subarray(from, to))
  if (rows.length > 0 && !isValid(0, next.offset)) {
    // Halving, since finding one row's place may take a walk through the block.
    let [low, high] = [0, rows.length]
    while (low < high) {
      const middle = (low + high) >> 1
      if (isValid(0, decoded.after(middle).offset)) low = middle + 1
      else high = middle
    }
    if (low < rows.length) {
      const bad = { line: lines[low], reason: NOT_UTF_8, after: decoded.after(low) }
      return { ...decoded, rows: rows.slice(0, low), next: placeBefore(block, decoded, low), failure: bad }
    }
  }
  if (failure === undefined || rows.length > 0) return decoded
  const end = failure.after?.offset ?? block.bytes.indexOf(LF, next.offset) + 1
  return isValid(next.offset, end)
    ? decoded
    : { ...decoded, failure: { ...failure, reason: `${failure.reason.replace(/[.?]$/, "")}. Also, ${NOT_UTF_8}` } }
}
