// How much a range read costs. The conformance suite checks what it gives.
import { describe, expect, it } from "@effect/vitest"
import { LogicalType, TableSchema } from "@weir/core"
import type { Store } from "@weir/runtime"
import * as Effect from "effect/Effect"
import { PostgresStore } from "../src/index.ts"
import { parseAddress } from "../src/internal/Address.ts"
import { Catalog } from "../src/internal/Catalog.ts"
import { connect, type Database } from "../src/internal/Database.ts"
import { readRanges } from "../src/internal/ranges.ts"
import { column, PATH } from "./rows.ts"
import { emptyDatabase, noPostgres, psql } from "./support.ts"

const ROWS_READ = {
  sql: "SELECT (seq_tup_read + idx_tup_fetch)::integer FROM pg_stat_xact_user_tables WHERE relname = 'counts'",
}

/** Gives the rows of the ranges, and how many rows the server has read for them. */
const measured = Effect.fnUntraced(function* (database: Database, ranges: ReadonlyArray<Store.RowRange>) {
  let read = 0
  const transaction: Database["transaction"] = (body) =>
    database.transaction(
      Effect.fnUntraced(function* (session) {
        const [[before]] = yield* session.rows(ROWS_READ)
        const result = yield* body(session)
        read += Number((yield* session.rows(ROWS_READ))[0][0]) - Number(before)
        return result
      }),
    )
  const table = yield* new Catalog(database).remembered(PATH)
  return { found: yield* readRanges({ ...database, transaction }, table, ranges), read }
})

const LENGTH = 30_000

/** For each type of entry column, SQL for the value of row `n`, and its cell. */
const ENTRIES = {
  int64: ["n", (n: number) => n],
  string: ["lpad(n::text, 6, '0')", (n: number) => String(n).padStart(6, "0")],
  timestamp: ["to_timestamp(n)", (n: number) => n * 1e6],
  double: ["n / 4.0", (n: number) => n / 4],
} as const

const CASES = Object.keys(ENTRIES).flatMap((type) => [true, false].map((nullable) => ({ type, nullable })))

describe.skipIf(noPostgres)("range reads", () => {
  it.live.each(CASES)("read little of a long key of $type, nullable: $nullable", ({ type, nullable }) =>
    Effect.gen(function* () {
      const url = emptyDatabase()
      const [sql, cellOf] = ENTRIES[type]
      const keys = Object.entries({ hash: "uint64", id: "string", flag: "boolean", at: type, tie: "int64" })
        .map(([name, of]) => column(name, of))
        .map((each) => (nullable ? each : { ...each, type: LogicalType.base(each.type) }))
      yield* (yield* PostgresStore.make({ url })).createTable(
        PATH,
        TableSchema.sorted(keys, [column("count", "int64")]),
      )
      // The statistics are from before the key grew, and say that each key has one row.
      psql(
        url,
        `ALTER TABLE counts SET (autovacuum_enabled = false);
        INSERT INTO counts SELECT n + 10, n, true, ${sql}, 0, n FROM generate_series(1, 2000) AS n; ANALYZE counts;
        INSERT INTO counts SELECT 7, ${nullable ? "NULL" : "'hot'"}, true, ${sql}, 0, n FROM generate_series(1, ${LENGTH}) AS n`,
      )
      const database = yield* connect(parseAddress(url, {}), 1)
      const prefix = [7, nullable ? null : "hot", true]
      const bound = { cells: [cellOf(9000), 0], inclusive: false }
      for (const [range, counts] of [
        [{ prefix }, [1, 2, 3]],
        [{ prefix: prefix.slice(0, 2), reverse: true }, [LENGTH, LENGTH - 1, LENGTH - 2]],
        [{ prefix, lower: bound }, [9001, 9002, 9003]],
        [{ prefix, upper: bound, reverse: true }, [8999, 8998, 8997]],
      ] as const) {
        const { found, read } = yield* measured(database, [{ ...range, limit: 3 }])
        expect(found[0].map((row) => row.at(-1))).toEqual(counts)
        expect(read).toBe(3)
      }
    }),
  )

  it.live("are right in an adopted table with no hash, another collation and narrow types", () =>
    Effect.gen(function* () {
      const url = emptyDatabase()
      psql(
        url,
        `CREATE TABLE counts (id text, at smallint, count bigint, PRIMARY KEY (id, at));
        INSERT INTO counts VALUES ('a', 1, 1), ('a', 2, 2), ('B', 1, 3)`,
      )
      const store = yield* PostgresStore.make({ url })
      const [keys, values] = [[column("id", "string"), column("at", "int64")], [column("count", "int64")]]
      yield* store.createTable(PATH, TableSchema.sorted(keys, values))
      const found = yield* store.readRanges(PATH, [
        { prefix: [], limit: 2 },
        { prefix: ["a"], upper: { cells: [1e9], inclusive: true }, reverse: true, limit: 1 },
        { prefix: ["a"], lower: { cells: [1e9], inclusive: true }, limit: 1 },
        { prefix: ["\0"], limit: 1 },
      ])
      expect(found.map((rows) => rows.map((row) => row[2]))).toEqual([[3, 1], [2], [], []])

      psql(url, "CREATE TABLE hashed AS TABLE counts")
      const hash = { ...column("hash", "uint64"), expression: "farm_hash(id)" }
      yield* store.createTable("//hashed", TableSchema.sorted([hash, ...keys], values))
      const rows = (yield* store.scan("//hashed", { limit: 9 })).filter((row) => row[1] === "a")
      const ranges = [rows[0][0], 1].map((cell) => ({ prefix: [cell, "a"], reverse: true, limit: 1 }))
      expect(yield* store.readRanges("//hashed", ranges)).toEqual([[rows[1]], []])
    }),
  )
})
