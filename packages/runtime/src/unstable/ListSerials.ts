/**
 * The engine appends to a list without reading it, under a serial number that it takes to be free. A tool that writes a
 * list's rows records their highest number here, and the engine counts on from there when it next starts.
 */
import { Column, TableSchema } from "@weir/core"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { StoreError } from "../Errors.ts"
import type * as Store from "../Store.ts"

/** The table of those numbers. It is made when the first is recorded. */
export const PATH = "//weir/internal/list.serials"

const SCHEMA = TableSchema.sorted(
  Column.toSchema({ path: Column.String }).columns,
  Column.toSchema({ highest: Column.Int64Number }).columns,
)

/** The highest number that a tool has written to this list, or 0. */
export const highest = Effect.fnUntraced(function* (
  store: Store.Service,
  path: string,
): Effect.fn.Return<number, StoreError> {
  if (Option.isNone(yield* store.tableSchema(PATH))) return 0
  const [row] = yield* store.lookup(PATH, [[path]])
  return Number(row?.[0] ?? 0)
})

/** The store for writing the table that has this schema. If that is a list's, each write records its numbers first. */
export const recording = (store: Store.Service, schema: TableSchema.TableSchema): Store.Service => {
  if (TableSchema.keyOf(schema).columns.at(-1)?.name !== "list_serial") return store
  const write: Store.Service["write"] = Effect.fnUntraced(function* (path, rows) {
    const most = rows.reduce((found, { key, values }) => (values ? Math.max(found, Number(key.at(-1))) : found), 0)
    if (most > (yield* highest(store, path))) {
      yield* store.createTable(PATH, SCHEMA)
      yield* store.write(PATH, [{ key: [path], values: [most] }])
    }
    yield* store.write(path, rows)
  })
  return { ...store, write }
}
