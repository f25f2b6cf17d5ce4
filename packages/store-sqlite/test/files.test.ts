import { describe, expect, it } from "@effect/vitest"
import { Store } from "@weir/runtime"
import { Effect, Fiber } from "effect"
import { DatabaseSync } from "@photostructure/sqlite"
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs"
import { dirname, join, resolve } from "node:path"
import { scratchFolder } from "../../../test-support/files.ts"
import { SqliteStore } from "../src/index.ts"
import { busyRetry } from "../src/internal/attempt.ts"
import { openStore } from "../src/internal/open.ts"
import { makeService } from "../src/internal/service.ts"
import { filledStore, outsider, PATH, refusal, rowCommit, scratchFile, SCHEMA, SHARD } from "./support.ts"

const databaseWith = (sql: string): string => {
  const file = scratchFile()
  const database = new DatabaseSync(file)
  database.exec(sql)
  database.close()
  return file
}

describe("opening", () => {
  it.effect("the layer makes the file, and leaves it alone in its folder when it closes", () =>
    Effect.gen(function* () {
      const file = scratchFile("a b?mode=ro#'%41.db")
      const store = yield* Store.Store.use((opened) => Effect.as(opened.createTable(PATH, SCHEMA), opened)).pipe(
        Effect.provide(SqliteStore.layer({ file })),
      )
      expect(store.name).toBe(file)
      expect(readdirSync(dirname(file))).toEqual(["a b?mode=ro#'%41.db"])
      expect(yield* refusal(store.listTables)).toBe(`Failed: SQLite store ${file}: it is closed`)
      expect(yield* (yield* SqliteStore.make({ file, create: false })).listTables).toEqual([PATH])
    }),
  )

  it.effect("a name that looks like a URI is a path", () =>
    Effect.gen(function* () {
      for (const file of [":memory:", "file:absent.db?mode=memory"]) {
        const message = yield* refusal(SqliteStore.make({ file, create: false }))
        expect(message).toContain(`${resolve(file)}: there is no such file`)
      }
    }),
  )

  it.effect("without create, no file and no store appears", () =>
    Effect.gen(function* () {
      const file = scratchFile()
      expect(yield* refusal(SqliteStore.make({ file, create: false }))).toContain(`${file}: there is no such file`)
      expect(existsSync(file)).toBe(false)
      const foreign = databaseWith("CREATE TABLE mine (a)")
      const bytes = readFileSync(foreign)
      expect(yield* refusal(SqliteStore.make({ file: foreign, create: false }))).toMatch(/^Format.*holds no Weir store/)
      expect(readFileSync(foreign)).toEqual(bytes)
    }),
  )

  it.effect("a missing folder, or a folder in the file's place, is named", () =>
    Effect.gen(function* () {
      const folder = scratchFolder()
      const file = join(folder, "absent", "store.db")
      expect(yield* refusal(SqliteStore.make({ file }))).toContain(`${file}: there is no folder ${dirname(file)}`)
      expect(yield* refusal(SqliteStore.make({ file: folder }))).toContain(`${folder}: it is a folder`)
    }),
  )

  it.effect("a file that is not SQLite is refused and left as it was", () =>
    Effect.gen(function* () {
      for (const content of ['{"a":1}\n', '{"a":1}\n'.repeat(1000), "x"]) {
        const file = scratchFile()
        writeFileSync(file, content)
        const message = yield* refusal(SqliteStore.make({ file }))
        expect(message).toContain(`Format: SQLite store ${file}: the file is not a SQLite database`)
        expect(readFileSync(file, "utf8")).toBe(content)
      }
    }),
  )

  it.effect("a damaged file is reported as such", () =>
    Effect.gen(function* () {
      const { file } = yield* Effect.scoped(filledStore)
      writeFileSync(file, readFileSync(file).fill(0xff, 4096))
      expect(yield* refusal(SqliteStore.make({ file }))).toContain(`Format: SQLite store ${file}: the file is damaged`)
    }),
  )

  it.effect("a UTF-16 database is refused, since its text sorts otherwise", () =>
    Effect.gen(function* () {
      const file = databaseWith("PRAGMA encoding = 'UTF-16le'; CREATE TABLE mine (a)")
      expect(yield* refusal(SqliteStore.make({ file }))).toMatch(/^Format.*UTF-16/)
    }),
  )

  it.effect.each(["mine", "main.mine"])("the store shares a file with the user's table and a view of %s", (name) =>
    Effect.gen(function* () {
      const file = databaseWith(`
        PRAGMA user_version = 7; PRAGMA application_id = 9;
        CREATE TABLE mine (a); INSERT INTO mine VALUES (5); CREATE VIEW seen AS SELECT a FROM ${name}`)
      const store = yield* SqliteStore.make({ file })
      yield* store.createTable(PATH, SCHEMA)
      yield* store.commit(yield* store.acquire(SHARD), rowCommit(["a"], null, [1]))
      expect(yield* store.lookup(PATH, [["a"]])).toEqual([[1]])
      expect(yield* store.listTables).toEqual([PATH])
      expect(yield* refusal(store.createTable("mine", SCHEMA))).toMatch(/^Invalid.*"mine".*Weir did not create/)
      const user = yield* outsider(file)
      expect(user.rows("SELECT a FROM seen")).toEqual([[5n]])
      expect([user.pragma("user_version"), user.pragma("application_id")]).toEqual([7, 9])
    }),
  )
})

