import { expect, it } from "@effect/vitest"
import { Effect, Fiber } from "effect"
import { chmodSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { SqliteStore } from "../src/index.ts"
import { collecting, filledStore, largeCommit, PATH, refusal, scratchFile, SHARD } from "./support.ts"

it.live("a backup of a store that goes on committing holds whole commits, and costs the store no lock", () =>
  Effect.gen(function* () {
    const { file, store } = yield* filledStore
    const lease = yield* store.acquire(SHARD)
    yield* store.commit(lease, largeCommit("first", 1, 2))
    chmodSync(file, 0o600)
    const to = scratchFile("backup.db")
    const warnings: Array<string> = []
    const backingUp = yield* Effect.forkChild(SqliteStore.backup({ file, to }), { startImmediately: true })
    const commit = (count: number) => store.commit(lease, largeCommit(`${count}:`, count - 1, count))
    yield* Effect.forEach([3, 4], commit).pipe(collecting(warnings))
    yield* Fiber.join(backingUp)
    yield* commit(5).pipe(collecting(warnings))
    expect(warnings).toEqual([])
    expect(readdirSync(dirname(to))).toEqual(["backup.db"])
    expect(statSync(to).mode & 0o777).toBe(0o600)

    const backup = yield* SqliteStore.make({ file: to, create: false })
    const count = (yield* backup.lookup(PATH, [["a"]]))[0]![0] as number
    expect([2, 3, 4]).toContain(count)
    expect(yield* backup.countRows(PATH, Infinity)).toBe(1 + (count - 1) * 10_000)
  }),
)

it.live("a backup replaces no file, and leaves none behind when it fails", () =>
  Effect.gen(function* () {
    const { file } = yield* Effect.scoped(filledStore)
    const to = join(dirname(file), "backup.db")
    expect(yield* refusal(SqliteStore.backup({ file, to: file }))).toContain(`${file} exists`)
    expect(yield* refusal(SqliteStore.backup({ file: `${file}x`, to }))).toContain("there is no such file")
    expect(yield* refusal(SqliteStore.backup({ file, to: join(to, "b") }))).toContain(`there is no folder ${to}`)
    writeFileSync(`${to}-wal`, "old")
    expect(yield* refusal(SqliteStore.backup({ file, to }))).toContain(`${to}-wal exists`)
    expect(readFileSync(`${to}-wal`, "utf8")).toBe("old")
    expect(readdirSync(dirname(file))).toEqual(["backup.db-wal", "store.db"])
  }),
)
