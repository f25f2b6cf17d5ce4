// A stored timer's key is the JSON list of its key's plain cells. A name, or a serial number, may follow a line feed.
import type { Cell } from "@weir/core"
import { rowFromText, rowToText } from "../commit/rowText.ts"

/** JSON never holds a raw line feed. */
const SEPARATOR = "\n"

/** JavaScript sorts these characters after the surrogates, and UTF-8 sorts them before. */
const OUT_OF_ORDER = /[\ue000-\uffff]/g

/** The same JSON, written so that it sorts by `<` as a store sorts its bytes. */
export const sortable = (json: string): string =>
  json.replace(OUT_OF_ORDER, (character) => `\\u${character.charCodeAt(0).toString(16)}`)

/** Text that JSON writes as it is, and that sorts alike everywhere. */
const PLAIN_TEXT = /^[ !#-[\]-~]*$/

/** Keys with 0 and with -0 are one key. Nearly all cells need no escape, and so no call of `JSON.stringify`. */
const cellText = (cell: Cell.Cell): string => {
  if (typeof cell === "number" && Number.isFinite(cell)) return `${cell}`
  return typeof cell === "string" && PLAIN_TEXT.test(cell) ? `"${cell}"` : sortable(rowToText([cell]).slice(1, -1))
}

export const keyText = (plain: Cell.Row): string => {
  let text = "["
  for (let index = 0; index < plain.length; index++)
    text += index === 0 ? cellText(plain[0]) : `,${cellText(plain[index])}`
  return `${text}]`
}

export const withName = (text: string, name: string): string => text + SEPARATOR + sortable(JSON.stringify(name))

/** Serial numbers keep equal timers apart, and in the order in which they were set. */
export const withSerial = (text: string, serial: number): string => text + SEPARATOR + String(serial).padStart(16, "0")

/** A list of unescaped texts and whole numbers, as nearly all keys are. */
const PLAIN_KEY = /^\[(?:(?:"[^"\\]*"|-?\d+)(?:,|\]$))+$/

/** `JSON.parse` enters each short text in V8's table of all names, which costs more than the rest of firing a timer. */
const cellsOf = (text: string): Cell.Row => {
  if (!PLAIN_KEY.test(text)) return rowFromText(text)
  const cells: Array<Cell.Cell> = []
  for (let at = 1; at < text.length;) {
    const isText = text[at] === '"'
    const comma = isText ? text.indexOf('"', at + 1) + 1 : text.indexOf(",", at)
    const end = comma < 0 ? text.length - 1 : comma
    cells.push(isText ? text.slice(at + 1, end - 1) : Number(text.slice(at, end)))
    at = end + 1
  }
  return cells
}

export const parseKey = (stored: string): { readonly plain: Cell.Row; readonly name: string | undefined } => {
  const end = stored.indexOf(SEPARATOR)
  if (end < 0) return { plain: cellsOf(stored), name: undefined }
  const name = stored[end + 1] === '"' ? String(JSON.parse(stored.slice(end + 1))) : undefined
  return { plain: cellsOf(stored.slice(0, end)), name }
}
