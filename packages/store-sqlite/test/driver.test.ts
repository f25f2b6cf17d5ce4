import { expect, it } from "@effect/vitest"
import { TableSchema } from "@weir/core"
import { Effect } from "effect"
import { column, filledStore, outsider, rowCommit, SHARD } from "./support.ts"

it.effect("SQLite is at least 3.51.3, before which a reset of the log could corrupt the file", () =>
  Effect.gen(function* () {
    const user = yield* outsider((yield* filledStore).file)
    const [major, minor, patch] = (user.rows("SELECT sqlite_version()")[0][0] as string).split(".").map(Number)
    expect(major * 1e6 + minor * 1e3 + patch).toBeGreaterThanOrEqual(3_051_003)
  }),
)

it.effect("a text that has a NUL is read whole, and one that is not UTF-8 does not abort the process", () =>
  Effect.gen(function* () {
    const user = yield* outsider((yield* filledStore).file)
    expect(user.rows("SELECT CAST(x'61ff' AS TEXT), CAST(x'610062' AS TEXT)")).toEqual([["a\ufffd", "a\0b"]])
  }),
)

it.effect("doubles that are close to an integer, and texts with NUL, are stored whole", () =>
  Effect.gen(function* () {
    const { store } = yield* filledStore
    yield* store.createTable("//t", TableSchema.sorted([column("id", "string")], [column("value", "double")]))
    const rows = [-0, 1e-20, 3, -1 + 2 ** -53].map((value, index) => ({ key: [`a\0${index}`], values: [value] }))
    yield* store.write("//t", rows)
    expect(yield* store.scan("//t", { limit: 9 })).toEqual(rows.map(({ key, values }) => [...key, ...values]))
    const append = [{ last: 1, messages: "a\0b" }]
    const logs = new Map([["log", { append, trimThrough: 0 }]])
    yield* store.commit(yield* store.acquire(SHARD), { ...rowCommit([], null, null), tables: new Map(), logs })
    expect(yield* store.readLog(SHARD, "log", { after: 0, limit: 9 })).toEqual(append)
  }),
)
