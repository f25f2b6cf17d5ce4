import { describe, it } from "@effect/vitest"
import { PostgresStore } from "@weir/store-postgres"
import { Effect } from "effect"
import { emptyDatabase, noPostgres } from "../../../packages/store-postgres/test/support.ts"
import { database } from "../test/nexmark/sql.ts"
import { EVENTS, expectResult, MAIN_QUERIES } from "../test/nexmark/support.ts"

const { answer } = database(EVENTS)

describe.skipIf(noPostgres)("Nexmark on PostgreSQL", () => {
  it.live.each(MAIN_QUERIES)("%s gives the rows that SQL does", (query) =>
    Effect.provide(expectResult(query, EVENTS, answer(query)), PostgresStore.layer({ url: emptyDatabase() })),
  )
})
