import type { Cell } from "@weir/core"
import { ByteString } from "@weir/yson"
import { findDoubtfulNumbers } from "./exactJson.ts"
import {
  type Block,
  BLOCK_BYTES,
  type Decoded,
  finishLine,
  type Format,
  LF,
  needMore,
  noRows,
  type Place,
  reasonOf,
} from "./Format.ts"
import { compileJsonWriter, type JsonReader, makeJsonReader } from "./jsonRows.ts"

const BLANK = /^[ \t\r]*$/
const OPEN_BRACE = 0x7b

const syntaxAdvice = (line: string): string => {
  if (/^\s*\[|^\s*\{\s*$|\}\s*,\s*$/.test(line)) return ". Each row must be one object on a line of its own"
  if (/[:,[]\s*(NaN|-?Infinity)/.test(line)) return '. Write NaN and the infinities as "nan", "inf" and "-inf"'
  return /\}\r\s*\{/.test(line) ? ". Lines must end with LF or CRLF, not CR alone" : ""
}

const placeAfterLine = ({ bytes, line: firstLine }: Block, line: number): Place => {
  let offset = 0
  for (let passed = firstLine; passed <= line; passed++) {
    offset = bytes.indexOf(LF, offset) + 1
    if (offset === 0) return { offset: bytes.length, line }
  }
  return { offset, line: line + 1 }
}

const decodeLines = (reader: JsonReader, block: Block, length: number): Decoded => {
  const text = ByteString.fromBytes(block.bytes.subarray(0, length))
  const rows: Array<Cell.Row> = []
  const lines: Array<number> = []
  const after = (index: number): Place => placeAfterLine(block, lines[index])
  const doubts = reader.hasIntegers ? findDoubtfulNumbers(text) : []
  let passedDoubts = 0
  let line = block.line
  let source = ""
  try {
    for (let start = 0; start < text.length; line++) {
      const newline = text.indexOf("\n", start)
      const end = newline < 0 ? text.length : newline
      source = text.slice(start, end)
      const doubtsBefore = passedDoubts
      while (passedDoubts < doubts.length && doubts[passedDoubts] < end) passedDoubts++
      if (text.charCodeAt(start) === OPEN_BRACE || !BLANK.test(source)) {
        rows.push(reader.read(JSON.parse(source), source, passedDoubts > doubtsBefore))
        lines.push(line)
      }
      start = end + 1
    }
  } catch (error) {
    const isSyntax = error instanceof SyntaxError
    if (isSyntax && block.until === "open" && !text.endsWith("\n")) return needMore(block)
    const reason = isSyntax ? `not valid JSON: ${error.message}${syntaxAdvice(source)}` : reasonOf(error)
    return { rows, lines, after, next: placeAfterLine(block, line - 1), failure: { line, reason } }
  }
  return { rows, lines, after, next: { offset: length, line: text.endsWith("\n") ? line : line - 1 } }
}

const decode = (reader: JsonReader, block: Block): Decoded => {
  if (block.follows === "text") return finishLine(block, BLANK)
  const { bytes } = block
  const wholeLines = bytes.lastIndexOf(LF, BLOCK_BYTES) + 1 || bytes.indexOf(LF) + 1
  if (wholeLines > 0) return decodeLines(reader, block, wholeLines)
  if (block.until === "more") return needMore(block)
  if (BLANK.test(bytes.toString("latin1"))) return noRows({ offset: 0, line: block.line })
  return decodeLines(reader, block, bytes.length)
}

export const jsonLines: Format = {
  decoder: (schema) => {
    const reader = makeJsonReader(schema)
    return { needsHeader: false, decode: (block) => decode(reader, block) }
  },
  encoder: (schema) => ({ header: "", encode: compileJsonWriter(schema, "\n") }),
}
