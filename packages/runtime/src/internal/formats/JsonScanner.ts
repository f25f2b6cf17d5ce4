// Reads the usual line of a JSON Lines file, a flat object of scalars, from its bytes straight into cells. It reports
// no errors: a line that is unusual in any way is declined, and left to `JSON.parse`.
import type { Buffer } from "node:buffer"
import { Cell, LogicalType, type TableSchema } from "@weir/core"
import { ByteString } from "@weir/yson"
import { makeAliases, typeName } from "./columns.ts"
import { CR, LF, SHORTEST_VIEW } from "./Format.ts"

const TAB = 0x09
const SPACE = 0x20
const QUOTE = 0x22
const PLUS = 0x2b
const COMMA = 0x2c
const MINUS = 0x2d
const POINT = 0x2e
const ZERO = 0x30
const NINE = 0x39
const COLON = 0x3a
const UPPER_E = 0x45
const BACKSLASH = 0x5c
const LOWER_E = 0x65
const LOWER_F = 0x66
const LOWER_N = 0x6e
const LOWER_T = 0x74
const OPEN_BRACE = 0x7b
const CLOSE_BRACE = 0x7d

/** The lowest and the highest bit of each byte in a word of four. */
const LOW_BITS = 0x01010101
const HIGH_BITS = 0x80808080 | 0

/** In place of an offset. */
const DECLINED = -1

/** So many digits always fit in a double, and so does the power of ten that divides them. */
const EXACT_DIGITS = 15
const POWERS_OF_TEN = Array.from({ length: EXACT_DIGITS + 1 }, (_, exponent) => Number(`1e${exponent}`))
const MAX_INTEGER_DIGITS = 20

/** `JSON.parse` is quicker at strings of more bytes than about this. */
const LONGEST_STRING = 512

interface Column {
  readonly index: number
  readonly wire: LogicalType.WireType
  /** Whether a string is its value, and not another spelling of that. */
  readonly takesStrings: boolean
  /** Whether all ASCII text passes `check` unchanged. */
  readonly isText: boolean
  readonly check: (value: unknown) => Cell.Cell
}

/** The columns of a schema, as a scanner needs them. */
export interface Targets {
  readonly byName: ReadonlyMap<string, Column>
  readonly aliasOf: (name: string) => string | undefined
  readonly required: ReadonlyArray<number>
  readonly nulls: Cell.Row
}

export const targetsOf = ({ columns }: TableSchema.TableSchema): Targets => ({
  byName: new Map(
    columns.map(({ name, type }, index) => {
      const isText = ["string", "utf8"].includes(typeName(type))
      const wire = LogicalType.wireType(type)
      const takesStrings = wire === "string" && typeName(type) !== "decimal"
      return [name, { index, wire, takesStrings, isText, check: Cell.fromValue(type) }]
    }),
  ),
  aliasOf: makeAliases(columns.map((column) => column.name)),
  required: columns.flatMap(({ type }, index) => (LogicalType.isNullable(type) ? [] : [index])),
  nulls: columns.map(() => null),
})

/** Where the block has the bytes that lead up to a value, such as `, "id": `. */
interface Lead {
  readonly start: number
  readonly length: number
  /** None for a field that the schema lacks. */
  readonly column: Column | undefined
}

const isDigit = (byte: number): boolean => byte >= ZERO && byte <= NINE

/** Sets some of `HIGH_BITS` exactly when a byte of `word` is less than `limit`. */
const below = (word: number, limit: number): number => (word - Math.imul(limit, LOW_BITS)) & ~word

/** Whether four bytes hold no quote, backslash or control character. */
const isPlainText = (word: number): boolean =>
  ((below(word, SPACE) | below(word ^ (QUOTE * LOW_BITS), 1) | below(word ^ (BACKSLASH * LOW_BITS), 1)) & HIGH_BITS) ===
  0

const passDigits = (bytes: Buffer, at: number): number => {
  while (isDigit(bytes[at])) at++
  return at
}

const passBlanks = (bytes: Buffer, at: number): number => {
  while (bytes[at] === SPACE || bytes[at] === CR || bytes[at] === TAB) at++
  return at
}

const passWord = (bytes: Buffer, at: number, word: string): number => {
  for (let index = 1; index < word.length; index++) if (bytes[at + index] !== word.charCodeAt(index)) return DECLINED
  return at + word.length
}

/** `bytes` must end with a newline, which stops every loop here. */
export class JsonScanner {
  /** The offset after the last line that gave a row. */
  next = 0
  private readonly targets: Targets
  private readonly bytes: Buffer
  private readonly view: DataView
  /** One character for each byte. */
  private readonly latin1: string
  /** For each place in a line, the lead that was last seen there. */
  private readonly leads: Array<Lead> = []
  /** Whether the string that was last passed is ASCII. */
  private isAscii = true

  constructor(targets: Targets, bytes: Buffer) {
    this.targets = targets
    this.bytes = bytes
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
    this.latin1 = bytes.toString("latin1")
  }

  /** The row of the line that begins at `start`, unless it is declined. */
  scan(start: number): Cell.Row | undefined {
    const { required, nulls } = this.targets
    const row = nulls.slice()
    try {
      if (!this.readFields(start, row)) return undefined
    } catch {
      // A cell failed its check. The other path words the error.
      return undefined
    }
    for (let index = 0; index < required.length; index++) if (row[required[index]] === null) return undefined
    return row
  }

