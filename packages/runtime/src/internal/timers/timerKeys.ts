// A stored timer's key is the JSON list of its key's plain cells. A name, or a serial number, may follow a line feed.
import type { Cell } from "@weir/core"
import { rowFromText, rowToText } from "../commit/rowText.ts"
import { latin1At, type Memory } from "../packed/rows.ts"

/** JSON never holds a raw line feed. */
const SEPARATOR = "\n"

/** JavaScript sorts these characters after the surrogates, and UTF-8 sorts them before. */
const OUT_OF_ORDER = /[\ue000-\uffff]/g

/** The same JSON, written so that it sorts by `<` as a store sorts its bytes. */
export const sortable = (json: string): string =>
  json.replace(OUT_OF_ORDER, (character) => `\\u${character.charCodeAt(0).toString(16)}`)

/** Keys with 0 and with -0 are one key. */
export const keyText = (plain: Cell.Row): string => sortable(rowToText(plain.map((cell) => (cell === 0 ? 0 : cell))))

export const withName = (text: string, name: string): string => text + SEPARATOR + sortable(JSON.stringify(name))

/** Serial numbers keep equal timers apart, and in the order in which they were set. */
export const withSerial = (text: string, serial: number): string => text + SEPARATOR + String(serial).padStart(16, "0")

export interface ParsedKey {
  readonly plain: Cell.Row
  readonly name: string | undefined
}

export const parseKey = (stored: string): ParsedKey => {
  const end = stored.indexOf(SEPARATOR)
  if (end < 0) return { plain: rowFromText(stored), name: undefined }
  const name = stored[end + 1] === '"' ? String(JSON.parse(stored.slice(end + 1))) : undefined
  return { plain: rowFromText(stored.slice(0, end)), name }
}

// Nearly all keys are plain: they have only ASCII text that needs no escape, and integers from 0 to 2^31. These go
// between cells and bytes directly, so setting a timer again allocates nothing.

const [SPACE, QUOTE, COMMA, ZERO, NINE, OPEN, BACKSLASH, CLOSE, TILDE] = Buffer.from(' ",09[\\]~')

/** Writes the bytes of `keyText`, and gives their size, or `undefined` unless the key is plain. */
export const writePlainKey = ({ bytes }: Memory, start: number, plain: Cell.Row): number | undefined => {
  let at = start
  for (let index = 0; index < plain.length; index++) {
    const cell = plain[index]
    bytes[at++] = index === 0 ? OPEN : COMMA
    if (typeof cell === "string") {
      bytes[at++] = QUOTE
      for (let unit = 0; unit < cell.length; unit++) {
        const code = cell.charCodeAt(unit)
        if (code < SPACE || code > TILDE || code === QUOTE || code === BACKSLASH) return undefined
        bytes[at++] = code
      }
      bytes[at++] = QUOTE
    } else if (typeof cell === "number" && (cell | 0) === cell && cell >= 0) {
      for (let least = 10; cell >= least; least *= 10) at++
      let digit = at++
      for (let rest = cell | 0; rest > 0 || digit === at - 1; rest = (rest / 10) | 0)
        bytes[digit--] = ZERO + (rest % 10)
    } else return undefined
  }
  bytes[at++] = CLOSE
  return plain.length === 0 ? undefined : at - start
}

/** The inverse of `writePlainKey`. It gives `undefined` for any other bytes. */
export const readPlainKey = (memory: Memory, start: number, size: number): Cell.Row | undefined => {
  const { bytes } = memory
  const last = start + size - 1
  if (bytes[start] !== OPEN || bytes[last] !== CLOSE) return undefined
  let cells: Array<Cell.Cell> | undefined
  for (let at = start; at < last;) {
    const from = ++at
    let cell: Cell.Cell = 0
    if (bytes[at] === QUOTE) {
      while (++at < last && bytes[at] !== QUOTE) if (bytes[at] === BACKSLASH || bytes[at] > TILDE) return undefined
      cell = latin1At(memory, from + 1, at++)
    } else while (at < from + 10 && bytes[at] >= ZERO && bytes[at] <= NINE) cell = 10 * cell + bytes[at++] - ZERO
    if (at === from || (at !== last && bytes[at] !== COMMA)) return undefined
    // Pushing would reserve room for 17 cells, and few keys have more than two.
    cells = cells === undefined ? [cell] : cells.length === 1 ? [cells[0], cell] : [...cells, cell]
  }
  return cells
}
