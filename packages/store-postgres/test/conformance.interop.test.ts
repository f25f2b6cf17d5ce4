import { StoreConformance } from "@weir/testing"
import * as Effect from "effect/Effect"
import { describe } from "vitest"
import { PostgresStore } from "../src/index.ts"
import { freshDatabase, noPostgres } from "./support.ts"

describe.skipIf(noPostgres)("on a real server", () => {
  StoreConformance.suite("PostgresStore", {
    open: Effect.map(freshDatabase, (url) => ({ connect: PostgresStore.make({ url }) })),
  })
})
