import type { Store, StoreError } from "@weir/runtime"
import type * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { Attempt } from "./attempt.ts"
import { Catalog } from "./Catalog.ts"
import type { Connection, Parameter } from "./Connection.ts"
import { checkVersion } from "./format.ts"
import { Shards } from "./Shards.ts"

/** Knows for which leases no one else can have written a row, so that their commits need not compare. */
class SoleWriters {
  readonly #connection: Connection
  /** By shard id. `data_version` changes when another connection commits. */
  readonly #leases = new Map<bigint, { readonly fence: number; readonly dataVersion: Parameter }>()

  constructor(connection: Connection) {
    this.#connection = connection
  }

  add(shardId: bigint, fence: number): void {
    this.#leases.set(shardId, { fence, dataVersion: this.#connection.pragma("data_version") })
  }

  has(shardId: bigint, fence: number): boolean {
    const lease = this.#leases.get(shardId)
    return lease?.fence === fence && lease.dataVersion === this.#connection.pragma("data_version")
  }

  /** Rows are being written through this connection, which is an outside edit to every shard but the writer. */
  noteWrite(writer: bigint | undefined): void {
    for (const shardId of this.#leases.keys()) if (shardId !== writer) this.#leases.delete(shardId)
  }
}

export const makeService = (name: string, connection: Connection, attempt: Attempt): Store.Service => {
  const catalog = new Catalog(connection)
  const shards = new Shards(connection)
  const soleWriters = new SoleWriters(connection)

  // A newer release may upgrade the file while this one has it open.
  const inFormat =
    <A>(body: () => A) =>
    (): A => {
      checkVersion(connection)
      return body()
    }
  const reading = <A>(body: () => A): Effect.Effect<A, StoreError> => attempt(() => connection.reading(inFormat(body)))
  const writing = <A>(body: () => A): Effect.Effect<A, StoreError> => attempt(() => connection.writing(inFormat(body)))

  const applyCommit = (lease: Store.Lease, commit: Store.Commit): void => {
    const shardId = shards.checkLease(lease)
    const mustCompare = commit.tables.size > 0 && !soleWriters.has(shardId, lease.fence)
    for (const [path, changes] of commit.tables) {
      const table = catalog.get(path)
      if (mustCompare) table.checkUnchanged(changes)
      if (changes.length > 0) soleWriters.noteWrite(shardId)
      table.applyDistinct(changes)
    }
    shards.apply(shardId, commit)
  }

  return {
    name,
    createTable: (path, schema) =>
      writing(() => {
        if (catalog.has(path)) return false
        catalog.create(path, schema)
        return true
      }),
    tableSchema: (path) => reading(() => Option.fromUndefinedOr(catalog.find(path)?.schema)),
    listTables: reading(() => catalog.paths()),
    lookup: (path, keys) => reading(() => catalog.get(path).lookup(keys)),
    scan: (path, { after, limit }) => reading(() => catalog.get(path).scan(after, limit)),
    write: (path, rows) =>
      writing(() => {
        soleWriters.noteWrite(undefined)
        catalog.get(path).applyInOrder(rows)
      }),
    acquire: (shard) =>
      writing(() => {
        const { id, fence } = shards.acquire(shard)
        soleWriters.add(id, fence)
        return { pipeline: shard.pipeline, shard: shard.shard, fence }
      }),
    readCheckpoint: (shard) => reading(() => shards.readCheckpoint(shard)),
    readTimers: (shard, queue, { from, limit }) => reading(() => shards.readTimers(shard, queue, from, limit)),
    countTimers: (shard, queue) => reading(() => shards.countTimers(shard, queue)),
    readLog: (shard, log, { after, limit }) => reading(() => shards.readLog(shard, log, after, limit)),
    commit: (lease, commit) => writing(() => applyCommit(lease, commit)),
  }
}
