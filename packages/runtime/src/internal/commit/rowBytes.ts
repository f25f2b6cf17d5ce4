import type { Cell } from "@weir/core"

const CELL_BYTES = 16
const ROW_BYTES = 48

/** Roughly the memory that a row takes. */
export const rowBytes = (row: Cell.Row | null): number => {
  if (row === null) return 0
  let bytes = ROW_BYTES + row.length * CELL_BYTES
  for (let index = 0; index < row.length; index++) {
    const cell = row[index]
    if (typeof cell === "string") bytes += cell.length
  }
  return bytes
}
