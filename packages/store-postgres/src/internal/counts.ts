import * as Effect from "effect/Effect"
import type { Database } from "./Database.ts"
import type { Failure } from "./failures.ts"
import { bound } from "./sql.ts"
import type { Table } from "./Table.ts"

export const countRows = (database: Database, table: Table, limit: number): Effect.Effect<number, Failure> => {
  const sql = `SELECT count(*)::float8 FROM (SELECT 1 FROM ${table.sql} LIMIT ${bound(limit)}) AS found`
  return Effect.map(database.rows({ sql }), ([[count]]) => count as number)
}
