import { statSync } from "node:fs"
import type { Store, StoreError } from "@weir/runtime"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Scope from "effect/Scope"
import { explained, type BusyRetry } from "./attempt.ts"
import { Catalog } from "./Catalog.ts"
import type { Connection } from "./Connection.ts"
import { extendedCode, SQLITE_CONSTRAINT_PRIMARYKEY } from "./failures.ts"
import { keepLocked } from "./keeper.ts"
import { mayLoseLocksUnseen } from "./locks.ts"
import { makeInbox, planTaken } from "./inbox.ts"
import type { Script } from "./Script.ts"
import { Shards } from "./Shards.ts"
import { SoleWriters } from "./SoleWriters.ts"
import { TableWriter } from "./TableWriter.ts"
import { readWaits } from "./WaitNote.ts"
import { Writer } from "./Writer.ts"

export interface ServiceOptions {
  readonly retryWhileBusy: BusyRetry
  /** The size from which a commit goes to the writing thread. */
  readonly rowsForThread?: number
  /** Whether a second process holds the file's locks, from the first lease on. */
  readonly hasKeeper?: boolean
}

/** A smaller commit takes a few milliseconds, which are not worth a thread. */
const ROWS_FOR_THREAD = 1000
/** A commit of so many times that size takes as long as starting the thread, and so waits for it. */
const THREAD_START_FACTOR = 10
/** So much text of a log or a payload takes about as long to write as one row. */
const CHARACTERS_PER_ROW = 256

const sizeInRows = ({ tables, timers, logs }: Store.Commit): number => {
  let rows = 0
  for (const changes of tables.values()) rows += changes.length
  for (const { fired, set } of timers.values()) {
    rows += fired.length + set.length + (set.packed?.length ?? 0) / CHARACTERS_PER_ROW
  }
  for (const { append } of logs.values())
    for (const page of append) rows += (page.utf8 ?? page.messages).length / CHARACTERS_PER_ROW
  return rows
}

const serviceOf = (
  name: string,
  connection: Connection,
  writer: Writer,
  { rowsForThread = ROWS_FOR_THREAD }: ServiceOptions,
): Store.Service => {
  const catalog = new Catalog(connection)
  const shards = new Shards(connection)
  const soleWriters = new SoleWriters(writer)
  const shardIds = new Map<string, bigint>()

  const reading = <A>(body: () => A): Effect.Effect<A, StoreError> => writer.read(body)

  const planCommit = (lease: Store.Lease, commit: Store.Commit, alwaysCompare: boolean): Script => {
    const shardId = shards.checkLease(lease)
    const mustCompare = alwaysCompare || !soleWriters.has(shardId, lease.fence)
    const script: Script = []
    for (const [path, changes] of commit.tables) {
      const table = catalog.get(path)
      if (mustCompare) table.checkUnchanged(changes)
      if (changes.length > 0) soleWriters.noteWrite(shardId)
      script.push({ kind: "rows", table: table.definition, changes: changes.packed, areCompared: mustCompare })
    }
    if (commit.taken) script.push(planTaken(commit.taken))
    return script.concat(shards.plan(shardId, commit))
  }

  return {
    name,
    copyId: String(statSync(name, { bigint: true, throwIfNoEntry: false })?.ino ?? ""),
    createTable: (path, schema) =>
      writer.transact(() => {
        if (catalog.has(path)) return false
        catalog.create(path, schema)
        return true
      }),
    addColumns: (path, columns) => writer.transact(() => catalog.addColumns(path, columns)),
    tableSchema: (path) => reading(() => Option.fromUndefinedOr(catalog.find(path)?.definition.schema)),
    listTables: reading(() => catalog.paths()),
    dropTable: (path) => writer.transact(() => catalog.drop(path)),
    renameTable: (from, to) => writer.transact(() => catalog.rename(from, to)),
    additionsTo: (path) => reading(() => catalog.additionsTo(path)),
    lookup: (path, keys) => reading(() => catalog.get(path).lookup(keys)),
    readRanges: (path, ranges) => reading(() => catalog.get(path).readRanges(ranges)),
    scan: (path, { after, limit }) => reading(() => catalog.get(path).scan(after, limit)),
    countRows: (path, limit) => reading(() => catalog.get(path).countUpTo(limit)),
    write: (path, rows) =>
      writer.transact(() => {
        soleWriters.noteWrite(undefined)
        new TableWriter(connection, catalog.get(path).definition).applyInOrder(rows)
      }),
    inbox: makeInbox(name, connection, writer),
    listPipelines: reading(() => shards.pipelines()),
    acquire: (shard) =>
      writer.transact(() => {
        const { id, fence } = shards.acquire(shard)
        soleWriters.add(id, fence)
        shardIds.set(`${shard.shard}:${shard.pipeline}`, id)
        return { pipeline: shard.pipeline, shard: shard.shard, fence }
      }),
    waits: () => Effect.sync(() => readWaits(name)),
    isSoleWriter: ({ pipeline, shard, fence }) =>
      Effect.map(writer.lookForOutsideWrites(), () => {
        const id = shardIds.get(`${shard}:${pipeline}`)
        return id !== undefined && soleWriters.has(id, fence)
      }),
    readCheckpoint: (shard) => reading(() => shards.readCheckpoint(shard)),
    readTimers: (shard, queue, range) => reading(() => shards.readTimers(shard, queue, range)),
    countTimers: (shard, queue, limit) => reading(() => shards.countTimers(shard, queue, limit)),
    readLog: (shard, log, { after, limit }) => reading(() => shards.readLog(shard, log, after, limit)),
    commit: (lease, commit) => {
      const plan = (): Script => planCommit(lease, commit, false)
      const rows = sizeInRows(commit)
      const write =
        rows < rowsForThread
          ? writer.writeHere(plan)
          : writer.writeInThread(plan, rows >= THREAD_START_FACTOR * rowsForThread)
      // A list is appended to without a read, so even a sole writer can meet a row that it has not seen. That breaks the
      // primary key, and the comparison then names the row.
      return Effect.catchIf(
        write,
        ({ reason, cause }) => reason === "Invalid" && extendedCode(cause) === SQLITE_CONSTRAINT_PRIMARYKEY,
        () => writer.writeHere(() => planCommit(lease, commit, true)),
      )
    },
  }
}

/** The store on a connection to `file`, which is closed with the scope. */
export const makeService = Effect.fnUntraced(function* (
  file: string,
  connection: Connection,
  options: ServiceOptions,
): Effect.fn.Return<Store.Service, StoreError, Scope.Scope> {
  const writer = yield* Effect.acquireRelease(
    explained(file, () => new Writer(file, connection, options.retryWhileBusy)),
    (made) => made.close(),
  )
  const service = serviceOf(file, connection, writer, options)
  if (!(options.hasKeeper ?? mayLoseLocksUnseen())) return service
  // The keeper starts later than the writer, and so ends before it, which leaves the writer to remove the log.
  const keeping = yield* Effect.cached(Scope.provide(keepLocked(file), yield* Effect.scope))
  return { ...service, acquire: (shard) => Effect.tap(service.acquire(shard), Effect.uninterruptible(keeping)) }
})
