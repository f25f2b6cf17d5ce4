// Lays text out for a terminal.
import { escapeControls } from "../messages/escapeControls.ts"

const WIDTH = 100

/** A cell that is a number, with commas. */
const isNumeric = (cell: string): boolean => /^[\d,]+$/.test(cell)

/** Columns of numbers are aligned to the right. */
export const grid = (header: ReadonlyArray<string>, rows: ReadonlyArray<ReadonlyArray<string>>): Array<string> => {
  if (rows.length === 0) return []
  const cells = [header, ...rows].map((row) => row.map(escapeControls))
  const padders = header.map((_, column) => {
    const width = Math.max(...cells.map((row) => row[column].length))
    const isRight = rows.every((row) => isNumeric(row[column]))
    return (cell: string) => (isRight ? cell.padStart(width) : cell.padEnd(width))
  })
  return cells.map((row) =>
    row
      .map((cell, column) => padders[column](cell))
      .join("  ")
      .trimEnd(),
  )
}

/** One sentence a line, so that a name is never split. All but the first are indented. */
export const sentences = (text: string): Array<string> => {
  const safe = escapeControls(text)
  return safe.length <= WIDTH
    ? [safe]
    : safe.split(/(?<=\.) (?=[A-Z])/).map((each, index) => (index === 0 ? each : `  ${each}`))
}

const UNITS = [
  ["d", 86_400],
  ["h", 3600],
  ["min", 60],
  ["s", 1],
] as const

/** Its largest unit and the next, such as `2 h 5 min`. */
export const span = (seconds: number): string => {
  const first = UNITS.findIndex(([, size]) => seconds >= size)
  if (first < 0) return "0 s"
  const [name, size] = UNITS[first]
  const [nextName, nextSize] = UNITS[first + 1] ?? ["", Infinity]
  const rest = Math.floor((seconds % size) / nextSize)
  return `${Math.floor(seconds / size)} ${name}${rest > 0 ? ` ${rest} ${nextName}` : ""}`
}
