import { describe, expect, it } from "@effect/vitest"
import { Column, TableSchema } from "@weir/core"
import { Effect, Stream } from "effect"
import { Query } from "../src/index.ts"
import { cluster, messageOf, reasonOf } from "./cluster.ts"
import { SAMPLE_COLUMNS, SAMPLE_ROWS } from "./samples.ts"
import { columns, EVENTS, USERS, yson } from "./support.ts"

const PATH = "//tmp/users"

describe("rows as maps", () => {
  it.live("are written, changed, looked up and deleted", () =>
    Effect.gen(function* () {
      const { tables } = yield* cluster({ proxies: 2 })
      yield* tables.insert(PATH, [{ id: 1n, name: "a", visits: 1n }, yson("{id=2;name=b;visits=2}"), { id: 3n }])
      yield* tables.update(PATH, [{ id: 1n, visits: 10n }])
      yield* tables.insert(PATH, [{ id: 2n, visits: 20n }])
      yield* tables.delete(PATH, [{ id: 3n }])
      expect(yield* tables.lookup(PATH, [{ id: 3n }, { id: 2n }, { id: 1n }])).toEqual(
        yson("[#;{id=2;name=#;visits=20};{id=1;name=a;visits=10}]"),
      )
      expect(yield* tables.lookup(PATH, [{ id: 1n }], { columns: ["name"] })).toEqual(yson("[{name=a}]"))
    }),
  )

  it.live("are refused without a key column, by the schema that the table has now", () =>
    Effect.gen(function* () {
      const { tables, cypress, sent } = yield* cluster()
      for (const method of ["lookup", "insert", "update", "delete"]) {
        expect(yield* messageOf(tables[method](PATH, [{ id: 1n }, {}]))).toContain(
          'row 2: the key column "id" is missing',
        )
      }
      expect(yield* sent("insert_rows")).toEqual([])
      yield* cypress.remove(PATH)
      yield* cypress.createTable(PATH, TableSchema.sorted(columns({ name: Column.String }), EVENTS.columns))
      expect(yield* tables.lookup(PATH, [{ name: "a" }])).toEqual([null])
    }),
  )

  it.live("are selected with placeholders, from a table of any name", () =>
    Effect.gen(function* () {
      const { tables, cypress } = yield* cluster()
      const path = "//tmp/odd] `name"
      const name = '" or true or "\udcff'
      yield* cypress.createTable(path, USERS)
      yield* tables.insertCells(path, USERS, [
        [1, name, 1],
        [2, "b", 2],
      ])
      const query = `id from ${Query.quote(path)}`
      const found = tables.select(`${query} where name = {name}`, { placeholders: { name } })
      expect(yield* Stream.runCollect(found)).toEqual(yson("[{id=1}]"))
      expect(yield* reasonOf(Stream.runDrain(tables.select(query, { outputRowLimit: 1 })))).toBe("Invalid")
      const some = tables.select(query, { outputRowLimit: 1, failOnIncompleteResult: false })
      expect(yield* Stream.runCollect(some)).toHaveLength(1)
    }),
  )
})

describe("rows as cells", () => {
  it.live("of every type come back exactly", () =>
    Effect.gen(function* () {
      const { tables, cypress } = yield* cluster()
      const schema = TableSchema.sorted(columns({ key: Column.String }), SAMPLE_COLUMNS)
      const rows = SAMPLE_ROWS.map((cells, index) => [`é\udcff${index}`, ...cells])
      yield* cypress.createTable("//tmp/all", schema)
      yield* tables.insertCells("//tmp/all", schema, rows)
      expect(
        yield* tables.lookupCells(
          "//tmp/all",
          schema,
          rows.map(([key]) => [key]),
        ),
      ).toEqual(rows)
      expect(yield* Stream.runCollect(tables.selectCells("* from [//tmp/all] limit 99", schema))).toEqual(rows)
    }),
  )

  it.live("leave out computed columns and undefined cells", () =>
    Effect.gen(function* () {
      const { tables, cypress, sent } = yield* cluster()
      const hash = { name: "hash", type: Column.Uint64.type, expression: "farm_hash(id)" }
      const schema = TableSchema.sorted([hash, USERS.columns[0]], USERS.columns.slice(1))
      yield* cypress.createTable("//tmp/t", schema)
      yield* tables.insertCells("//tmp/t", schema, [
        [7, 1, "a", 1],
        [null, 2, "b", 2],
      ])
      yield* tables.updateCells("//tmp/t", schema, [[7, 1, undefined, null]])
      yield* tables.deleteCells("//tmp/t", schema, [[7, 2]])
      expect((yield* sent("insert_rows"))[1].rows).toEqual(yson("[{id=1;visits=#}]"))
      const found = yield* tables.lookupCells(
        "//tmp/t",
        schema,
        [
          [0, 1],
          [0, 2],
        ],
        { columns: ["visits", "name"] },
      )
      expect(found).toEqual([[null, "a"], null])
      expect(yield* messageOf(tables.lookupCells("//tmp/t", schema, [], { columns: ["nane"] }))).toContain(
        'mean "name"',
      )
    }),
  )

  it.live("are read from a static table by ranges, with their indexes", () =>
    Effect.gen(function* () {
      const { tables, standIn } = yield* cluster()
      const rows = Array.from({ length: 20_000 }, (_, index) => ({ text: `row ${index}`, other: index }))
      yield* standIn.createStaticTable("//tmp/s", Column.toSchema({ text: Column.String, other: Column.Int64 }), rows)
      const ranges = [{ from: 19_999 }, { to: 1 }, { from: 5, to: 6 }]
      expect(yield* Stream.runCollect(tables.readCells("//tmp/s", EVENTS, { ranges }))).toEqual(
        [19_999, 0, 5].map((rowIndex) => ({ row: [`row ${rowIndex}`], rowIndex, timestamp: null })),
      )
      const all = yield* Stream.runCollect(tables.read("//tmp/s", { columns: ["other"] }))
      expect([all.length, all.at(-1)]).toEqual([20_000, yson("{other=19999}")])
    }),
  )
})

