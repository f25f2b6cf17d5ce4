// A commit locks its shard's row first of all, so once a new owner has changed that row, every old commit has ended.
import type { Store } from "@weir/runtime"
import * as Effect from "effect/Effect"
import type { Database } from "./Database.ts"
import { type Failure, failure, LOCK_NOT_AVAILABLE, NOT_PERMITTED, sqlState } from "./failures.ts"
import { isShard } from "./shards.ts"
import { statement } from "./sql.ts"

const MAX_EVICTIONS = 4

export const shardLabel = ({ pipeline, shard }: Store.Shard): string =>
  `shard ${shard} of the pipeline ${JSON.stringify(pipeline)}`

const raiseFence = (database: Database, { pipeline, shard }: Store.Shard): Effect.Effect<Store.Lease, Failure> =>
  database.transaction((session) =>
    Effect.map(
      session.batch([
        { sql: "SET LOCAL lock_timeout = '1s'" },
        // A row that is being inserted is invisible, so `evict` cannot find a first owner that is paused here.
        { sql: "SET LOCAL idle_in_transaction_session_timeout = '5s'" },
        {
          sql: `INSERT INTO weir_store.shards AS s (pipeline, shard, fence) VALUES ($1, $2, 1)
            ON CONFLICT (pipeline, shard) DO UPDATE SET fence = s.fence + 1 RETURNING fence::float8`,
          params: [pipeline, String(shard)],
        },
      ]),
      ([, , { rows }]) => ({ pipeline, shard, fence: rows[0].fence as number }),
    ),
  )

/** Ends the session whose transaction holds the shard's row. Its owner may be paused, or its machine gone. */
const evict = (database: Database, shard: Store.Shard): Effect.Effect<unknown, Failure> => {
  const terminate = statement(
    (parameters) => `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
      WHERE backend_xid = (SELECT xmax FROM weir_store.shards WHERE ${isShard(parameters, shard)})`,
  )
  const problem = `a session of another role holds ${shardLabel(shard)}. Run all instances as one role`
  return Effect.mapError(database.rows(terminate), (error) =>
    sqlState(error) === NOT_PERMITTED ? failure("Unavailable", problem, error) : error,
  )
}

export const acquire = (database: Database, shard: Store.Shard): Effect.Effect<Store.Lease, Failure> => {
  const isHeld = (error: Failure): boolean => sqlState(error) === LOCK_NOT_AVAILABLE
  return raiseFence(database, shard).pipe(
    Effect.tapError((error) => (isHeld(error) ? evict(database, shard) : Effect.void)),
    Effect.retry({ while: isHeld, times: MAX_EVICTIONS }),
  )
}
