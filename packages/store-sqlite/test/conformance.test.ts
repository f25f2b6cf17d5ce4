import { StoreConformance } from "@weir/testing"
import { Effect } from "effect"
import { SqliteStore } from "../src/index.ts"
import { scratchFile } from "./support.ts"

StoreConformance.suite("SqliteStore", {
  open: Effect.sync(() => ({ connect: SqliteStore.make({ file: scratchFile() }) })),
})
