import { Buffer } from "node:buffer"
import { Cell } from "@weir/core"
import { Yson, YsonError, YsonRows } from "@weir/yson"
import { bindFields } from "./columns.ts"
import { type Block, BLOCK_BYTES, type Decoded, type Format, LF, type Place, reasonOf, refuse } from "./Format.ts"
import { MAX_ROW_BYTES, MAX_ROW_VALUES } from "./limits.ts"
import { columnFromYson } from "./nestedValues.ts"

/** Stands for the row before the block, so that a missing `;` is an error wherever a block begins. */
const EARLIER_ROW = Buffer.from("{}")

// oxlint-disable-next-line no-control-regex
const BINARY = /[\u0001-\u0006]/

const count = (text: string, pattern: RegExp): number => text.match(pattern)?.length ?? 0

/**
 * Where a row that does not parse ends. That is clear only in text with a row on each line: its line leaves nothing
 * open that could hold a map, and the next one begins a map.
 */
const endOfBrokenRow = ({ bytes, until }: Block, from: Place): Place | "unfinished" | undefined => {
  const text = bytes.toString("latin1", from.offset, from.offset + BLOCK_BYTES)
  const isWhole = from.offset + text.length === bytes.length
  const [passed, before, row, blank] = /^([\s;]*)([^\n]*\n?)(\s*)/.exec(text)!
  if (BINARY.test(row) || count(row, /[{[<]/g) > count(row, /[}\]>]/g) + 1 || /[=[]\s*$/.test(row.slice(-80)))
    return undefined
  if (count(row, /\}\s*;\s*\{/g) > 0 && count(row, /\[/g) === 0) return undefined
  if (passed.length === text.length && !(isWhole && until === "end")) return isWhole ? "unfinished" : undefined
  if (passed.length < text.length && (text[passed.length] !== "{" || /[ \t]/.test(blank.slice(-1)))) return undefined
  const offset = from.offset + before.length + row.length
  return { offset, line: from.line + count(before, /\n/g) + (bytes[offset - 1] === LF ? 1 : 0) }
}

const decode = (bind: (fields: Yson.Dictionary) => Cell.Row, block: Block): Decoded => {
  const reader = YsonRows.makeReader({
    start: { offset: 0, line: block.line },
    maxItemBytes: MAX_ROW_BYTES,
    maxItemValues: MAX_ROW_VALUES,
  })
  // A block begins a line only after a broken row, which took its `;` with it.
  const shift = block.follows === "text" ? EARLIER_ROW.length : 0
  if (shift > 0) {
    reader.push(EARLIER_ROW)
    reader.next()
  }
  reader.push(block.bytes)
  if (block.until === "end") reader.end()
  const rows: Array<Cell.Row> = []
  const lines: Array<number> = []
  const ends: Array<number> = []
  const endLines: Array<number> = []
  const after = (index: number): Place =>
    index < 0 ? { offset: 0, line: block.line } : { offset: ends[index], line: endLines[index] }
  let line = block.line
  let end: Place | undefined
  let failure: Decoded["failure"]
  try {
    for (let item = reader.next(); item !== undefined; item = reader.next()) {
      line = item.line
      end = { offset: item.endOffset - shift, line: item.endLine }
      const fields = Yson.withoutAttributes(item.value)
      rows.push(Yson.isMap(fields) ? bind(fields) : refuse("expected a map for a row, as in {a=1};{a=2};"))
      lines.push(line)
      ends.push(end.offset)
      endLines.push(end.line)
      if (item.endOffset > BLOCK_BYTES) break
    }
  } catch (error) {
    const reason = reasonOf(error)
    if (error instanceof YsonError) {
      const found = endOfBrokenRow(block, after(rows.length - 1))
      failure = {
        line: error.position?.line ?? line,
        reason,
        after: found === "unfinished" ? undefined : found,
        mayEndLater: found === "unfinished",
      }
    } else {
      failure = { line, reason, after: end }
    }
  }
  return { rows, lines, after, next: after(rows.length - 1), unfinished: reader.pending, failure }
}

export const yson: Format = {
  hasLines: false,
  isBinary: true,
  decoder: (schema) => {
    const bind = bindFields(schema, columnFromYson)
    return { needsHeader: false, decode: (block) => decode(bind, block) }
  },
  encoder: ({ columns }) => {
    const keys = columns.map((column) => `${Yson.toText(column.name)}=`)
    const values = columns.map((column) => Cell.toYson(column.type))
    const encode = (row: Cell.Row): string => {
      let text = "{"
      for (let index = 0; index < keys.length; index++)
        text += `${keys[index]}${Yson.toText(values[index](row[index]))};`
      return `${text}};\n`
    }
    return { header: "", encode }
  },
}
