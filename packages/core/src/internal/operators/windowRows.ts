// How `Windows` and `Joins.windowed` pack a key's open windows into one row, on Flow and in format 1. The latest window is
// in plain columns, and the earlier ones are a list. Times are whole seconds.
import type * as Cell from "../../Cell.ts"
import * as Column from "../../Column.ts"
import type * as LogicalType from "../../LogicalType.ts"
import * as TableSchema from "../../TableSchema.ts"
import * as Sorted from "../../unstable/Sorted.ts"
import { refuse } from "../failures.ts"

const SPAN = { window_start: Column.UnixTime, window_end: Column.UnixTime }

/** Its entries have the position `window_start`, and the values `window_end` and then those of `values`. */
export const windowPacking = (state: string, values: TableSchema.TableSchema): Sorted.Packing => {
  const taken = [...Object.keys(SPAN), "earlier_windows"].find((name) => TableSchema.indexOf(values, name) >= 0)
  if (taken !== undefined) refuse(`State "${state}" keeps its windows in "${taken}"; rename that column`)
  const window = TableSchema.make([...Column.toSchema(SPAN).columns, ...values.columns])
  const earlier = Sorted.listColumn(window)
  const toSeconds = (millis: Cell.Cell): number => Math.floor(Number(millis) / 1000)
  return {
    schema: TableSchema.make([...window.columns, { name: "earlier_windows", type: earlier.type }]),
    unpack: (row) =>
      [...earlier.decode(row.at(-1)!), row.slice(0, -1)].map(([start, end, ...cells]) => ({
        position: [Number(start) * 1000],
        values: [Number(end) * 1000, ...cells],
      })),
    pack: (entries) => {
      const rows = entries.map(({ position, values: [end, ...cells] }) => [
        toSeconds(position[0]),
        toSeconds(end),
        ...cells,
      ])
      return [...rows.at(-1)!, rows.length > 1 ? earlier.encode(rows.slice(0, -1)) : null]
    },
  }
}

/** Its entries have the position `window_start` and a serial number, and the values `window_end` and one of two structs. */
export const joinPacking = (
  state: string,
  left: LogicalType.LogicalType,
  right: LogicalType.LogicalType,
): Sorted.Packing => {
  const lists = [left, right].map((type) => Column.List(Sorted.cellColumn(type)))
  const windows = windowPacking(state, Column.toSchema({ left_rows: lists[0], right_rows: lists[1] }))
  return {
    schema: windows.schema,
    unpack: (row) => {
      let serial = 0
      return windows.unpack(row).flatMap(({ position: [start], values: [end, ...sides] }) =>
        sides.flatMap((list, side) =>
          (lists[side].decode(list) ?? []).map((struct) => ({
            position: [start, ++serial],
            values: side === 0 ? [end, struct, null] : [end, null, struct],
          })),
        ),
      )
    },
    pack: (entries) => {
      const byStart = new Map<Cell.Cell, Array<Cell.Row>>()
      for (const { position, values } of entries) {
        if (byStart.get(position[0])?.push(values) === undefined) byStart.set(position[0], [values])
      }
      const sideOf = (rows: Array<Cell.Row>, side: number): Cell.Cell =>
        lists[side].encode(rows.map((values) => values[1 + side]).filter((struct) => struct !== null))
      return windows.pack(
        [...byStart].map(([start, rows]) => ({
          position: [start],
          values: [rows[0][0], sideOf(rows, 0), sideOf(rows, 1)],
        })),
      )
    },
  }
}
