// A state table as people write and read it: rows as JSON, with the computed key columns worked out for them.
import { Cell, Column, Key, LogicalType, TableSchema } from "@weir/core"
import { Names } from "@weir/core/unstable"
import { RowFormat, Store, type StoreError } from "@weir/runtime"
import { ListSerials } from "@weir/runtime/unstable"
import { ByteString, Yson } from "@weir/yson"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import { CommandError } from "./CommandError.ts"
import { ADOPTION_HINT, isPostgresUrl } from "./urls/postgresUrl.ts"

export interface StateTable {
  readonly store: Store.Service
  readonly keyWidth: number
  /** What a file has to hold: the plain key columns, and then the values. A key has no null unless asked for. */
  readonly fileSchema: (nullKeys: boolean) => TableSchema.TableSchema
  /** For a row of `fileSchema`. A row of nulls is no row. */
  readonly toWrite: (row: Cell.Row) => Store.RowWrite
  readonly parseKey: (json: string) => Effect.Effect<Cell.Row, CommandError>
  readonly parseRow: (json: string) => Effect.Effect<Store.RowWrite, CommandError>
  readonly toJson: (row: Cell.Row) => string
}

export const INTERNAL_TABLES = "//weir/internal/"

/** Shows internal state that is a binary YSON map or list as its value. Other bytes stay a string. */
const internalToJson = (schema: TableSchema.TableSchema): StateTable["toJson"] => {
  const asBytes = RowFormat.toJson(schema)
  const state = { name: "state", type: Column.Yson.type }
  const asValue = RowFormat.toJson(TableSchema.make([...schema.columns.slice(0, -1), state]))
  return (row) => {
    const bytes = row.at(-1)
    const value = typeof bytes === "string" && /^[{[]/.test(bytes) ? Result.getOrNull(Yson.parse(bytes)) : null
    const isYson = value !== null && ByteString.fromBytes(Yson.toBinary(value)) === bytes
    return isYson ? asValue([...row.slice(0, -1), Yson.toText(value)]) : asBytes(row)
  }
}

const jsonReader = (
  table: TableSchema.TableSchema,
  keyNames: ReadonlyArray<string>,
  schema: TableSchema.TableSchema,
): ((json: string) => Effect.Effect<Cell.Row, CommandError>) => {
  const read = RowFormat.fromJson(schema)
  const known = TableSchema.names(table)
  return (json) => {
    const refuse = (why: string): Effect.Effect<never, CommandError> =>
      Effect.fail(new CommandError({ message: `${json}: ${why}` }))
    const fields = Result.try((): unknown => JSON.parse(json))
    if (Result.isFailure(fields) || !Predicate.isObject(fields.success)) {
      return refuse(
        `expected a JSON object, such as {${keyNames.map((name) => `${JSON.stringify(name)}: …`).join(", ")}}`,
      )
    }
    // A file may hold more than the table does, but a name that was typed is meant.
    const given = Object.keys(fields.success)
    const unknown = given.find((name) => !known.includes(name))
    if (unknown !== undefined) return refuse(`the table has no column "${unknown}". ${Names.hint(unknown, known)}`)
    const missing = keyNames.find((name) => !given.includes(name))
    if (missing !== undefined) return refuse(`the key column "${missing}" is missing.`)
    return Result.match(read(json), { onSuccess: Effect.succeed, onFailure: (error) => refuse(error.message) })
  }
}

/** Fails with a hint if there is no such table. */
export const schemaAt = Effect.fnUntraced(function* (
  store: Store.Service,
  path: string,
): Effect.fn.Return<TableSchema.TableSchema, StoreError | CommandError> {
  const found = yield* store.tableSchema(path)
  if (Option.isSome(found)) return found.value
  const hint = Names.hint(path, yield* store.listTables)
  const advice = isPostgresUrl(store.name) ? `\nFor the path //SCHEMA/NAME, that ${ADOPTION_HINT}` : ""
  const message = `${store.name} has no table ${path}. ${hint}\nA pipeline's tables are made by: weir table create DIR --store STORE${advice}`
  return yield* new CommandError({ message })
})

export const openStateTable: (path: string) => Effect.Effect<StateTable, StoreError | CommandError, Store.Store> =
  Effect.fnUntraced(function* (path) {
    const store = yield* Store.Store
    const schema = yield* schemaAt(store, path)
    const keys = yield* Effect.mapError(
      Effect.fromResult(Key.layout(TableSchema.keyOf(schema))),
      ([problem]) => new CommandError({ message: `${path}: ${problem.message}` }),
    )
    const plain = keys.plainSchema.columns
    const values = TableSchema.valuesOf(schema).columns
    const toWrite = (row: Cell.Row): Store.RowWrite => {
      const cells = row.slice(plain.length)
      return { key: keys.fromPlain(row.slice(0, plain.length)).cells, values: Cell.isAllNull(cells) ? null : cells }
    }
    const keyNames = TableSchema.names(keys.plainSchema)
    const readKey = jsonReader(schema, keyNames, keys.plainSchema)
    const readRow = jsonReader(schema, keyNames, TableSchema.make([...plain, ...values]))
    return {
      store: ListSerials.recording(store, schema),
      keyWidth: keys.schema.columns.length,
      fileSchema: (nullKeys) =>
        TableSchema.make([
          ...plain.map(({ name, type }) => ({ name, type: nullKeys ? type : LogicalType.base(type) })),
          ...values,
        ]),
      toWrite,
      parseKey: (json) => Effect.map(readKey(json), (row) => keys.fromPlain(row).cells),
      parseRow: (json) => Effect.map(readRow(json), toWrite),
      toJson: path.startsWith(INTERNAL_TABLES) ? internalToJson(schema) : RowFormat.toJson(schema),
    }
  })
