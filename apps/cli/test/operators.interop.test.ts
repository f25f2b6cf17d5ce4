import { PostgresStore } from "@weir/store-postgres"
import { Effect } from "effect"
import { describe } from "vitest"
import { emptyDatabase, noPostgres } from "../../../packages/store-postgres/test/support.ts"
import { operatorSuite } from "./operatorSuite.ts"

describe.skipIf(noPostgres)("on PostgreSQL", () =>
  operatorSuite(Effect.suspend(() => PostgresStore.make({ url: emptyDatabase() }))),
)
