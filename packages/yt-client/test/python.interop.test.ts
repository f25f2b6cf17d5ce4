import { describe, expect, it } from "@effect/vitest"
import * as YtStandIn from "@weir/testing/YtStandIn"
import { Effect } from "effect"
import { noPython, official, TOKEN } from "./peers/python.ts"

const start = YtStandIn.make({ token: TOKEN, proxies: 2 })

describe.skipIf(noPython)("the official Python client, through the stand-in", () => {
  it.effect("creates, links, reads and removes nodes", () =>
    Effect.gen(function* () {
      expect(yield* official("cypress", yield* start)).toEqual({
        attribute: "Zoë",
        document: { n: 1 },
        list: ["a", "b"],
        exists: true,
        removed: true,
      })
    }),
  )

  it.effect("creates and mounts a table, then writes, looks up and selects on the data proxies", () =>
    Effect.gen(function* () {
      const standIn = yield* start
      expect(yield* official("rows", standIn)).toEqual({
        lookup: [{ count: "-9223372036854775808", big: "18446744073709551615" }, null],
        select: [{ id: "é" }],
      })
      expect(yield* standIn.rows("//home/app/state")).toMatchObject([{ id: "é", count: -(2n ** 63n) }])
      const heavy = (yield* standIn.requests).filter(({ command }) => command.endsWith("_rows"))
      expect(heavy.map(({ proxy }) => standIn.dataProxies.includes(proxy))).toEqual(Array(5).fill(true))
    }),
  )

  it.effect("does so in JSON", () =>
    Effect.gen(function* () {
      expect(yield* official("json_rows", yield* start)).toEqual([{ id: "日本", count: "9007199254740993" }])
    }),
  )

  it.effect("reads a queue, directly and as a consumer", () =>
    Effect.gen(function* () {
      expect(yield* official("queues", yield* start)).toEqual({
        pull: [{ $$tablet_index: 1, $$row_index: 0, text: "a" }],
        consumer: [{ $$tablet_index: 1, $$row_index: 2, text: "c" }],
        total: 3,
      })
    }),
  )

  it.effect("pushes as a producer, and has a repeated row skipped", () =>
    Effect.gen(function* () {
      const standIn = yield* start
      expect(yield* official("producers", standIn)).toEqual([
        { last_sequence_number: 2, skipped_row_count: 0 },
        { last_sequence_number: 3, skipped_row_count: 1 },
      ])
      expect((yield* standIn.rows("//home/app/queue")).map((row) => row.text)).toEqual(["1", "2", "3"])
    }),
  )

  it.effect("writes and reads a static table", () =>
    Effect.gen(function* () {
      expect(yield* official("static_write", yield* start)).toEqual({ count: 2, rows: [{ text: "a" }, { text: "b" }] })
    }),
  )

  it.effect("commits a tablet transaction on one proxy, and sees it conflict with one on another", () =>
    Effect.gen(function* () {
      const standIn = yield* start
      expect(yield* official("conflict", standIn)).toEqual({ loser: [1700], unpinned: [11000] })
      expect(yield* standIn.rows("//home/app/state")).toMatchObject([{ id: "a", count: "winner".length }])
      expect(yield* standIn.rows("//home/app/queue")).toMatchObject([{ text: "winner" }])
      const commits = (yield* standIn.requests).filter(({ command }) => command === "commit_transaction")
      expect(commits.map(({ proxy }) => proxy)).toEqual(standIn.dataProxies.toReversed())
    }),
  )

  it.effect("finds the codes of errors, also in a trailer", () =>
    Effect.gen(function* () {
      const standIn = yield* start
      yield* standIn.inject({ command: "select_rows", fault: { kind: "trailerError", code: 1713 } })
      expect(yield* official("refusals", standIn)).toEqual({
        token: [900],
        missing: [500],
        computed: [307],
        trailer: [1713],
        unmounted: [1702],
      })
    }),
  )
})
