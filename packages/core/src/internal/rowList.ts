import * as Column from "../Column.ts"
import type { FlowStream } from "../FlowStreams.ts"
import { refuse } from "./failures.ts"
import { checkValueSize } from "./sizes.ts"

/** A stream's rows in one cell. The value stays the cell's YSON text, so adding a row does not decode the others. */
export interface RowList {
  readonly column: Column.Column<unknown, false>
  readonly append: (text: unknown, row: unknown) => string
  readonly read: (text: unknown) => ReadonlyArray<unknown>
}

export const rowList = (computationId: string, { id, columns }: FlowStream): RowList => {
  const struct = Column.Struct(columns ?? refuse(`"${computationId}" can join only typed streams, and "${id}" is raw`))
  const list = Column.List(struct.required).withDefault([])
  return {
    column: { ...list, decode: (cell) => cell ?? "[]", encode: (text) => text as string },
    // In a cell, every item of a list ends with its separator.
    append: (text, row) => checkValueSize((text as string).slice(0, -1) + (list.encode([row]) as string).slice(1)),
    read: (text) => list.decode(text as string),
  }
}
