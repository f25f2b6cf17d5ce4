// Finds out why a statement is not answered. The server is asked over another connection, since a connection that has
// gone silent looks just like one whose statement is slow.
import { Waits } from "@weir/runtime"
import * as Effect from "effect/Effect"
import type { Row, Session, Statement } from "./Session.ts"
import { describe, type Failure, failure, sqlState } from "./failures.ts"
import type { Transport } from "./Transport.ts"

export const FOR_STANDBY = "a commit waits for a synchronous standby. See pg_stat_replication"

const CHECK_SECONDS = 5
/** With `CHECK_SECONDS`, this keeps the first log line within ten seconds. */
const PROBE_SECONDS = 3

/** How long a connection may be silent if the server knows of no statement on it, cannot be reached, or will not say. */
const PATIENCE_SECONDS = { idle: 10, unreachable: 30, unknown: 300 }

/** What the session `a` waits for, as `explain` takes it. */
const ACTIVITY = "a.wait_event_type, a.wait_event, array_to_string(pg_blocking_pids(a.pid), ', ')"

const explain = ([type, event, blockers]: Row): string => {
  if (event === "SyncRep") return FOR_STANDBY
  if (type === "Lock") return `a statement waits for a lock that the server's process ${blockers} holds`
  return "the server is still running a statement"
}

/** Runs a statement on a new connection. */
export type Probe = (statement: Statement) => ReturnType<Session["rows"]>

interface Finding {
  readonly cause: string
  /** Set unless the server is at work on the statement. */
  readonly silence?: keyof typeof PATIENCE_SECONDS
}

const SILENT = "the connection has gone silent"

const examine = (probe: Probe, { tag }: Transport): Effect.Effect<Finding> =>
  probe({
    sql: `SELECT ${ACTIVITY}, current_setting('track_activities')::boolean, a.pid IS NOT NULL FROM (SELECT) AS one
      LEFT JOIN pg_stat_activity AS a ON starts_with(a.query, $1) AND a.wait_event_type IS DISTINCT FROM 'Client'`,
    params: [tag],
  }).pipe(
    Effect.map(([row]): Finding => {
      const [isTracked, isAtWork] = row.slice(-2)
      if (isAtWork) return { cause: explain(row) }
      return isTracked
        ? { cause: SILENT, silence: "idle" }
        : { cause: "a statement is not answered", silence: "unknown" }
    }),
    Effect.catch((error) =>
      Effect.succeed<Finding>({
        cause: `a statement is not answered, and a new connection fails: ${describe(error)}`,
        silence: sqlState(error) === undefined ? "unreachable" : "unknown",
      }),
    ),
    Effect.timeoutOrElse({
      duration: PROBE_SECONDS * 1000,
      orElse: () => Effect.succeed<Finding>({ cause: `${SILENT}, and so is a new one`, silence: "unreachable" }),
    }),
  )

/** The server may never learn that the client has left, and would keep the transaction's locks. */
const endSession = (probe: Probe, { tag }: Transport): Effect.Effect<void> =>
  probe({
    sql: `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
      WHERE starts_with(query, $1) AND xact_start IS NOT NULL AND wait_event_type = 'Client'`,
    params: [tag],
  }).pipe(Effect.timeout(PROBE_SECONDS * 1000), Effect.ignore)

/** Reports what `findCause` gives, every few seconds for as long as the call lasts. */
export const reporting = <A, R>(
  name: string,
  call: Effect.Effect<A, Failure, R>,
  findCause: Effect.Effect<string>,
): Effect.Effect<A, Failure, R> =>
  Waits.track((waiting) => {
    const report = Effect.flatMap(findCause, (cause) => waiting(failure("Unavailable", `${name}: ${cause}`)))
    return Effect.raceFirst(call, Effect.forever(Effect.delay(report, CHECK_SECONDS * 1000)))
  })

/** Makes the `findCause` of one call. It calls `drop` once the connection has been silent for too long. */
export const diagnosis = (probe: Probe, transport: Transport, drop: (reason: Error) => void): Effect.Effect<string> => {
  let aliveAt = performance.now()
  return Effect.gen(function* () {
    const { cause, silence }: Finding = transport.isQuiet
      ? yield* examine(probe, transport)
      : { cause: "a statement or its result is still on its way" }
    if (silence === undefined || !transport.isQuiet) aliveAt = performance.now()
    else if (performance.now() - aliveAt >= PATIENCE_SECONDS[silence] * 1000) {
      if (silence === "idle") yield* endSession(probe, transport)
      drop(new Error(cause))
    }
    return cause
  })
}

/** A commit locks its shard's row first, so the row names the transaction of any process that is committing. */
export const commitWaits = (
  database: Pick<Session, "rows"> & { readonly name: string },
  pipeline: string,
): Effect.Effect<Array<{ readonly cause: string; readonly startedAt: number }>, Failure> => {
  const sql = `SELECT ${ACTIVITY}, extract(epoch FROM clock_timestamp() - a.xact_start)::float8
    FROM weir_store.shards AS s JOIN pg_stat_activity AS a ON a.backend_xid = s.xmax
    WHERE s.pipeline = $1 AND (a.wait_event = 'SyncRep' OR a.wait_event_type = 'Lock')
      AND a.xact_start < clock_timestamp() - interval '2 seconds' ORDER BY a.xact_start`
  return Effect.map(database.rows({ sql, params: [pipeline] }), (rows) =>
    rows.map((row) => ({
      cause: `${database.name}: ${explain(row)}`,
      startedAt: Math.round(Date.now() - 1000 * (row.at(-1) as number)),
    })),
  )
}
