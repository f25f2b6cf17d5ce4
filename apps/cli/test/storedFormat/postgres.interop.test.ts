import { readFileSync } from "node:fs"
import { join } from "node:path"
import { PostgresStore } from "@weir/store-postgres"
import { Effect } from "effect"
import { describe, expect } from "vitest"
import { emptyDatabase, noPostgres, psql } from "../../../../packages/store-postgres/test/support.ts"
import { SHOP } from "./shopResult.ts"
import { shopSuite } from "./shopSuite.ts"

describe.skipIf(noPostgres)("a PostgreSQL store of format 1 with every kind of record", () =>
  shopSuite(() =>
    Effect.sync(() => {
      const url = emptyDatabase()
      const dump = readFileSync(join(SHOP, "postgres.sql"), "utf8")
      expect(psql(url, `${dump}SELECT count(*) FROM weir_store.timer_packs`)).toMatch(/\n[1-9]$/)
      return { url, connect: PostgresStore.make({ url }) }
    }),
  ),
)
