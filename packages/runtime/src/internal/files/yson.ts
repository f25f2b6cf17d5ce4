import { Buffer } from "node:buffer"
import { Cell } from "@weir/core"
import { Yson, YsonError, YsonRows } from "@weir/yson"
import { bindFields } from "./columns.ts"
import { type Block, BLOCK_BYTES, type Decoded, type Format, type Place, reasonOf, refuse } from "./Format.ts"

/** Stands for the row before the block, so that a missing `;` is an error wherever a block begins. */
const EARLIER_ROW = Buffer.from("{}")

const decode = (bind: (fields: Yson.Dictionary) => Cell.Row, block: Block): Decoded => {
  const reader = YsonRows.makeReader({ start: { offset: 0, line: block.line } })
  const shift = block.follows === "nothing" ? 0 : EARLIER_ROW.length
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
  let failure: Decoded["failure"]
  try {
    for (let item = reader.next(); item !== undefined; item = reader.next()) {
      line = item.line
      const fields = Yson.withoutAttributes(item.value)
      rows.push(Yson.isMap(fields) ? bind(fields) : refuse("expected a map for a row, as in {a=1};{a=2};"))
      lines.push(line)
      ends.push(item.endOffset - shift)
      endLines.push(item.endLine)
      if (item.endOffset > BLOCK_BYTES) break
    }
  } catch (error) {
    failure = { line: (error instanceof YsonError ? error.position?.line : undefined) ?? line, reason: reasonOf(error) }
  }
  return { rows, lines, after, next: after(rows.length - 1), unfinished: reader.pending, failure }
}

export const yson: Format = {
  decoder: (schema) => {
    const bind = bindFields(schema, Cell.fromYson)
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