  private readFields(start: number, row: Array<Cell.Cell>): boolean {
    const { bytes, leads } = this
    let hasColumn = false
    let at = start
    for (let place = 0; place === 0 || bytes[at] === COMMA; place++) {
      const lead = place < leads.length && this.repeats(leads[place], at) ? leads[place] : this.readLead(at, place)
      if (lead === undefined) return false
      if (lead.column !== undefined) hasColumn = true
      at = this.readValue(at + lead.length, lead.column, row)
      if (at === DECLINED) return false
      if (bytes[at] !== COMMA) at = passBlanks(bytes, at)
    }
    if (bytes[at] !== CLOSE_BRACE) return false
    at = passBlanks(bytes, at + 1)
    this.next = at + 1
    return hasColumn && bytes[at] === LF
  }

  /** Compares four bytes at a time. No lead is shorter than that. */
  private repeats({ start, length }: Lead, at: number): boolean {
    const { bytes, view } = this
    if (at + length >= bytes.length || bytes[at + length] <= SPACE) return false
    const last = length - 4
    for (let index = 0; index < last; index += 4) {
      if (view.getInt32(start + index, true) !== view.getInt32(at + index, true)) return false
    }
    return view.getInt32(start + last, true) === view.getInt32(at + last, true)
  }

  private readLead(start: number, place: number): Lead | undefined {
    const { bytes } = this
    if (place === 0 && bytes[start] !== OPEN_BRACE) return undefined
    const open = passBlanks(bytes, start + 1)
    const end = bytes[open] === QUOTE ? this.passString(open) : DECLINED
    if (end === DECLINED) return undefined
    const colon = passBlanks(bytes, end)
    if (bytes[colon] !== COLON) return undefined
    const name = this.isAscii ? this.latin1.slice(open + 1, end - 1) : this.textOf(open + 1, end - 1)
    const length = passBlanks(bytes, colon + 1) - start
    const column = this.targets.byName.get(name)
    if (column === undefined && this.targets.aliasOf(name) !== undefined) return undefined
    return (this.leads[place] = { start, length, column })
  }

  /** Puts the value in `row`, if it has a column, and gives the offset after it. */
  private readValue(at: number, column: Column | undefined, row: Array<Cell.Cell>): number {
    const { bytes } = this
    const first = bytes[at]
    if (first === QUOTE) return this.readString(at, column, row)
    if (first === LOWER_N) {
      if (column !== undefined) row[column.index] = null
      return passWord(bytes, at, "null")
    }
    if (first !== LOWER_T && first !== LOWER_F) return this.readNumber(at, column, row)
    if (column !== undefined) {
      if (column.wire !== "boolean") return DECLINED
      row[column.index] = first === LOWER_T
    }
    return passWord(bytes, at, first === LOWER_T ? "true" : "false")
  }

  private readString(open: number, column: Column | undefined, row: Array<Cell.Cell>): number {
    const end = this.passString(open)
    if (end === DECLINED || column === undefined) return end
    if (!column.takesStrings) return DECLINED
    const text = this.textOf(open + 1, end - 1)
    row[column.index] = column.isText && this.isAscii ? text : column.check(text)
    return end
  }

  private passString(open: number): number {
    const { bytes, view } = this
    const lastWord = bytes.length - 4
    let bits = 0
    let at = open + 1
    for (; at <= lastWord; at += 4) {
      const word = view.getInt32(at, true)
      if (!isPlainText(word)) break
      if (at - open > LONGEST_STRING) return DECLINED
      bits |= word
    }
    for (let byte = bytes[at]; byte !== QUOTE; byte = bytes[++at]) {
      if (byte < SPACE || byte === BACKSLASH) return DECLINED
      bits |= byte
    }
    this.isAscii = (bits & HIGH_BITS) === 0
    return at + 1
  }

  /** The content of the string that was last passed. It is never a view of the block. */
  private textOf(start: number, end: number): string {
    if (!this.isAscii) return ByteString.fromBytes(this.bytes.subarray(start, end))
    return end - start < SHORTEST_VIEW ? this.latin1.slice(start, end) : this.bytes.toString("latin1", start, end)
  }

  private readNumber(start: number, column: Column | undefined, row: Array<Cell.Cell>): number {
    const { bytes } = this
    const sign = bytes[start] === MINUS ? -1 : 1
    const first = sign < 0 ? start + 1 : start
    let digits = 0
    let at = first
    for (let byte = bytes[at]; isDigit(byte); byte = bytes[++at]) digits = digits * 10 + (byte - ZERO)
    const whole = at - first
    if (whole === 0 || (whole > 1 && bytes[first] === ZERO)) return DECLINED

    if (column !== undefined && column.wire !== "double") {
      // A fraction or an exponent is no comma or brace, so the caller declines it.
      if ((column.wire !== "int64" && column.wire !== "uint64") || whole > MAX_INTEGER_DIGITS) return DECLINED
      const isExact = digits <= Number.MAX_SAFE_INTEGER
      row[column.index] = column.check(isExact ? sign * digits : BigInt(this.latin1.slice(start, at)))
      return at
    }

    let decimals = 0
    if (bytes[at] === POINT) {
      for (let byte = bytes[++at]; isDigit(byte); byte = bytes[++at], decimals++) digits = digits * 10 + (byte - ZERO)
      if (decimals === 0) return DECLINED
    }
    const hasExponent = bytes[at] === LOWER_E || bytes[at] === UPPER_E
    if (hasExponent) {
      at += bytes[at + 1] === PLUS || bytes[at + 1] === MINUS ? 2 : 1
      if (!isDigit(bytes[at])) return DECLINED
      at = passDigits(bytes, at)
    }
    if (column === undefined) return at
    // Dividing two exact doubles rounds once, as parsing does.
    const isShort = !hasExponent && whole + decimals <= EXACT_DIGITS
    const value = isShort ? (sign * digits) / POWERS_OF_TEN[decimals] : Number(this.latin1.slice(start, at))
    if (!Number.isFinite(value)) return DECLINED
    row[column.index] = column.check(value)
    return at
  }
}
