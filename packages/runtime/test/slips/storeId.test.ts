import { Effect, Layer } from "effect"
import { expect, it } from "vitest"
import { SqliteStore } from "../../../store-sqlite/src/index.ts"
import { Engine, InputError, MemoryStore, Source, Store } from "../../src/index.ts"
import { folder } from "../files/support.ts"
import { copying } from "./support.ts"

/** The id with which a shared run on this store asks to join its group. */
const idOf = (store: Layer.Layer<Store.Store, unknown>): Promise<string> => {
  const group = (_, { storeId }) => ({
    join: Effect.flatMap(storeId, (message) => Effect.fail(new InputError({ message }))),
  })
  const source = Source.layer("in", { group, open: () => Effect.succeed([]) })
  return Engine.run(copying, { share: true }).pipe(
    Effect.provide([store, source]),
    Effect.catchTag("InputError", ({ message }) => Effect.succeed(message)),
    Effect.runPromise,
  )
}

it("instances that start together on one store have one id, and each memory store has its own", async () => {
  const store = Layer.succeed(Store.Store, Effect.runSync(MemoryStore.make))
  const ids = await Promise.all([store, store, store, MemoryStore.layer].map(idOf))
  expect(ids.map((id) => id === ids[0])).toEqual([true, true, true, false])
})

it("a SQLite file keeps its id, and another file or a copy has another", async () => {
  const path = folder()
  const at = (name: string) => idOf(SqliteStore.layer({ file: path(name) }))
  const first = await at("a.db")
  await Effect.runPromise(SqliteStore.backup({ file: path("a.db"), to: path("copy.db") }))
  expect([await at("a.db"), await at("b.db"), await at("copy.db")].map((id) => id === first)).toEqual([
    true,
    false,
    false,
  ])
})
