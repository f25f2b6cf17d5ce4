// The state browser's reads: a page of a table, or one row by its key.
import { LogicalType, TableSchema } from "@weir/core"
import { RowFormat, type Store, type StoreError } from "@weir/runtime"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Result from "effect/Result"
import { CommandError } from "../CommandError.ts"
import { openStateTable } from "../StateTable.ts"
import type { Column, Rows } from "./protocol.ts"
import { valuesOf } from "./values.ts"

type Reading = Effect.Effect<Rows, CommandError | StoreError, Store.Store>

const PAGE_ROWS = 10
const MAX_CHARACTERS = { inPage: 300, alone: 100_000 }

const open = Effect.fnUntraced(function* (path: string) {
  const table = yield* openStateTable(path)
  const schema = Option.getOrThrow(yield* table.store.tableSchema(path))
  const columns = schema.columns.map(({ name, type, expression }, index): Column => {
    const role = index >= table.keyWidth ? "value" : expression === undefined ? "key" : "computed"
    return { name, type: LogicalType.format(LogicalType.base(type)), role }
  })
  return { ...table, columns, keySchema: TableSchema.keyOf(schema) }
})

export const readPage: (path: string, cursor: string | null) => Reading = Effect.fnUntraced(function* (path, cursor) {
  const { store, columns, keySchema, keyWidth, toJson } = yield* open(path)
  const after = cursor === null ? Result.succeed(undefined) : RowFormat.fromJson(keySchema)(cursor)
  if (Result.isFailure(after))
    return yield* new CommandError({ message: `"after" is not a key of ${path}: ${after.failure.message}` })
  const found = yield* store.scan(path, { after: after.success, limit: PAGE_ROWS + 1 })
  const page = found.slice(0, PAGE_ROWS)
  return {
    columns,
    rows: page.map((row) => valuesOf(toJson(row), MAX_CHARACTERS.inPage)),
    next: found.length > PAGE_ROWS ? RowFormat.toJson(keySchema)(page.at(-1)!.slice(0, keyWidth)) : null,
  }
})

/** A string is taken as it was typed. Anything else is JSON, or else a string for the column's reader to judge. */
const asField = ({ name, type }: Column, typed: string): string => {
  const isJson = !["string", "utf8"].includes(type) && Result.isSuccess(Result.try(() => JSON.parse(typed)))
  return `${JSON.stringify(name)}:${isJson ? typed : JSON.stringify(typed)}`
}

/** `typed` has a text for each key column that is not computed. */
export const lookUp: (path: string, typed: ReadonlyArray<string>) => Reading = Effect.fnUntraced(
  function* (path, typed) {
    const { store, columns, parseKey, toJson } = yield* open(path)
    const plain = columns.filter(({ role }) => role === "key")
    if (typed.length !== plain.length) {
      const message = `A key of ${path} has a value for each of: ${plain.map(({ name }) => name).join(", ")}.`
      return yield* new CommandError({ message })
    }
    const json = `{${plain.map((column, index) => asField(column, typed[index])).join(",")}}`
    const key = yield* Effect.mapError(
      parseKey(json),
      ({ message }) => new CommandError({ message: message.replace(json, "That is not a key of this table") }),
    )
    const [values] = yield* store.lookup(path, [key])
    const rows = values === null ? [] : [valuesOf(toJson([...key, ...values]), MAX_CHARACTERS.alone)]
    return { columns, rows, next: null }
  },
)
