// Counts that stop at a limit, for the status.
import type { Store } from "@weir/runtime"
import * as Effect from "effect/Effect"
import type { Database } from "./Database.ts"
import type { Failure } from "./failures.ts"
import { queueId } from "./shards.ts"
import { bound, type Parameters, statement } from "./sql.ts"
import type { Table } from "./Table.ts"

const countUpTo = (
  database: Database,
  limit: number,
  from: (parameters: Parameters) => string,
): Effect.Effect<number, Failure> => {
  const query = statement(
    (p) => `SELECT count(*)::float8 FROM (SELECT 1 FROM ${from(p)} LIMIT ${bound(limit)}) AS found`,
  )
  return Effect.map(database.rows(query), ([[count]]) => count as number)
}

export const countRowsUpTo = (database: Database, table: Table, limit: number): Effect.Effect<number, Failure> =>
  countUpTo(database, limit, () => table.sql)

export const countTimersUpTo = (
  database: Database,
  shard: Store.Shard,
  queue: string,
  limit: number,
): Effect.Effect<number, Failure> =>
  countUpTo(database, limit, (p) => `weir_store.timers WHERE queue_id = ${queueId(p, shard, queue)}`)
