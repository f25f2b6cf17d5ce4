import { type Cell, LogicalType, TableSchema } from "@weir/core"
import { RowChanges, type Store, type StoreError } from "@weir/runtime"
import { Effect, Logger, type Scope } from "effect"
import { join } from "node:path"
import { scratchFolder } from "../../../test-support/files.ts"
import { SqliteStore } from "../src/index.ts"
import { explained, busyRetry } from "../src/internal/attempt.ts"
import { Connection } from "../src/internal/Connection.ts"
import { openStore } from "../src/internal/open.ts"
import { makeService } from "../src/internal/service.ts"

export const scratchFile = (name = "store.db"): string => join(scratchFolder(), name)

export const column = (name: string, type: LogicalType.SimpleName): TableSchema.ColumnSchema => ({
  name,
  type: LogicalType.optional(LogicalType.simple(type)),
})

export const PATH = "//path/to/state"
export const SCHEMA = TableSchema.sorted([column("id", "string")], [column("count", "int64")])
export const SHARD: Store.Shard = { pipeline: "pipeline", shard: 0 }

export const rowCommit = (key: Cell.Row, before: Cell.Row | null, values: Cell.Row | null): Store.Commit => ({
  id: "commit",
  tables: new Map([[PATH, RowChanges.from([{ key, before, values }])]]),
  timers: new Map(),
  logs: new Map(),
  marks: new Map(),
})

/** A connection as another program would have. */
export const outsider = (file: string): Effect.Effect<Connection, never, Scope.Scope> =>
  Effect.acquireRelease(
    Effect.sync(() => new Connection(file)),
    (connection) => Effect.sync(() => connection.close()),
  )

/** A store that takes any commit for a large one. */
export const threadedStore = (file: string): Effect.Effect<Store.Service, StoreError, Scope.Scope> =>
  Effect.flatMap(
    explained(file, () => openStore(file, true)),
    (connection) => makeService(file, connection, { retryWhileBusy: busyRetry(10_000), rowsForThread: 0 }),
  )

/** A new store whose table `PATH` has the row `("a", 1)`. */
export const filledStore: Effect.Effect<{ file: string; store: Store.Service }, StoreError, Scope.Scope> = Effect.gen(
  function* () {
    const file = scratchFile()
    const store = yield* SqliteStore.make({ file })
    yield* store.createTable(PATH, SCHEMA)
    yield* store.write(PATH, [{ key: ["a"], values: [1] }])
    return { file, store }
  },
)

/** The reason and the message of the effect's error. */
export const refusal = <R>(effect: Effect.Effect<unknown, StoreError, R>): Effect.Effect<string, unknown, R> =>
  Effect.map(Effect.flip(effect), (error) => `${error.reason}: ${error.message}`)

/** Changes the row "a" from `before` to `after`, and adds as many new rows as take a commit to the thread. */
export const largeCommit = (id: string, before: number, after: number, length = 10_000): Store.Commit => {
  const rows = Array.from({ length }, (_, index) => ({ key: [`${id}${index}`], before: null, values: [index] }))
  const changes = [{ key: ["a"], before: [before], values: [after] }, ...rows]
  return { ...rowCommit([], null, null), id, tables: new Map([[PATH, RowChanges.from(changes)]]) }
}

/** Collects what the effect logs. */
export const collecting = (messages: Array<string>) =>
  Effect.provide(Logger.layer([Logger.make(({ message }) => messages.push(String(message)))]))
