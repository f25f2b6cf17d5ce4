// Exact text forms, which serve both to compare and to report.
import type { Cell, TableSchema } from "@weir/core"
import type { Batch, Plan, Sorted } from "@weir/core/unstable"

const cellText = (cell: Cell.Cell): string =>
  typeof cell === "string" ? JSON.stringify(cell) : Object.is(cell, -0) ? "-0" : String(cell)

export const rowText = ({ columns }: TableSchema.TableSchema, row: Cell.Row | null): string =>
  row === null ? "no row" : `(${row.map((cell, index) => `${columns[index].name}=${cellText(cell)}`).join(", ")})`

export const keyText = ({ layout, plain }: Batch.Input["key"]): string => rowText(layout.plainSchema, plain)

/** A list's serial number only orders its entries, and depends on the calls for other keys, so it is left out. */
export const boundText = ({ position, isList }: Sorted.Layout, bound: Sorted.Bound): string => {
  const cells = bound.filter((_, index) => !isList || index !== position.columns.length - 1)
  return `(${cells.map((cell, index) => (typeof cell === "symbol" ? "…" : `${position.columns[index].name}=${cellText(cell)}`)).join(", ")})`
}

export const timerText = ({ streamId, name, triggerMillis }: Omit<Batch.OutputTimer, "key">, key: string): string =>
  `timer ${name === undefined ? "" : `${JSON.stringify(name)} in `}"${streamId}" for ${key} at ${triggerMillis} ms`

/** What an input is, whenever and in whichever batch it comes. */
export const inputText = ({ inputs }: Plan.Step, input: Batch.Input | Batch.Message | Batch.Timer): string =>
  "row" in input
    ? `message ${rowText(inputs.get(input.streamId)!, input.row)} of "${input.streamId}"`
    : "triggerMillis" in input
      ? timerText(input, keyText(input.key))
      : `visit "${input.streamId}" to ${keyText(input.key)}`
