// The only module that calls the driver. It keeps nothing in a session: no setting, lock or prepared statement.
import type { PgConnection } from "@effect/sql-pg"
import * as PgPool from "@effect/sql-pg/PgPool"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Address } from "./Address.ts"
import { arrayTypes, type BinaryArray } from "./arrays.ts"
import { describe, type Failure, failure, reasonOf } from "./failures.ts"

export interface Statement {
  readonly sql: string
  /** A string is the text of a value, whose type the statement gives. */
  readonly params?: ReadonlyArray<string | BinaryArray | null> | undefined
}

/** Select only what no setting of the session can change the form of: text, booleans, `integer` and `float8`. */
export type Row = ReadonlyArray<unknown>

export interface Session {
  readonly rows: (statement: Statement) => Effect.Effect<ReadonlyArray<Row>, Failure>
  /** Sends the statements at once, and stops at the first that fails. */
  readonly batch: (statements: ReadonlyArray<Statement>) => Effect.Effect<ReadonlyArray<PgConnection.Result>, Failure>
}

export interface Database {
  readonly rows: Session["rows"]
  /** `onLostReply` makes the error for a `COMMIT` that may or may not have happened. */
  readonly transaction: <A>(
    body: (session: Session) => Effect.Effect<A, Failure>,
    onLostReply?: (result: A, error: Failure) => Failure,
  ) => Effect.Effect<A, Failure>
}

const BEGIN: ReadonlyArray<Statement> = [
  { sql: "BEGIN ISOLATION LEVEL READ COMMITTED" },
  {
    sql: `SELECT set_config('lock_timeout', '10s', true), set_config('idle_in_transaction_session_timeout', '30s', true),
      set_config('jit', 'off', true),
      CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END`,
  },
]

const MAX_WAIT = "5 minutes"

/** A server that has vanished closes no connection. */
const bounded = <A>(call: Effect.Effect<A, Failure>): Effect.Effect<A, Failure> =>
  Effect.timeoutOrElse(call, {
    duration: MAX_WAIT,
    orElse: () => Effect.fail(failure("Unavailable", `the server did not answer in ${MAX_WAIT}`)),
  })

const rowsOn = (connection: PgConnection.PgConnection, { sql, params }: Statement): ReturnType<Session["rows"]> =>
  bounded(connection.queryValues(sql, params, false))

/** `BEGIN` travels with the first batch, since each round trip waits for a turn of a busy event loop. */
const beginOn = (connection: PgConnection.PgConnection): Session => {
  let pending = BEGIN
  const batch: Session["batch"] = (statements) =>
    Effect.suspend(() => {
      const first = pending
      pending = []
      return Effect.map(bounded(connection.batch([...first, ...statements])), (results) => results.slice(first.length))
    })
  return { batch, rows: (statement) => Effect.andThen(batch([]), rowsOn(connection, statement)) }
}

const fromPool = (pool: PgPool.PgPool): Database => ({
  rows: (statement) => pool.use((connection) => rowsOn(connection, statement)),
  transaction: (body, onLostReply) =>
    pool.use((connection) => {
      const rollBack = connection.query("ROLLBACK", [], false).pipe(
        Effect.interruptible,
        Effect.timeout("5 seconds"),
        Effect.catchCause(() => pool.invalidate(connection)),
      )
      const committed = Effect.tap(
        Effect.suspend(() => body(beginOn(connection))),
        (result) =>
          Effect.mapError(rowsOn(connection, { sql: "COMMIT" }), (error) =>
            // A deferred constraint is the one certain refusal.
            onLostReply === undefined || reasonOf(error) === "Invalid" ? error : onLostReply(result, error),
          ),
      )
      return Effect.onError(committed, () => rollBack)
    }),
})

/** The longest message of PostgreSQL's. */
const MAX_MESSAGE_BYTES = 2 ** 30

const open = (config: PgPool.Config): Effect.Effect<Database, Failure, Scope.Scope> =>
  PgPool.make({
    ...config,
    types: arrayTypes(),
    keepAlive: "10 seconds",
    maxMessageSize: MAX_MESSAGE_BYTES,
    startupParameters: { client_encoding: "UTF8" },
  }).pipe(
    Effect.tap((pool) => pool.use(() => Effect.void)),
    Effect.map(fromPool),
  )

/** Connections that are lost are replaced by the next call. */
export const connect = (
  { config, tlsIsOptional }: Address,
  maxConnections: number,
): Effect.Effect<Database, Failure, Scope.Scope> =>
  Effect.catchIf(
    open({ ...config, maxConnections }),
    (error) => tlsIsOptional && describe(error).includes("does not support TLS"),
    () => open({ ...config, maxConnections, ssl: false }),
  )
