import { expect, it } from "@effect/vitest"
import { LogicalType, TableSchema } from "@weir/core"
import { MemoryStore, Store } from "@weir/runtime"
import { Effect } from "effect"
import { StoreConformance } from "../src/index.ts"

StoreConformance.suite("MemoryStore", {
  open: Effect.map(MemoryStore.make, (store) => ({ connect: Effect.succeed(store) })),
})

it.effect("each use of the layer starts with an empty store", () =>
  Effect.gen(function* () {
    const schema = TableSchema.sorted([{ name: "id", type: LogicalType.simple("string") }], [])
    const create = Store.Store.use((store) => store.createTable("//state", schema)).pipe(
      Effect.provide(MemoryStore.layer),
    )
    expect([yield* create, yield* create]).toEqual([true, true])
  }),
)
