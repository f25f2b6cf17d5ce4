import { MemoryStore, Store } from "@weir/runtime"
import { Effect } from "effect"
import { expect, it } from "vitest"
import { schemaAt } from "../src/StateTable.ts"

const refusalIn = (name) =>
  Store.Store.use((store) => Effect.flip(schemaAt({ ...store, name }, "//shop/users"))).pipe(
    Effect.map(({ message }) => message),
    Effect.provide(MemoryStore.layer),
    Effect.runPromise,
  )

it("a missing table's message says that PostgreSQL can adopt one, and only there", async () => {
  expect(await refusalIn("postgres://me@db:5432/shop")).toMatch(/weir table create DIR.*\n.*adopts a table or view/)
  expect(await refusalIn("/data/weir.db")).not.toContain("adopts")
})
