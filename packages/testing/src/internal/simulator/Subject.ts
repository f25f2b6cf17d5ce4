// What is simulated: a pipeline with its input rows and its tables, all read into memory once.
import { type Cell, type Pipeline, TableSchema } from "@weir/core"
import type { Plan, Sorted } from "@weir/core/unstable"
import { MemoryStore, type Store, type StoreError } from "@weir/runtime"
import type { Config } from "@weir/spec"
import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"

/** One partition of the input, as the user gave it. */
export interface Feed {
  readonly source: Plan.Source
  readonly rows: ReadonlyArray<Cell.Row>
}

export interface Table {
  readonly schema: TableSchema.TableSchema
  readonly rows: ReadonlyArray<Store.RowWrite>
  /** Set for a sorted state, which has a row for each entry. */
  readonly layout: Sorted.Layout | undefined
}

export interface Subject {
  readonly pipeline: Pipeline.Any
  readonly config: Config.Config | undefined
  readonly plan: Plan.Plan
  readonly feeds: ReadonlyArray<Feed>
  /** By path, as they are at the start. */
  readonly tables: ReadonlyMap<string, Table>
  readonly scheduleIndependent: boolean
  /** The services that the caller provides. */
  readonly context: Context.Context<never>
  /** See `runAttempt`. */
  readonly hanging: Set<string>
}

export const rowCount = (feeds: ReadonlyArray<Feed>): number => feeds.reduce((sum, { rows }) => sum + rows.length, 0)

/** Reads a whole table at once, which suits only a memory store. */
export const readTable = Effect.fnUntraced(function* (
  store: Store.Service,
  path: string,
  layout: Sorted.Layout | undefined,
): Effect.fn.Return<Table, StoreError> {
  const schema = Option.getOrThrow(yield* store.tableSchema(path))
  const width = TableSchema.keyOf(schema).columns.length
  const rows = yield* store.scan(path, { limit: Number.MAX_SAFE_INTEGER })
  return { schema, layout, rows: rows.map((row) => ({ key: row.slice(0, width), values: row.slice(width) })) }
})

export const storeWith = Effect.fnUntraced(function* (tables: Subject["tables"]): Effect.fn.Return<Store.Service> {
  const store = yield* MemoryStore.make
  for (const [path, { schema, rows }] of tables) {
    yield* Effect.orDie(Effect.andThen(store.createTable(path, schema), store.write(path, rows)))
  }
  return store
})
