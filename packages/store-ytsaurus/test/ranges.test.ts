// How much a range read costs. The conformance suite checks what it gives.
import { describe, expect, it } from "@effect/vitest"
import { type Cell, Key, LogicalType, TableSchema } from "@weir/core"
import * as YtStandIn from "@weir/testing/YtStandIn"
import { type Tables, YtHttp } from "@weir/yt-client"
import * as Effect from "effect/Effect"
import * as Random from "effect/Random"
import * as Result from "effect/Result"
import { YtStore } from "../src/index.ts"
import { RangeReader } from "../src/internal/RangeReader.ts"

const PATH = "//tmp/entries"

const range = (length: number): Array<number> => Array.from({ length }, (_, index) => index)

const column = (name: string, type: LogicalType.SimpleName) => ({
  name,
  type: LogicalType.optional(LogicalType.simple(type)),
})

/** A table with these entries for each id, and a reader whose queries fail if they read more than `inputRowLimit` rows. */
const open = Effect.fnUntraced(function* (
  types: ReadonlyArray<LogicalType.SimpleName>,
  entries: Record<string, ReadonlyArray<Cell.Row>>,
  inputRowLimit: number,
) {
  const cluster = yield* YtStandIn.make({ mountDelay: 0, log: false })
  const settings = { proxy: cluster.address, token: null }
  const hash = { ...column("hash", "uint64"), expression: "farm_hash(id)" }
  const stepKey = [hash, column("id", "string")]
  const keyColumns = [...stepKey, ...types.map((type, index) => column(`e${index}`, type))]
  const schema = TableSchema.sorted(keyColumns, [column("value", "int64")])
  const layout = Result.getOrThrow(Key.layout(TableSchema.make(stepKey)))
  const prefixOf = (id: string) => layout.complete([id])
  const store = yield* YtStore.make(settings)
  yield* store.createTable(PATH, schema)
  const keys = Object.entries(entries).flatMap(([id, all]) => all.map((entry) => [...prefixOf(id), ...entry]))
  yield* store.write(
    PATH,
    keys.map((key) => ({ key, values: [1] })),
  )

  const { tables } = yield* YtHttp.make(settings)
  let queries = 0
  const selectCells: Tables.Service["selectCells"] = (query, of, options) => {
    queries++
    return tables.selectCells(query, of, { ...options, inputRowLimit, allowFullScan: false })
  }
  const reader = new RangeReader({ ...tables, selectCells }, PATH, schema)
  const read = Effect.fnUntraced(function* (ranges: Parameters<RangeReader["read"]>[0]) {
    queries = 0
    const found = yield* reader.read(ranges)
    return { entries: found.map((rows) => rows.map((row) => row.slice(2, -1))), queries }
  })
  return { prefixOf, read }
})

describe("range reads", () => {
  it.live("a thousand short prefixes share a few queries", () =>
    Effect.gen(function* () {
      const lists = range(1000).map((id) => range(id % 9 === 0 ? id % 40 : 0).map((at) => [at]))
      const { prefixOf, read } = yield* open(["int64"], Object.fromEntries(lists.entries()), 10_000)
      const { entries, queries } = yield* read(lists.map((_, id) => ({ prefix: prefixOf(String(id)), limit: 32 })))
      expect(entries).toEqual(lists.map((list) => list.slice(0, 32)))
      expect(queries).toBeLessThanOrEqual(5)
    }),
  )

  const LONG_KEYS: Record<string, [Array<LogicalType.SimpleName>, (index: number) => Cell.Row]> = {
    positions: [["int64"], (index) => [index]],
    "times with ties": [["timestamp", "int64"], (index) => [1.7e15 + Math.floor(index / 3) * 1000, index]],
    "one time": [["int64", "int64"], (index) => [5, index - 9000]],
    bursts: [["int64"], (index) => [Math.floor(index / 1500) * 1e9 + index]],
    doubles: [["double"], (index) => [(index - 3000) / 7]],
    strings: [["string"], (index) => [`item-${String(index).padStart(5, "0")}`]],
    "nulls and booleans": [["boolean", "uint64"], (index) => [[null, false, true][Math.floor(index / 2000)], index]],
  }

  for (const [name, [types, entryAt]] of Object.entries(LONG_KEYS)) {
    it.live(`a long key of ${name} is read a page at a time, in both directions`, () =>
      Effect.gen(function* () {
        const all = range(6000).map(entryAt)
        const { prefixOf, read } = yield* open(types, { hot: all, other: all.slice(0, 5) }, 1300)
        const prefix = prefixOf("hot")
        for (const limit of [1, 40, 1000]) {
          const at = yield* Random.nextIntBetween(0, all.length - 1)
          const bound = { cells: all[at], inclusive: false }
          for (const [options, expected] of [
            [{ lower: bound }, all.slice(at + 1)],
            [{ upper: bound, reverse: true }, all.slice(0, at).toReversed()],
            [{ reverse: true }, all.toReversed()],
          ] as const) {
            const { entries, queries } = yield* read([{ prefix, limit, ...options }])
            expect(entries).toEqual([expected.slice(0, limit)])
            expect(queries).toBeLessThanOrEqual("reverse" in options ? 30 : 2)
          }
        }
      }).pipe(Random.withSeed(name)),
    )
  }
})
