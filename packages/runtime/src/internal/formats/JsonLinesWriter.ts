// Writes rows as JSON Lines straight into bytes. Joining strings and then encoding them takes three times as long.
import { Buffer } from "node:buffer"
import { type Cell, LogicalType, type TableSchema } from "@weir/core"
import { Memory, writeUtf8 } from "../packed/rows.ts"
import { cellToJson } from "./jsonCells.ts"

const [SPACE, QUOTE, MINUS, ZERO, BACKSLASH, TILDE] = Buffer.from(' "-0\\~')

/** Node is quicker at longer text. */
const MAX_LOOP_LENGTH = 64

/** Enough for any value that is written by a loop here. */
const VALUE_BYTES = MAX_LOOP_LENGTH + 2

/** The memory that a page of large rows has needed is not kept for the next. */
const MAX_KEPT_BYTES = 4 * 1024 ** 2

/** Text that every line has, such as `,"price":`, in words of four bytes. The last word is padded. */
interface Constant {
  readonly words: Int32Array
  readonly size: number
}

const constantOf = (text: string): Constant => {
  const size = Buffer.byteLength(text)
  const padded = Buffer.alloc(size + 3, `${text}   `)
  return { size, words: Int32Array.from({ length: Math.ceil(size / 4) }, (_, at) => padded.readInt32LE(4 * at)) }
}

interface Column {
  readonly lead: Constant
  readonly isText: boolean
  readonly isInteger: boolean
  readonly toJson: (cell: Cell.Cell) => string
}

const putConstant = (view: DataView, at: number, { words, size }: Constant): number => {
  for (let index = 0; index < words.length; index++) view.setInt32(at + 4 * index, words[index], true)
  return at + size
}

/** The integer must fit in 31 bits and a sign. */
const putInteger = (bytes: Buffer, at: number, integer: number): number => {
  if (integer < 0) bytes[at++] = MINUS
  let rest = Math.abs(integer) | 0
  for (let least = 10; rest >= least; least *= 10) at++
  for (let digit = at; digit === at || rest > 0; rest = (rest / 10) | 0) bytes[digit--] = ZERO + (rest % 10)
  return at + 1
}

/** Gives -1 unless the text is ASCII that needs no escape. */
const putPlainText = (bytes: Buffer, at: number, text: string): number => {
  bytes[at++] = QUOTE
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index)
    if (code < SPACE || code > TILDE || code === QUOTE || code === BACKSLASH) return -1
    bytes[at++] = code
  }
  bytes[at] = QUOTE
  return at + 1
}

/** Gives the bytes of the texts that `compileJsonWriter` gives. */
export class JsonLinesWriter {
  readonly #columns: ReadonlyArray<Column>
  readonly #ending: Constant
  /** Enough for a line whose values are all written by loops. */
  readonly #lineBytes: number
  #memory = new Memory(0)

  /** The schema must have a column. */
  constructor({ columns }: TableSchema.TableSchema) {
    this.#columns = columns.map(({ name, type }, index) => ({
      lead: constantOf(`${index === 0 ? "{" : ","}${JSON.stringify(name)}:`),
      isText: LogicalType.wireType(type) === "string",
      isInteger: LogicalType.wireType(type).endsWith("int64"),
      toJson: cellToJson(type),
    }))
    this.#ending = constantOf("}\n")
    this.#lineBytes = this.#columns.reduce((sum, { lead }) => sum + lead.size + VALUE_BYTES, 4)
  }

  /** Gives `start` and then the lines, in a buffer of their own. */
  write(start: string, rows: ReadonlyArray<Cell.Row>): Buffer {
    let at = this.#putAny(0, start)
    for (const row of rows) at = this.#putLine(at, row)
    const result = Buffer.allocUnsafeSlow(at)
    this.#memory.bytes.copy(result, 0, 0, at)
    if (this.#memory.bytes.length > MAX_KEPT_BYTES) this.#memory = new Memory(0)
    return result
  }

  #putLine(at: number, row: Cell.Row): number {
    const columns = this.#columns
    this.#reserve(at, this.#lineBytes)
    for (let index = 0; index < columns.length; index++) {
      const { lead, isText, isInteger, toJson } = columns[index]
      const cell = row[index]
      let end = -1
      at = putConstant(this.#memory.view, at, lead)
      if (typeof cell === "number") {
        if (isInteger && Math.abs(cell) < 2 ** 31) end = putInteger(this.#memory.bytes, at, cell)
      } else if (isText && typeof cell === "string" && cell.length <= MAX_LOOP_LENGTH) {
        end = putPlainText(this.#memory.bytes, at, cell)
      }
      at = end < 0 ? this.#putAny(at, toJson(cell)) : end
    }
    return putConstant(this.#memory.view, at, this.#ending)
  }

  /** Leaves room for the rest of the line. */
  #putAny(at: number, text: string): number {
    this.#reserve(at, 3 * text.length + this.#lineBytes)
    return at + writeUtf8(this.#memory, at, text)
  }

  #reserve(used: number, more: number): void {
    if (used + more > this.#memory.bytes.length) this.#memory = this.#memory.grown(used, 2 * used + more)
  }
}
