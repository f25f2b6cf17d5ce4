// What an earlier release left on a user's disk. If this fails, fix the code: the fixture must never be made again.
import { cpSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import { repository } from "../../../../test-support/files.ts"
import { lines, workspace } from "../weir.ts"

const STORE = ["--store", "store.sqlite"]
const FLAGS = [".", ...STORE, "--input", "order=orders.csv", "--output", "notice=notices.jsonl"]

const copyOfFixture = () => {
  const space = workspace()
  cpSync(join(repository, "apps/cli/test/fixtures/format-1"), space.path("."), { recursive: true })
  return space
}

const notice = (user: string, kind: string, value: number) => `{"user":${user},"kind":"${kind}","value":${value}}`

/** The pipeline's result, worked out with no engine. */
const expectedNotices = (orders: string): Array<string> => {
  const totals = new Map<string, number>()
  return lines(orders)
    .slice(1)
    .flatMap((line) => {
      const [user, time, items, price] = line.split(",")
      if (Number(price) < 0) return []
      const running = Array.from({ length: Number(items) }, () =>
        totals.set(user, (totals.get(user) ?? 0) + Number(price)).get(user)!,
      )
      return [...running.map((total) => notice(user, "total", total)), notice(user, "reminder", Number(time) + 100)]
    })
}

describe("a SQLite store of format 1 that was stopped mid-run", () => {
  it("resumes to the exact result in another folder", async () => {
    const { read, weir } = copyOfFixture()
    const torn = read("notices.jsonl")
    expect(torn).toMatch(/"kind":$/)
    const { code, stderr } = await weir("run", ...FLAGS)
    expect(code, stderr).toBe(0)
    expect(stderr).not.toContain("warning")
    expect(read("notices.jsonl").startsWith(torn)).toBe(true)
    expect(lines(read("notices.jsonl")).sort()).toEqual(expectedNotices(read("orders.csv")).sort())
  })

  it("F9: still has its dead letter, with an exact key, which can be corrected and replayed", async () => {
    const { ok, read } = copyOfFixture()
    const letters = lines(await ok("dead-letters", "list", ".", ...STORE))
    expect(letters).toEqual([
      expect.stringMatching(/"key":\{"user":9007199254740993\}.*"orders.csv, line 4".*negative/),
    ])
    const row = '{"user":9007199254740993,"time":1700000020,"items":1,"price":5}'
    await ok("dead-letters", "replay", ...FLAGS, "--id", "1", "--row", row)
    expect(lines(read("notices.jsonl"))).toContain(notice("9007199254740993", "total", 19))
    expect(await ok("dead-letters", "list", ".", ...STORE)).toBe("")
  })
})
