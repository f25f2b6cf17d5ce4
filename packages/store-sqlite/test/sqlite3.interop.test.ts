import { describe, expect, it } from "@effect/vitest"
import { TableSchema } from "@weir/core"
import { Effect } from "effect"
import { execFileSync, spawnSync } from "node:child_process"
import { SqliteStore } from "../src/index.ts"
import { column, filledStore, PATH, refusal, rowCommit, scratchFile, SHARD } from "./support.ts"

const noShell = spawnSync("sqlite3", ["--version"]).status !== 0

const shell = (file: string, sql: string): string =>
  execFileSync("sqlite3", ["-batch", "-bail", file], { input: sql, encoding: "utf8" }).trim()

const KEYS = [
  [null, null],
  [5, "a"],
  [2n ** 53n + 1n, "b"],
  [2n ** 63n, "c"],
  [2n ** 64n - 1n, "d"],
]

const storeOfHits = Effect.gen(function* () {
  const file = scratchFile()
  const store = yield* SqliteStore.make({ file })
  const key = [column("item_id", "uint64"), column("hit_id", "string")]
  yield* store.createTable(PATH, TableSchema.sorted(key, [column("score", "double"), column("seen", "boolean")]))
  yield* store.write(PATH, KEYS.map((cells, index) => ({ key: cells, values: [index / 2, index > 1] })).toReversed())
  return { file, store }
})

describe.skipIf(noShell)("the sqlite3 shell", () => {
  it.effect("R1: reads a table, in key order, while the store is open", () =>
    Effect.gen(function* () {
      const { file } = yield* storeOfHits
      expect(shell(file, `.headers on\nSELECT * FROM "${PATH}"`).split("\n")).toEqual([
        "item_id|hit_id|score|seen",
        "-Inf|-Inf|0.0|0",
        "5|a|0.5|0",
        "9007199254740993|b|1.0|1",
        "09223372036854775808|c|1.5|1",
        "18446744073709551615|d|2.0|1",
      ])
      const where = (condition: string): string => shell(file, `SELECT score FROM "${PATH}" WHERE ${condition}`)
      expect(where("item_id = 5")).toBe("0.5")
      expect(where("hit_id = 'b'")).toBe("1.0")
      expect(where("item_id = '18446744073709551615'")).toBe("2.0")
      expect(where("item_id > 9007199254740993 AND seen")).toBe("1.5\n2.0")
      expect(where("hit_id = -9e999")).toBe("0.0")
      expect(shell(file, "PRAGMA integrity_check")).toBe("ok")
    }),
  )

  it.effect("F18: edits a row during a run, and the commit that would overwrite it is a Conflict", () =>
    Effect.gen(function* () {
      const { file, store } = yield* filledStore
      const lease = yield* store.acquire(SHARD)
      yield* store.commit(lease, rowCommit(["a"], [1], [2]))
      shell(file, `UPDATE "${PATH}" SET count = 100 WHERE id = 'a'`)
      expect(yield* refusal(store.commit(lease, rowCommit(["a"], [2], [3])))).toMatch(
        /^Conflict.*to\/state.*\(id="a"\)/,
      )
      yield* store.commit(lease, rowCommit(["a"], [100], [101]))
      expect(shell(file, `SELECT count FROM "${PATH}"`)).toBe("101")
    }),
  )

  it.effect("copies an open store with VACUUM INTO, and the copy is a store", () =>
    Effect.gen(function* () {
      const { file, store } = yield* storeOfHits
      shell(file, `VACUUM INTO '${file}.copy'`)
      const copy = yield* SqliteStore.make({ file: `${file}.copy`, create: false })
      expect(yield* copy.lookup(PATH, KEYS)).toEqual(yield* store.lookup(PATH, KEYS))
      yield* copy.acquire(SHARD)
      expect(shell(`${file}.copy`, "PRAGMA journal_mode")).toBe("wal")
    }),
  )
})