describe("locks", () => {
  it.effect("while another writer holds the file, opening and reading work and writing is Unavailable", () =>
    Effect.gen(function* () {
      const { file } = yield* filledStore
      const writer = yield* outsider(file)
      writer.exec(`BEGIN IMMEDIATE; DELETE FROM "${PATH}"`)
      const store = yield* SqliteStore.make({ file, busyTimeout: "50 millis" })
      expect(yield* store.lookup(PATH, [["a"]])).toEqual([[1]])
      expect(yield* store.countTimers(SHARD, "queue", Infinity)).toBe(0)
      expect(yield* refusal(store.acquire(SHARD))).toContain(`Unavailable: SQLite store ${file}: another process`)
      writer.exec("ROLLBACK")
      expect((yield* store.acquire(SHARD)).fence).toBe(1)
    }),
  )

  it.effect("a write waits for the lock without stopping other fibers", () =>
    Effect.gen(function* () {
      const { file, store } = yield* filledStore
      const writer = yield* outsider(file)
      writer.exec("BEGIN IMMEDIATE")
      const write = store.write(PATH, [{ key: ["a"], values: [2] }])
      const waiting = yield* Effect.forkChild(write, { startImmediately: true })
      expect(yield* store.lookup(PATH, [["a"]])).toEqual([[1]])
      writer.exec("COMMIT")
      yield* Fiber.join(waiting)
      expect(yield* store.lookup(PATH, [["a"]])).toEqual([[2]])
    }),
  )

  it.effect("creating a store waits for a writer of a file that has no write-ahead log yet", () =>
    Effect.gen(function* () {
      const file = databaseWith("CREATE TABLE mine (a)")
      const writer = yield* outsider(file)
      writer.exec("BEGIN IMMEDIATE; INSERT INTO mine VALUES (1)")
      const waiting = yield* Effect.forkChild(SqliteStore.make({ file }), { startImmediately: true })
      writer.exec("COMMIT")
      expect(yield* (yield* Fiber.join(waiting)).createTable(PATH, SCHEMA)).toBe(true)
    }),
  )
})

describe("durability", () => {
  it("commits go through a write-ahead log that is synced in full", () => {
    const file = scratchFile()
    for (const create of [true, false]) {
      const connection = openStore(file, create)
      const names = ["journal_mode", "synchronous", "fullfsync", "checkpoint_fullfsync"]
      expect(names.map((name) => connection.pragma(name))).toEqual(["wal", 2, 1, 1])
      connection.close()
    }
  })

  it.effect("a full disk is named, loses nothing, and the same commit works once there is room", () =>
    Effect.gen(function* () {
      const { file } = yield* Effect.scoped(filledStore)
      const connection = yield* outsider(file)
      const store = yield* makeService(file, connection, { retryWhileBusy: busyRetry(0) })
      const lease = yield* store.acquire(SHARD)
      const commit = { ...rowCommit(["a"], [1], [2]), marks: new Map([["large", "x".repeat(1_000_000)]]) }
      connection.pragma("max_page_count = 30")
      expect(yield* refusal(store.commit(lease, commit))).toContain(`Failed: SQLite store ${file}: the disk is full`)
      expect(yield* store.lookup(PATH, [["a"]])).toEqual([[1]])
      connection.pragma("max_page_count = 1000")
      yield* store.commit(lease, commit)
      expect(yield* store.lookup(PATH, [["a"]])).toEqual([[2]])
    }),
  )
})
