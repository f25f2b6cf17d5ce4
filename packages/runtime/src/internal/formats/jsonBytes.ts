// Writes JSON Lines straight into bytes. Small integers and plain ASCII never become strings on the way.
import { Buffer } from "node:buffer"
import { type Cell, LogicalType, type TableSchema } from "@weir/core"
import { ByteString } from "@weir/yson"
import { LF } from "./Format.ts"
import { cellToJson } from "./jsonCells.ts"

const SPACE = 0x20
const QUOTE = 0x22
const ZERO = 0x30
const BACKSLASH = 0x5c
const CLOSE_BRACE = 0x7d
const LAST_ASCII = 0x7f

/** Holds an int32 or the end of a line, and the last word of a lead. */
const SPARE_BYTES = 16
/** Node copies a longer string sooner than a loop does. */
const LONGEST_LOOPED = 256

interface Field {
  /** Such as `,"id":`, in words of four bytes. */
  readonly lead: Int32Array
  readonly leadLength: number
  readonly isInteger: boolean
  readonly isString: boolean
  readonly toJson: (cell: Cell.Cell) => string
}

const fieldOf = ({ name, type }: TableSchema.ColumnSchema, index: number): Field => {
  const text = `${index === 0 ? "{" : ","}${JSON.stringify(name)}:`
  const leadLength = Buffer.byteLength(text)
  const padded = Buffer.from(`${text}   `)
  const lead = Int32Array.from({ length: Math.ceil(leadLength / 4) }, (_, word) => padded.readInt32LE(4 * word))
  const wire = LogicalType.wireType(type)
  return { lead, leadLength, isInteger: wire.endsWith("int64"), isString: wire === "string", toJson: cellToJson(type) }
}

class Lines {
  bytes: Buffer
  length = 0
  #view: DataView

  constructor(size: number) {
    this.bytes = Buffer.allocUnsafeSlow(size)
    this.#view = new DataView(this.bytes.buffer)
  }

  addField({ lead, leadLength, isInteger, isString, toJson }: Field, cell: Cell.Cell): void {
    this.#reserve(leadLength)
    for (let word = 0; word < lead.length; word++) this.#view.setInt32(this.length + 4 * word, lead[word], true)
    this.length += leadLength
    if (isInteger && typeof cell === "number" && cell >= 0 && cell < 2 ** 31) this.#addDigits(cell | 0)
    else if (!isString || typeof cell !== "string" || !this.#addPlain(cell, 1)) this.#addText(toJson(cell))
  }

  endLine(): void {
    this.#reserve(0)
    this.bytes[this.length++] = CLOSE_BRACE
    this.bytes[this.length++] = LF
  }

  #addDigits(value: number): void {
    let count = 1
    for (let least = 10; value >= least; least *= 10) count++
    for (let at = this.length + count - 1; at >= this.length; at--) {
      const rest = (value / 10) | 0
      this.bytes[at] = ZERO + value - 10 * rest
      value = rest
    }
    this.length += count
  }

  /** With one quote on each side, or none. It adds nothing, and gives `false`, unless the text is short and plain. */
  #addPlain(text: string, quotes: 0 | 1): boolean {
    if (text.length > LONGEST_LOOPED) return false
    this.#reserve(text.length)
    const { bytes, length } = this
    bytes[length] = bytes[length + text.length + 1] = QUOTE
    for (let index = 0; index < text.length; index++) {
      const unit = text.charCodeAt(index)
      if (unit < SPACE || unit === QUOTE || unit === BACKSLASH || unit > LAST_ASCII) return false
      bytes[length + quotes + index] = unit
    }
    this.length += text.length + 2 * quotes
    return true
  }

  #addText(text: string): void {
    if (this.#addPlain(text, 0)) return
    const bytes = ByteString.toBytes(text)
    this.#reserve(bytes.length)
    this.bytes.set(bytes, this.length)
    this.length += bytes.length
  }

  #reserve(count: number): void {
    const needed = this.length + count + SPARE_BYTES
    if (needed <= this.bytes.length) return
    const larger = Buffer.allocUnsafeSlow(Math.max(needed, 2 * this.bytes.length))
    this.bytes.copy(larger, 0, 0, this.length)
    this.bytes = larger
    this.#view = new DataView(larger.buffer)
  }
}

/** The result gives the same bytes as the text of `compileJsonWriter`. There must be a column. */
export const makeLinesWriter = ({ columns }: TableSchema.TableSchema): ((rows: ReadonlyArray<Cell.Row>) => Buffer) => {
  const fields = columns.map(fieldOf)
  let rowBytes = 0
  return (rows) => {
    const lines = new Lines(Math.ceil(1.05 * rowBytes * rows.length) + 256)
    for (const row of rows) {
      for (let column = 0; column < fields.length; column++) lines.addField(fields[column], row[column])
      lines.endLine()
    }
    // One huge row must not size the next buffer.
    rowBytes = Math.min(lines.length / (rows.length || 1), 4096)
    return lines.bytes.subarray(0, lines.length)
  }
}
