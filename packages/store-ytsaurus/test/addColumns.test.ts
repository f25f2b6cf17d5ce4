import { describe, expect, it } from "@effect/vitest"
import { Column } from "@weir/core"
import * as YtStandIn from "@weir/testing/YtStandIn"
import { Yson } from "@weir/yson"
import { YtHttp } from "@weir/yt-client"
import { Effect, Fiber } from "effect"
import { YtStore } from "../src/index.ts"

const PATH = "//home/state"
const { columns: NOTE } = Column.toSchema({ note: Column.String })

const start = Effect.gen(function* () {
  const cluster = yield* YtStandIn.make({ mountDelay: 50 })
  yield* cluster.createTable(PATH, "[{name=id;type=string;sort_order=ascending};{name=n;type=int64;aggregate=sum}]")
  yield* cluster.insert(PATH, [{ id: "a", n: 1 }])
  const options = { proxy: cluster.address, token: null }
  return { cluster, connect: YtStore.make(options), cypress: (yield* YtHttp.make(options)).cypress }
})

describe("adding columns to a dynamic table", () => {
  it.live("keeps the fields of its columns that Weir does not know", () =>
    Effect.gen(function* () {
      const { connect, cypress } = yield* start
      yield* (yield* connect).addColumns(PATH, NOTE)
      expect(Yson.toText(yield* cypress.get(`${PATH}/@schema`))).toMatch(/aggregate\W+sum.*note/s)
    }),
  )

  it.live("does not unmount a table that has them all", () =>
    Effect.gen(function* () {
      const { cluster, connect } = yield* start
      yield* (yield* connect).addColumns(PATH, Column.toSchema({ n: Column.Int64 }).columns)
      expect(Object.keys(yield* cluster.counts).filter((command) => command.endsWith("_table"))).toEqual([])
    }),
  )

  it.live.each(["unmount_table", "alter_table", "mount_table"])("goes on after a crash at %s", (command) =>
    Effect.gen(function* () {
      const { cluster, connect } = yield* start
      const stalled = yield* cluster.inject({ command, fault: { kind: "stall" } })
      const first = yield* Effect.forkChild((yield* connect).addColumns(PATH, NOTE))
      yield* stalled.reached
      yield* Fiber.interrupt(first)
      yield* stalled.release
      const store = yield* connect
      yield* store.addColumns(PATH, NOTE)
      expect(yield* store.lookup(PATH, [["a"]])).toEqual([[1, null]])
    }),
  )

  it.live("mounts the table again when the cluster refuses the change", () =>
    Effect.gen(function* () {
      const { cluster, connect } = yield* start
      yield* cluster.inject({ command: "alter_table", fault: { kind: "error", code: 1, message: "not today" } })
      const store = yield* connect
      expect((yield* Effect.flip(store.addColumns(PATH, NOTE))).message).toContain("not today")
      expect(yield* store.lookup(PATH, [["a"]])).toEqual([[1]])
    }),
  )
})
