// Reads CSV and TSV: a header, then one record for each row.
import { isAscii } from "node:buffer"
import { type Cell, LogicalType, TableSchema } from "@weir/core"
import { ByteString } from "@weir/yson"
import { fenceAdvice, quote, refuseColumn, typeName } from "./columns.ts"
import type { Dialect } from "./dialects.ts"
import {
  type Block,
  BLOCK_BYTES,
  type Decoded,
  type Decoder,
  finishLine,
  needMore,
  noRows,
  type Place,
  reasonOf,
  refuse,
} from "./Format.ts"
import { bindHeader, findHeader, type Header, PROBLEMS } from "./header.ts"
import type { DecoderSettings } from "./DecoderSettings.ts"
import { SPACE, Splitter } from "./Splitter.ts"
import { cellFromText } from "./textCells.ts"

interface Column {
  readonly name: string
  /** The index of its field in a record, or -1. */
  readonly field: number
  readonly isRequired: boolean
  /** Whether the empty string is one of its values. */
  readonly isText: boolean
  /** Whether to warn of spaces around its text, which is done once. */
  watchesSpaces: boolean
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

const failed = (line: number, reason: string): Decoded => ({
  ...noRows({ offset: 0, line }),
  failure: { line, reason },
})

export class DelimitedDecoder implements Decoder {
  private readonly dialect: Dialect
  private readonly schema: TableSchema.TableSchema
  private readonly warn: (message: string) => void
  private readonly settings: DecoderSettings
  private header: Header | undefined
  private columns: ReadonlyArray<Column> = []
  private hasRequired = false

  constructor(
    dialect: Dialect,
    schema: TableSchema.TableSchema,
    warn: (message: string) => void,
    settings: DecoderSettings,
  ) {
    this.dialect = dialect
    this.schema = schema
    this.warn = warn
    this.settings = settings
  }

  get needsHeader(): boolean {
    return this.header === undefined
  }

  decode(block: Block): Decoded {
    const { header } = this
    if (header === undefined) return this.decodeHeader(block)
    if (block.follows === "text") return finishLine(block, /^\r?$/)
    const splitter = this.splitterOf(block, header)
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
      while (offset < stop) {
        const outcome = header.reading.split(splitter, offset, header.names.length)
        if (outcome === "unfinished") break
        if (outcome !== "record") {
          const name = this.columns.find((column) => column.field === splitter.count)?.name
          const field = name === undefined ? `field ${splitter.count + 1}` : `column ${JSON.stringify(name)}`
          const end = outcome === "trailing" ? splitter.endOfBrokenLine(offset) : undefined
          if (end === "unfinished") break
          const reason = outcome === "wide" ? PROBLEMS.wide : `${field}: ${PROBLEMS[outcome]}`
          failure = { line, reason, after: end && { offset: end.offset, line: line + end.newlines } }
          break
        }
        if (!this.isBlank(splitter, fieldText, header)) {
          rows.push(this.readRow(splitter.count, fieldText, header, line))
          lines.push(line)
          ends.push(splitter.next)
          endLines.push(line + splitter.newlines)
        } else if (splitter.newlines === 0) {
          // Spaces without a newline may be the start of a row.
          return { rows, lines, after, next: { offset, line } }
        }
        offset = splitter.next
        line += splitter.newlines
      }
    } catch (error) {
      failure = { line, reason: reasonOf(error), after: { offset: splitter.next, line: line + splitter.newlines } }
    }
    return { rows, lines, after, next: { offset, line }, unfinished: offset < stop, failure }
  }

  private splitterOf({ bytes, until }: Block, { delimiter, isPadded }: Header): Splitter {
    const splitter = new Splitter(bytes, delimiter.charCodeAt(0), until === "end")
    splitter.trims = isPadded || this.settings.trim === true
    return splitter
  }

