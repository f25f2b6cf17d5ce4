// CSV and TSV: a header, then one record for each row.
import { isAscii } from "node:buffer"
import { type Cell, LogicalType, TableSchema } from "@weir/core"
import { ByteString } from "@weir/yson"
import { refuseColumn, typeName } from "./columns.ts"
import type { Dialect, Reading } from "./dialects.ts"
import {
  type Block,
  BLOCK_BYTES,
  type Decoded,
  type Decoder,
  type Encoder,
  finishLine,
  type Format,
  noRows,
  type Place,
  reasonOf,
  refuse,
} from "./Format.ts"
import { bindHeader } from "./header.ts"
import { Splitter } from "./Splitter.ts"
import { cellFromText, cellToText } from "./textCells.ts"

interface Column {
  readonly name: string
  /** The index of its field in a record, or -1. */
  readonly field: number
  readonly isRequired: boolean
  /** Whether the empty string is one of its values. */
  readonly isText: boolean
  readonly read: (text: string) => Cell.Cell
}

/** Gives a field of the record that was split last, still in its quotes. */
type FieldText = (index: number) => string

const NOT_ASCII = /[\u0080-\u00ff]/

const fieldTexts = ({ bytes, starts, ends }: Splitter): FieldText => {
  // In Latin-1, an offset in the text is the same as in the bytes.
  const head = bytes.subarray(0, BLOCK_BYTES)
  const text = head.toString("latin1")
  const isPlain = isAscii(head)
  return (index) => {
    const field = text.slice(starts[index], ends[index])
    if (ends[index] <= text.length && (isPlain || !NOT_ASCII.test(field))) return field
    return ByteString.fromBytes(bytes.subarray(starts[index], ends[index]))
  }
}

class DelimitedDecoder implements Decoder {
  private readonly dialect: Dialect
  private readonly schema: TableSchema.TableSchema
  private readonly warn: (message: string) => void
  private reading: Reading
  private columns: ReadonlyArray<Column> = []
  /** The number of fields in the header, or 0 before it. */
  private width = 0

  constructor(dialect: Dialect, schema: TableSchema.TableSchema, warn: (message: string) => void) {
    this.dialect = dialect
    this.schema = schema
    this.warn = warn
    this.reading = dialect.reading([])
  }

  get needsHeader(): boolean {
    return this.width === 0
  }

  decode(block: Block): Decoded {
    if (block.follows === "text") return finishLine(block, /^\r?$/)
    const splitter = new Splitter(block.bytes, this.dialect.delimiter.charCodeAt(0), block.until === "end")
    const fieldText = fieldTexts(splitter)
    const rows: Array<Cell.Row> = []
    const lines: Array<number> = []
    const ends: Array<number> = []
    const endLines: Array<number> = []
    const after = (index: number): Place => ({ offset: ends[index], line: endLines[index] })
    const stop = Math.min(block.bytes.length, BLOCK_BYTES)
    let offset = 0
    let { line } = block
    let failure: Decoded["failure"]
    try {
      while (offset < stop && this.split(splitter, offset)) {
        if (this.isBlank(splitter, fieldText)) {
          // Spaces without a newline may be the start of a row.
          if (splitter.newlines === 0) return { rows, lines, after, next: { offset, line } }
        } else if (this.needsHeader) {
          this.takeHeader(Array.from({ length: splitter.count }, (_, index) => fieldText(index)))
          // A reader that resumes wants the header alone.
          return noRows({ offset: splitter.next, line: line + splitter.newlines })
        } else {
          rows.push(this.readRow(splitter.count, fieldText))
          lines.push(line)
          ends.push(splitter.next)
          endLines.push(line + splitter.newlines)
        }
        offset = splitter.next
        line += splitter.newlines
      }
    } catch (error) {
      failure = { line, reason: reasonOf(error) }
    }
    return { rows, lines, after, next: { offset, line }, unfinished: offset < stop, failure }
  }

  /** Whether a whole record is at `offset`. */
  private split(splitter: Splitter, offset: number): boolean {
    const outcome = this.reading.split(splitter, offset, this.width)
    if (outcome === "record" || outcome === "unfinished") return outcome === "record"
    const name = this.columns.find((column) => column.field === splitter.count)?.name
    const field = name === undefined ? `field ${splitter.count + 1}` : `column ${JSON.stringify(name)}`
    if (outcome === "unclosed") return refuse(`${field}: the opening quote is never closed`)
    const advice = this.needsHeader
      ? "A .csv file must use commas and a .tsv file tabs, with LF or CRLF after each line"
      : 'A quote inside quotes is written twice, as ""'
    return refuse(`${field}: text follows the closing quote. ${advice}`)
  }

  private isBlank(splitter: Splitter, fieldText: FieldText): boolean {
    if (splitter.count > 1) return false
    if (this.width !== 1) return fieldText(0).trim() === ""
    // In a file of one column, an empty line is the only way to write null.
    return fieldText(0) === "" && this.columns.some((column) => column.isRequired)
  }

  private takeHeader(header: ReadonlyArray<string>): void {
    if (header.some((field) => field.includes("\r") && !field.startsWith('"'))) {
      refuse("lines must end with LF or CRLF, not CR alone")
    }
    const reading = this.dialect.reading(header)
    const fields = bindHeader(this.schema, header.map(reading.unescape), this.warn)
    this.columns = this.schema.columns.map(({ name, type }, index) => ({
      name,
      field: fields[index],
      isRequired: !LogicalType.isNullable(type),
      isText: /^(string|utf8|tz_.*)$/.test(typeName(type)),
      read: cellFromText(type),
    }))
    this.reading = reading
    this.width = header.length
  }

  private readRow(count: number, fieldText: FieldText): Cell.Row {
    const { columns, width } = this
    if (count !== width) refuse(`the row has ${count} field${count === 1 ? "" : "s"}, but the header has ${width}`)
    const { unescape } = this.reading
    const row: Array<Cell.Cell> = []
    try {
      for (const column of columns) {
        const field = column.field < 0 ? "" : fieldText(column.field)
        const isNull = field === "" || (field === '""' && !column.isText)
        if (isNull && column.isRequired) {
          refuse(
            `a value is required, but the field is empty${column.isText ? '. An empty string is written as ""' : ""}`,
          )
        }
        row.push(isNull ? null : column.read(unescape(field)))
      }
    } catch (error) {
      refuseColumn(columns[row.length].name, error)
    }
    return row
  }
}

const makeEncoder = (dialect: Dialect, schema: TableSchema.TableSchema): Encoder => {
  const { delimiter, saferEscape } = dialect
  const lineWriter = (escape: (text: string) => string): ((row: Cell.Row) => string) => {
    const writers = schema.columns.map((column) => cellToText(column.type, escape))
    return (row) => {
      let line = ""
      for (let index = 0; index < writers.length; index++) {
        if (index > 0) line += delimiter
        if (row[index] !== null) line += writers[index](row[index])
      }
      return line
    }
  }
  const write = lineWriter(dialect.escape)
  return {
    header: `${TableSchema.names(schema).map(dialect.escape).join(delimiter)}\n`,
    encode: (row) => {
      const line = write(row)
      const safer = saferEscape?.(line, row.length)
      return `${safer === undefined ? line : lineWriter(safer)(row)}\n`
    },
  }
}

export const delimited = (dialect: Dialect): Format => ({
  decoder: (schema, warn) => new DelimitedDecoder(dialect, schema, warn),
  encoder: (schema) => makeEncoder(dialect, schema),
})
