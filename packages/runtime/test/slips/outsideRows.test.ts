import { Column, Computation, Pipeline, RuntimeContext, StateDescriptors } from "@weir/core"
import { Effect, Option } from "effect"
import { describe, expect, it } from "vitest"
import { SqliteStore } from "../../../store-sqlite/src/index.ts"
import { Engine, MemoryStore, Source, Store } from "../../src/index.ts"
import { folder } from "../files/support.ts"
import { In, key } from "./support.ts"

const value = { count: Column.Int32.required }
const Row = StateDescriptors.external("/row", { count: Column.Int32 })
const Entries = StateDescriptors.map("/entries", { key: { label: Column.String.required }, value })

/** `handle` gives what the handler finds in both states for some keys. It then writes to both. */
const start = Effect.fnUntraced(function* (store: Store.Service) {
  const [seen, waiting]: Array<Array<any>> = [[], []]
  const reads = { count: 0 }
  const onMessage = Effect.fnUntraced(function* (message) {
    const [row, entries] = [
      yield* RuntimeContext.getState(Row, message),
      yield* RuntimeContext.getState(Entries, message),
    ]
    seen.push([(yield* row.getOrDefault).count, Option.getOrNull(yield* entries.get("a"))?.count ?? null])
    if (message.payload.id > 100) yield* Effect.andThen(row.set({ count: 0 }), entries.set("a", { count: 0 }))
  })
  const tables = { "/row": "//row", "/entries": "//entries" }
  const job = Computation.make("job", { inputs: [In], key, states: [Row, Entries], tables, onMessage })
  let position = 0
  const read = () =>
    Effect.sync(() => ({
      position: `${(position += waiting.length)}`,
      rows: waiting.splice(0),
      status: "waiting",
      locate: () => "",
    }))
  const counted =
    (call) =>
    (...given) => (reads.count++, call(...given))
  const engine = yield* Engine.start(Pipeline.make("p", { sources: [In], computations: [job] }), {
    createTables: true,
  }).pipe(
    Effect.provide(Source.layer("in", { open: () => Effect.succeed([{ id: "0", name: "in", read }]) })),
    Effect.provideService(Store.Store, {
      ...store,
      lookup: counted(store.lookup),
      readRanges: counted(store.readRanges),
    }),
  )
  const handle = (...ids: Array<number>) => {
    waiting.push(...ids.map((id) => [id, null]))
    return Effect.map(engine.catchUp, () => seen.splice(0))
  }
  return { handle, reads }
})

const oneMemoryStore = Effect.map(MemoryStore.make, (store) => [store, store])

const sqlite = (connections: number) =>
  Effect.suspend(() => {
    const open = SqliteStore.make({ file: folder()("state.db") })
    return Effect.map(Effect.replicateEffect(open, connections), (stores) => [stores[0], stores.at(-1)])
  })

describe.each([
  ["the memory store", oneMemoryStore, true],
  ["SQLite, through the same connection", sqlite(1), true],
  ["SQLite, through another connection", sqlite(2), true],
  [
    "a store that cannot tell who has written",
    Effect.map(oneMemoryStore, ([store]) => [{ ...store, isSoleWriter: undefined }, store]),
    false,
  ],
])("on %s", (_, stores, canTell) => {
  it("a row that is inserted into a table that was empty is seen when its key is first read", () =>
    Effect.gen(function* () {
      const [own, other] = yield* stores
      const { handle, reads } = yield* start(own)
      expect(yield* handle(1)).toEqual([[null, null]])
      // So large a commit goes to SQLite's writing thread, whose writes are the run's own.
      yield* handle(...Array.from({ length: 5100 }, (_, index) => 101 + index))
      expect(yield* handle(2)).toEqual([[null, null]])
      expect(reads.count === 0).toBe(canTell)
      yield* other.write("//row", [{ key: [3], values: [5] }])
      yield* other.write("//entries", [{ key: [3, "a"], values: [6] }])
      expect(yield* handle(3, 101)).toEqual([
        [5, 6],
        [0, 0],
      ])
    }).pipe(Effect.scoped, Effect.runPromise))
})
