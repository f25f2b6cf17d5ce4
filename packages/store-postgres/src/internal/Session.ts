import type { PgConnection } from "@effect/sql-pg"
import type * as Effect from "effect/Effect"
import type { BinaryArray } from "./arrays.ts"
import type { Failure } from "./failures.ts"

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
