import { readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "@effect/vitest"
import { Aggregate, DataStream, Pipeline } from "@weir/core"
import { Engine, FileSink, FileSource, MemoryStore, Store } from "@weir/runtime"
import { Effect, Schema } from "effect"
import { scratchFolder } from "../../../../test-support/files.ts"
import { groupBy } from "./models.ts"

const ROWS = 6000

it.live("an unsorted file that is ten times the cache, with no lateness, gives the exact answer", () =>
  Effect.gen(function* () {
    const rows = Array.from({ length: ROWS }, (_, id) => ({
      id,
      key: id % 3,
      at: 1_700_000_000 + ((id * 7919) % ROWS),
    }))
    const text = rows.map((row) => `${JSON.stringify(row)}\n`).join("")
    const folder = scratchFolder()
    writeFileSync(join(folder, "rows.jsonl"), text)
    const Row = Schema.Struct({ id: Schema.Int, key: Schema.Int, at: Schema.Int })
    const totals = DataStream.input("row", Row, { time: ({ at }) => 1000 * at }).pipe(
      DataStream.keyBy("key"),
      DataStream.window("it", { tumbling: "100 seconds" }, { sum: Aggregate.sum("id") }),
      DataStream.select("key", "sum"),
      DataStream.output("total"),
    )
    const store = yield* MemoryStore.make
    let readBack = 0
    const readTimers: Store.Service["readTimers"] = (...given) =>
      Effect.tap(store.readTimers(...given), (found) => Effect.sync(() => (readBack += found.length)))
    const options = { createTables: true, cacheBytes: Math.floor(text.length / 10) }
    yield* Engine.run(Pipeline.make("sorting", { outputs: [totals] }), options).pipe(
      Effect.provideService(Store.Store, { ...store, maxRowsInCommit: 100, readTimers }),
      Effect.provide([
        FileSource.layer("row", join(folder, "rows.jsonl")),
        FileSink.layer("total", join(folder, "totals.jsonl")),
      ]),
    )
    const expected = [0, 1, 2].flatMap((key) =>
      groupBy(
        rows.filter((row) => row.key === key),
        ({ at }) => Math.floor(at / 100),
      ).map((own) => JSON.stringify({ key, sum: own.reduce((sum, { id }) => sum + id, 0) })),
    )
    expect(readFileSync(join(folder, "totals.jsonl"), "utf8").trimEnd().split("\n").sort()).toEqual(expected.sort())
    expect(readBack, "how much has waited in the store").toBeGreaterThan(0)
  }),
)