  /** Gives no rows, since a reader that resumes wants the header alone. */
  private decodeHeader(block: Block): Decoded {
    const { schema, settings } = this
    const header = findHeader(block, this.dialect, TableSchema.names(schema), settings.headerLine)
    if (!("names" in header)) {
      if (header.reason !== undefined) return failed(header.line, header.reason)
      return { ...needMore(block), unfinished: block.until !== "end" && block.bytes.length > 0 }
    }
    try {
      this.bind(header)
    } catch (error) {
      return failed(header.start.line, reasonOf(error))
    }
    const row = header.above.find((place) => this.looksLikeRow(block, header, place))
    if (row !== undefined) {
      const { line } = header.start
      return failed(
        row.line,
        `this looks like a row, but the header is on line ${line}. To skip all above that, give the \`headerLine: ${line}\` option`,
      )
    }
    if (header.above.length > 0)
      this.warn(`the header is on line ${header.start.line}, and what is above it is skipped`)
    for (const column of this.columns)
      column.watchesSpaces = column.isText && !settings.timeColumns?.includes(column.name)
    this.header = header
    return noRows(header.end)
  }

  private bind(header: Header): void {
    const { schema, settings } = this
    const fields = bindHeader(schema, header, this.warn)
    // Semicolons are used where the comma is the decimal mark, but not only there.
    const spelling = {
      ...settings,
      decimal: settings.decimal ?? (header.delimiter === ";" ? ("either" as const) : undefined),
    }
    this.columns = schema.columns.map(({ name, type }, index) => ({
      name,
      field: fields[index],
      isRequired: !LogicalType.isNullable(type),
      isText: /^(string|utf8|tz_.*)$/.test(typeName(type)),
      watchesSpaces: false,
      read: cellFromText(type, spelling, settings.timeColumns?.includes(name) === true),
    }))
    this.hasRequired = this.columns.some((column) => column.isRequired)
  }

  /** A title fills one cell. A line with more values that fit their columns may be data, as in a file that was sorted. */
  private looksLikeRow(block: Block, header: Header, { offset, line }: Place): boolean {
    const splitter = this.splitterOf(block, header)
    if (header.reading.split(splitter, offset, header.names.length) !== "record") return false
    try {
      const row = this.readRow(splitter.count, fieldTexts(splitter), header, line)
      const filled = this.columns.filter((_, index) => row[index] !== null)
      return filled.length > 1 || header.names.length === 1 || filled.some((column) => !column.isText)
    } catch (error) {
      // It throws again unless the error is a refusal.
      reasonOf(error)
      return false
    }
  }

  private isBlank({ count, starts, ends }: Splitter, fieldText: FieldText, { names }: Header): boolean {
    if (count === 1 && names.length > 1) return fieldText(0).trim() === ""
    if (starts[0] !== ends[0]) return false
    for (let index = 1; index < count; index++) if (starts[index] !== ends[index]) return false
    // Empty fields are the only way to write a row of nulls.
    return this.hasRequired || count !== names.length
  }

  private readRow(count: number, fieldText: FieldText, { names, reading }: Header, line: number): Cell.Row {
    const { columns } = this
    if (count !== names.length) {
      const fields = `${count} field${count === 1 ? "" : "s"}`
      refuse(`the row has ${fields}, but the header has ${names.length}${fenceAdvice(fieldText(0))}`)
    }
    const { unescape } = reading
    const row: Array<Cell.Cell> = []
    try {
      for (const column of columns) {
        const field = column.field < 0 ? "" : fieldText(column.field)
        if (field !== "" && (column.isText || field !== '""')) {
          if (column.watchesSpaces && (field.charCodeAt(0) === SPACE || field.charCodeAt(field.length - 1) === SPACE)) {
            column.watchesSpaces = false
            this.warn(
              `line ${line}: the spaces around ${quote(field)} in column ${quote(column.name)} are kept. The \`trim\` option drops them`,
            )
          }
          row.push(column.read(unescape(field)))
        } else if (column.isRequired) {
          refuse(
            `a value is required, but the field is empty${column.isText ? '. An empty string is written as ""' : ""}`,
          )
        } else {
          row.push(null)
        }
      }
    } catch (error) {
      refuseColumn(columns[row.length].name, error)
    }
    return row
  }
}