describe("a large request", () => {
  const rows = Array.from({ length: 5 }, (_, id) => [id, "a", id])

  it.live.each([{ rows: 2 }, { bytes: 40 }])("is split by %o", (split) =>
    Effect.gen(function* () {
      const { tables, sent } = yield* cluster({ limits: { rowsPerTransaction: 2 } }, { split })
      yield* tables.insertCells(PATH, USERS, rows)
      expect((yield* sent("insert_rows")).map((request) => request.rows.length)).toEqual([2, 2, 1])
      expect(
        yield* tables.lookupCells(
          PATH,
          USERS,
          rows.map(([id]) => [id]),
        ),
      ).toEqual(rows)
    }),
  )

  it.live("sends nothing if any row is bad, and says how far it got if a part fails", () =>
    Effect.gen(function* () {
      const { tables, standIn } = yield* cluster({}, { split: { rows: 2 } })
      expect(yield* messageOf(tables.insertCells(PATH, USERS, [...rows, [5, 5, 5]]))).toContain("row 6")
      expect(yield* standIn.rows(PATH)).toEqual([])
      yield* standIn.inject({ command: "insert_rows", nth: 3, fault: { kind: "error", code: 1700 } })
      const error = yield* Effect.flip(tables.insertCells(PATH, USERS, rows))
      expect(error).toMatchObject({ reason: "LockConflict", rowsWritten: 4, isRetryable: false })
    }),
  )
})

describe("outside a transaction", () => {
  it.live.each([
    { kind: "replyLost" },
    { kind: "restart" },
    { kind: "status", status: 429 },
    { kind: "status", status: 503 },
    { kind: "trailerError" },
    { kind: "error", code: 1701 },
  ])("a lookup outlasts %o", (fault) =>
    Effect.gen(function* () {
      const { tables, standIn } = yield* cluster({ proxies: 2 })
      yield* standIn.insert(PATH, [{ id: 1, name: "a" }])
      const injection = yield* standIn.inject({ command: "lookup_rows", fault })
      expect(yield* tables.lookupCells(PATH, USERS, [[1], [2]])).toEqual([[1, "a", null], null])
      expect(yield* injection.hits).toBe(1)
    }),
  )

  it.live.each([
    [{ kind: "status", status: 429 }, "done"],
    [{ kind: "error", code: 1702 }, "done"],
    [{ kind: "replyLost" }, "UnknownOutcome"],
    [{ kind: "status", status: 503, applied: true }, "UnknownOutcome"],
    [{ kind: "error", code: 3, applied: true }, "UnknownOutcome"],
  ])("an append that meets %o is not doubled", ([fault, outcome]) =>
    Effect.gen(function* () {
      const { tables, standIn, texts } = yield* cluster()
      yield* standIn.inject({ command: "insert_rows", fault })
      const append = tables.insertCells("//tmp/events", EVENTS, [["a"]])
      expect(yield* Effect.match(append, { onSuccess: () => "done", onFailure: (error) => error.reason })).toBe(outcome)
      expect(yield* texts).toEqual(["a"])
    }),
  )

  it.live("a missing table and an unmounted one each give a clear message", () =>
    Effect.gen(function* () {
      const { tables, standIn } = yield* cluster()
      const missing = yield* Effect.flip(tables.lookup("//tmp/nothing", [{ id: 1n }]))
      expect(missing).toMatchObject({
        reason: "NoSuchPath",
        message: expect.stringMatching(/^lookup_rows \/\/tmp\/nothing/),
      })
      yield* standIn.unmount(PATH)
      const unmounted = yield* Effect.flip(tables.insert(PATH, [{ id: 1n, name: "a" }]))
      expect(unmounted.reason).toBe("NotMounted")
      expect(unmounted.message).toMatch(/^insert_rows \/\/tmp\/users at .*after 3 attempts\. Mount the table/)
    }),
  )
})
