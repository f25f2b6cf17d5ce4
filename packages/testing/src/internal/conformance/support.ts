import { expect } from "@effect/vitest"
import { type Cell, LogicalType, TableSchema } from "@weir/core"
import { RowChanges, type Store, type StoreError, type StoreErrorReason } from "@weir/runtime"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"

export type Connect = Effect.Effect<Store.Service, StoreError, Scope.Scope>

/** Declares a test that gets a new, empty backing. */
export type Test = (
  title: string,
  body: (connect: Connect) => Generator<Effect.Effect<unknown, unknown, Scope.Scope>, void, never>,
) => void

/** Something that the suite tries, and that a store may refuse with the reason `Invalid`. */
export type Restriction = "descendingKeys" | "nanKeys" | "tablesOfKeysAlone" | "relativePaths" | "scansAfterNestedKeys"

/** How many changes the tests of large commits make. */
export const largeCommit = (store: Store.Service): number => Math.min(100_003, store.maxRowsInCommit ?? Infinity)

export const column = (name: string, type: LogicalType.SimpleName): TableSchema.ColumnSchema => ({
  name,
  type: LogicalType.optional(LogicalType.simple(type)),
})

export const range = (length: number): Array<number> => Array.from({ length }, (_, index) => index)

export const PATH = "//conformance/state"
export const SCHEMA = TableSchema.sorted([column("id", "string")], [column("count", "int64"), column("note", "string")])
export const SHARD: Store.Shard = { pipeline: "pipeline", shard: 0 }

/** A connection to a store that has the table `PATH`. */
export const withTable = (connect: Connect): Connect => Effect.tap(connect, (store) => store.createTable(PATH, SCHEMA))

export const change = (id: string, before: Cell.Row | null, values: Cell.Row | null): Store.RowChange => ({
  key: [id],
  before,
  values,
})

export const timer = (trigger: number, key: string, eventTime = 0): Store.Timer => ({ trigger, key, eventTime })

export const page = (last: number): Store.Page => ({ last, messages: `through ${last}` })

interface Parts {
  readonly id?: string
  readonly tables?: Record<string, ReadonlyArray<Store.RowChange>>
  readonly timers?: Record<string, Partial<Store.TimerChanges>>
  readonly logs?: Record<string, Partial<Store.LogChanges>>
  readonly marks?: Record<string, string | null>
}

export const commitOf = ({ id = "commit", tables = {}, timers = {}, logs = {}, marks = {} }: Parts): Store.Commit => ({
  id,
  tables: new Map(Object.entries(tables).map(([path, changes]) => [path, RowChanges.from(changes)])),
  timers: new Map(Object.entries(timers).map(([name, changes]) => [name, { fired: [], set: [], ...changes }])),
  logs: new Map(Object.entries(logs).map(([name, changes]) => [name, { trimThrough: 0, append: [], ...changes }])),
  marks: new Map(Object.entries(marks)),
})

export const rowCommit = (...changes: ReadonlyArray<Store.RowChange>): Store.Commit =>
  commitOf({ tables: { [PATH]: changes } })

/** The whole table, read a page at a time. */
export const scanAll = Effect.fnUntraced(function* (
  store: Store.Service,
  path: string,
  limit = 1000,
): Effect.fn.Return<Array<Cell.Row>, StoreError> {
  const schema = yield* store.tableSchema(path)
  const keyWidth = schema._tag === "Some" ? TableSchema.keyOf(schema.value).columns.length : 0
  const rows: Array<Cell.Row> = []
  while (true) {
    const next = yield* store.scan(path, { after: rows.at(-1)?.slice(0, keyWidth), limit })
    expect(next.length).toBeLessThanOrEqual(limit)
    // A store that gave the row at `after` again would keep this loop going.
    if (next.length > 0) expect(next[0]).not.toStrictEqual(rows.at(-1))
    rows.push(...next)
    if (next.length < limit) return rows
  }
})

export const allTimers = (
  store: Store.Service,
  shard: Store.Shard,
  queue: string,
): Effect.Effect<ReadonlyArray<Store.Timer>, StoreError> =>
  store.readTimers(shard, queue, { from: 0, limit: 1_000_000 })

export const allPages = (
  store: Store.Service,
  shard: Store.Shard,
  log: string,
): Effect.Effect<ReadonlyArray<Store.Page>, StoreError> => store.readLog(shard, log, { after: 0, limit: 1_000_000 })

/** Checks that `effect` fails for `reason`, with a message that has each of `words`. */
export const expectFailure = (
  effect: Effect.Effect<unknown, StoreError>,
  reason: StoreErrorReason,
  ...words: ReadonlyArray<string>
): Effect.Effect<void> =>
  Effect.match(effect, {
    onSuccess: () => expect.fail(`expected a failure with the reason ${reason}`),
    onFailure: (error) => {
      expect(error.reason, error.message).toBe(reason)
      for (const word of words) expect(error.message).toContain(word)
    },
  })
