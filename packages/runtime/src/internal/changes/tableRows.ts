// Copies, empties and rewrites tables of any size.
import { Cell, TableSchema } from "@weir/core"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { StoreError } from "../../Errors.ts"
import type * as Store from "../../Store.ts"
import { describeKey, forEachPage, keyWidth, type Table, withRetries } from "../../unstable/TablePages.ts"
import { invalid } from "./Change.ts"
import { type Conversion, rowConverter } from "./conversions.ts"
import type { Step } from "./Step.ts"

/** Gives `undefined` if there is no such table. */
export const findTable = (store: Store.Service, path: string): Effect.Effect<Table | undefined, StoreError> =>
  Effect.map(withRetries(store.tableSchema(path)), (found) =>
    Option.isNone(found) ? undefined : { store, path, schema: found.value },
  )

const write = ({ store, path }: Table, rows: ReadonlyArray<Store.RowWrite>): Effect.Effect<void, StoreError> =>
  Effect.forEach(
    Arr.chunksOf(rows, store.maxRowsInCommit ?? rows.length),
    (chunk) => withRetries(store.write(path, chunk)),
    { discard: true },
  )

/** Writes each row of `source` to `target`, by the names of its columns. Gives their number. */
export const copyRows = Effect.fnUntraced(function* (
  source: Table,
  target: Table,
  conversion: Conversion = {},
): Effect.fn.Return<number, StoreError> {
  const convert = rowConverter(source.schema, target.schema, conversion)
  const [sourceWidth, width] = [keyWidth(source.schema), keyWidth(target.schema)]
  const toWrite = (row: Cell.Row): Store.RowWrite => {
    try {
      const cells = convert(row)
      return { key: cells.slice(0, width), values: cells.slice(width) }
    } catch (error) {
      throw invalid(
        `The row ${describeKey(source.schema, row)} of ${source.path} cannot be converted. ${(error as Error).message}`,
      )
    }
  }
  // A row of nulls is absent state, which a function must not be shown.
  const isGiven = (row: Cell.Row): boolean =>
    conversion.convert === undefined || !Cell.isAllNull(row.slice(sourceWidth))
  let count = 0
  yield* forEachPage(source, (rows) =>
    Effect.flatMap(
      Effect.try({ try: () => rows.filter(isGiven).map(toWrite), catch: (error) => error as StoreError }),
      (writes) => {
        count += writes.length
        return write(target, writes)
      },
    ),
  )
  return count
})

/** Gives a row's new values, or `null` to delete it, or `undefined` to leave it. */
export type EditRow = (values: Cell.Row) => Cell.Row | null | undefined

/** Does nothing if there is no such table. */
export const editRows = Effect.fnUntraced(function* (
  store: Store.Service,
  path: string,
  editorFor: (values: TableSchema.TableSchema) => EditRow,
): Effect.fn.Return<void, StoreError> {
  const table = yield* findTable(store, path)
  if (table === undefined) return
  const [width, edit] = [keyWidth(table.schema), editorFor(TableSchema.valuesOf(table.schema))]
  yield* forEachPage(table, (rows) => {
    const writes = rows.flatMap((row) => {
      const values = edit(row.slice(width))
      return values === undefined ? [] : [{ key: row.slice(0, width), values }]
    })
    return write(table, writes)
  })
})

/**
 * Gives some rows other keys, which `rekey` must leave as they are, and deletes those for which it gives `null`. Does
 * nothing if there is no such table.
 */
export const rekeyRows = Effect.fnUntraced(function* (
  store: Store.Service,
  path: string,
  rekey: (key: Cell.Row) => Cell.Row | null,
): Effect.fn.Return<void, StoreError> {
  const table = yield* findTable(store, path)
  if (table === undefined) return
  const width = keyWidth(table.schema)
  const moving = (row: Cell.Row): Array<Store.RowWrite> => {
    const [old, key] = [row.slice(0, width), rekey(row.slice(0, width))]
    if (key === null) return [{ key: old, values: null }]
    return Cell.sameRows(old, key)
      ? []
      : [
          { key, values: row.slice(width) },
          { key: old, values: null },
        ]
  }
  yield* forEachPage(table, (rows) => write(table, rows.flatMap(moving)))
})

export const deleteRows = (store: Store.Service, path: string): Effect.Effect<void, StoreError> =>
  editRows(store, path, () => () => null)

export const additionsTo = (
  store: Store.Service,
  path: string,
): Effect.Effect<ReadonlyArray<Store.Addition>, StoreError> =>
  store.additionsTo ? withRetries(store.additionsTo(path)) : Effect.succeed([])

/**
 * Sets these columns to null, or without them all, and deletes each row that then has only nulls. A row stays if SQL has
 * added columns to its table, since those hold data that is not Weir's. A row of a sorted table stays too, since a
 * list entry or an open window exists even if all its values are null.
 */
export const emptyColumns = Effect.fnUntraced(function* (
  store: Store.Service,
  path: string,
  columns: ReadonlyArray<string> | undefined,
  isSorted = false,
): Effect.fn.Return<void, StoreError> {
  if ((yield* findTable(store, path)) === undefined) return
  const keepsRows = isSorted || (yield* additionsTo(store, path)).some(({ kind }) => kind === "column")
  yield* editRows(store, path, (schema) => (values) => {
    const rest = values.map((cell, at) => (columns?.includes(schema.columns[at].name) === false ? cell : null))
    return Cell.isAllNull(rest) && !keepsRows ? null : Cell.sameRows(rest, values) ? undefined : rest
  })
})

/** Where a table's new rows are until they replace the old ones. */
const stagingPath = (path: string): string => `${path}_weir_staging`

export const refuseAdditions = Effect.fnUntraced(function* (
  store: Store.Service,
  path: string,
): Effect.fn.Return<void, StoreError> {
  const additions = yield* additionsTo(store, path)
  if (additions.length === 0) return
  const list = additions.map(({ kind, name }) => `the ${kind} ${name}`).join(", ")
  return yield* invalid(
    `${path} has to be recreated, which would lose what was added to it with SQL: ${list}. Nothing was changed. ` +
      "Remove those, and add them again afterwards. Or give the state another path, and fill that table yourself.",
  )
})

/** Makes the table's successor beside it. If that fails, nothing of it is left. */
export const stageTable = Effect.fnUntraced(
  function* (
    source: Table,
    schema: TableSchema.TableSchema,
    conversion: Conversion,
  ): Effect.fn.Return<void, StoreError> {
    const { store } = source
    const path = stagingPath(source.path)
    yield* withRetries(store.dropTable(path))
    yield* withRetries(store.createTable(path, schema))
    const count = yield* copyRows(source, (yield* findTable(store, path))!, conversion)
    const lost = count - (yield* withRetries(store.countRows(path, Infinity)))
    if (lost > 0) return yield* invalid(`${lost} of the rows of ${source.path} would get a key that another row has.`)
  },
  (effect, { store, path }) => Effect.tapError(effect, () => Effect.ignore(store.dropTable(stagingPath(path)))),
)

/** Puts the table at `from` in the place of the one at `to`. The journal keeps the first step from being repeated after the second. */
export const replacing = (store: Store.Service, from: string, to: string): Array<Step> => [
  { run: () => withRetries(store.dropTable(to)) },
  { run: () => withRetries(store.renameTable(from, to)) },
]

/** Puts the successor that `stageTable` has made of `path` at `to`. */
export const unstaging = (store: Store.Service, path: string, to: string): Array<Step> => [
  { run: () => withRetries(store.dropTable(path)) },
  ...replacing(store, stagingPath(path), to),
]
