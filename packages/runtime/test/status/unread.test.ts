import { gzipSync } from "node:zlib"
import { describe, expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { folder, jsonLines, openSource, run } from "../files/support.ts"

/** What is unread at first, and after each of two reads of three rows. */
const unreadOf = (file: string, options = {}) =>
  run(
    Effect.gen(function* () {
      const [{ read, unread }] = yield* openSource(file, options)
      const next = Effect.map(read({ rows: 3, bytes: Infinity }), unread!)
      return { seen: [unread!(), yield* next, yield* next] }
    }),
  )

describe("a file's unread input", () => {
  it("is the bytes after the last row that was given", async () => {
    const { seen } = await unreadOf(folder()("a.jsonl", jsonLines(1, 5)))
    expect(seen).toEqual([jsonLines(1, 5).length, jsonLines(4, 5).length, 0].map((count) => ({ count, unit: "bytes" })))
  })

  it("includes a last row that is left for a later run", async () => {
    const { seen } = await unreadOf(folder()("a.csv", "id,name\n1,a\n2,b"), { leaveOpen: true })
    expect(seen.at(-1)).toEqual({ count: "2,b".length, unit: "bytes" })
  })

  it("is unknown while a compressed one is read", async () => {
    const { seen } = await unreadOf(folder()("a.jsonl.gz", gzipSync(jsonLines(1, 5))))
    expect(seen).toEqual([undefined, undefined, { count: 0, unit: "bytes" }])
  })
})
