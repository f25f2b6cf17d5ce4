import { readFileSync, statSync } from "node:fs"
import { setFlagsFromString } from "node:v8"
import { runInNewContext } from "node:vm"
import { describe, expect, it } from "@effect/vitest"
import { Cell, TableSchema } from "@weir/core"
import { ByteString, Yson } from "@weir/yson"
import { Effect } from "effect"
import fc from "fast-check"
import * as FileSink from "../src/FileSink.ts"
import { CheckpointStore } from "../src/internal/commit/CheckpointStore.ts"
import { CommitDraft } from "../src/internal/commit/CommitDraft.ts"
import { Outbox } from "../src/internal/sinks/Outbox.ts"
import * as MemoryStore from "../src/MemoryStore.ts"
import type * as Sink from "../src/Sink.ts"
import { SAMPLES } from "./files/samples.ts"
import { folder, ID_AND_NAME, jsonLines, numbered, run, schemaOf } from "./files/support.ts"

const LOG = "sink/out"

const openStore = Effect.gen(function* () {
  const store = yield* MemoryStore.make
  const lease = yield* CheckpointStore.acquire(store, { pipeline: "p", shard: 0 })
  const commit = Effect.fnUntraced(function* (fill: (draft: CommitDraft) => void) {
    const checkpoints = yield* CheckpointStore.open(store, lease)
    const draft = new CommitDraft()
    fill(draft)
    yield* checkpoints.commit(checkpoints.prepare(draft)!)
    return { pages: draft.logs.get(LOG)?.append.map(({ messages }) => messages) ?? [] }
  })
  const open = (schema: TableSchema.TableSchema, sink: Sink.Sink) =>
    Effect.flatMap(CheckpointStore.open(store, lease), (checkpoints) =>
      Outbox.open(checkpoints, LOG, "out", schema, sink),
    )
  /** Commits the rows for a JSON Lines file, and stops before it publishes them. */
  const crashWith = Effect.fnUntraced(function* (schema: TableSchema.TableSchema, rows: ReadonlyArray<Cell.Row>) {
    const outbox = yield* open(schema, FileSink.make(folder()("out.jsonl")))
    for (const row of rows) outbox.push(row)
    return yield* commit((draft) => outbox.flush(draft))
  })
  const pending = Effect.fnUntraced(function* (schema: TableSchema.TableSchema) {
    let rows: ReadonlyArray<Cell.Row> = []
    const opened = { position: "", writer: { publish: () => Effect.succeed("") } }
    yield* open(schema, { open: (options) => Effect.sync(() => ((rows = options.pending.rows), opened)) })
    return { rows }
  })
  return { commit, open, crashWith, pending }
})

const recovered = async (schema: TableSchema.TableSchema, rows: ReadonlyArray<Cell.Row>, later = schema) =>
  (await run(Effect.flatMap(openStore, (store) => Effect.andThen(store.crashWith(schema, rows), store.pending(later)))))
    .rows

const fromStored = (page: string, mark: unknown = { published: 0, position: "" }) =>
  run(
    Effect.gen(function* () {
      const { commit, pending } = yield* openStore
      yield* commit((draft) => {
        draft.logs.set(LOG, { trimThrough: 0, append: [{ last: 1, messages: page }] })
        draft.marks.set(LOG, mark)
      })
      return yield* pending(ID_AND_NAME)
    }),
  )

describe("committed output", () => {
  it("brings its event times to a sink that takes them, after a crash too", async () => {
    const batches: Array<Sink.Batch> = []
    const note = (batch: Sink.Batch) => Effect.sync(() => (batches.push(batch), ""))
    const writer = { publish: note, takesEventTimes: true }
    const sink: Sink.Sink = { open: ({ pending }) => Effect.map(note(pending), (position) => ({ position, writer })) }
    const rows = numbered(1, 2500)
    const eventMillis = rows.map((_, index) => 1_700_000_000_000 + ((index * 7919) % 1000))
    await run(
      Effect.gen(function* () {
        const { open, commit } = yield* openStore
        const outbox = yield* open(ID_AND_NAME, sink)
        rows.forEach((row, index) => outbox.push(row, eventMillis[index]))
        yield* commit((draft) => outbox.flush(draft))
        yield* outbox.publish()
        yield* open(ID_AND_NAME, sink)
      }),
    )
    expect(batches.slice(1)).toEqual([0, 1].map(() => ({ first: 1, rows, eventMillis })))
  })

  it("is logged as the lines that its file gets, and reaches a file of another format after a crash", async () => {
    const file = folder()("out.csv")
    const { pages } = await run(
      Effect.flatMap(openStore, ({ crashWith, open }) =>
        Effect.tap(crashWith(ID_AND_NAME, numbered(1, 2)), open(ID_AND_NAME, FileSink.make(file))),
      ),
    )
    const header = '{"columns":[{"name":"id","type":"int64"},{"name":"name","type":"string"}]}\n'
    expect(pages).toEqual([header + jsonLines(1, 2)])
    expect(readFileSync(file, "utf8")).toBe("id,name\n1,n1\n2,n2\n")
  })

  it("comes back exactly, for every type", async () => {
    for (const [type, values] of Object.entries({ ...SAMPLES, yson: `${SAMPLES.yson};5u;%nan` })) {
      const schema = schemaOf({ value: `${type}?`, nothing: "null" })
      const cells = (Yson.parseUnsafe(`[${values};#]`) as Yson.List).map(Cell.fromYson(schema.columns[0].type))
      const rows = cells.map((cell) => [cell, null])
      expect(await recovered(schema, rows), type).toEqual(rows)
    }
  })

  it("comes back exactly, from pages that any store can hold, for any values and names", async () => {
    const bytes = fc.oneof(fc.uint8Array().map(ByteString.fromBytes), fc.string({ unit: "grapheme" }))
    const row = fc.tuple(fc.option(bytes), fc.double(), fc.bigInt(0n, 2n ** 64n - 1n).map(Cell.integer))
    const name = fc.oneof(bytes.filter(Boolean), fc.constantFrom("__proto__", "a_b", "aB", "A B", "\n", "1"))
    const { columns } = schemaOf({ a: "string?", b: "double", c: "uint64" })
    const property = fc.asyncProperty(fc.uniqueArray(name, { minLength: 3 }), fc.array(row), async (names, rows) => {
      const schema = TableSchema.make(columns.map(({ type }, index) => ({ name: names[index], type })))
      const { pages } = await run(Effect.flatMap(openStore, (store) => store.crashWith(schema, rows)))
      expect(pages.filter((page) => !page.isWellFormed() || page.includes("\0"))).toEqual([])
      expect(await recovered(schema, rows)).toEqual(rows)
    })
    await fc.assert(property, { numRuns: 50 })
  })

  it("is bound to changed columns by name, and refused if it no longer fits", async () => {
    const rows = [[7, "12"]]
    expect(await recovered(ID_AND_NAME, rows, schemaOf({ name: "utf8", Id: "int8?" }))).toEqual([["12", null]])
    await expect(recovered(ID_AND_NAME, rows, schemaOf({ name: "int64" }))).rejects.toThrow(
      /do not fit its column "name"/,
    )
  })

  it("is read from a page of format 1", async () => {
    const { rows } = await fromStored('{"columns":["name","id"],"rows":[["a",["int","9007199254740993"]]]}')
    expect(rows).toEqual([[9_007_199_254_740_993n, "a"]])
  })

  it.each([
    ['{"columns":"id","rows":[[1]]}', undefined],
    ['{"columns":["id"],"rows":[1]}', undefined],
    ['{"columns":[{"name":"id","type":"any"}]}\n{"id":1}\n', undefined],
    ['{"columns":[{"name":"id","type":"int64"}]}\n{"id":\n', undefined],
    ['{"columns":[{"name":"id","type":"int64"}]}\n{"id":1', undefined],
    ['{"columns":["id"],"rows":[[1]]}', { published: "0" }],
  ])("is refused as damaged in %j", async (page, mark) => {
    await expect(fromStored(page, mark)).rejects.toThrow(/damaged/)
  })
})

describe("waiting output", () => {
  it("counts its page, which holds the bytes for the file too, where that is larger than its rows", async () => {
    const { bytes, pages } = await run(
      Effect.gen(function* () {
        const { open, commit } = yield* openStore
        const outbox = yield* open(schemaOf({ ["long".repeat(100)]: "int64" }), FileSink.make(folder()("out.jsonl")))
        for (let id = 0; id < 5000; id++) outbox.push([id])
        return { bytes: outbox.pendingBytes, ...(yield* commit((draft) => outbox.flush(draft))) }
      }),
    )
    expect(bytes / pages.join("").length).toSatisfy((ratio: number) => ratio >= 1 && ratio < 1.1)
  })

  it("takes bounded memory while 5 million rows pass", async () => {
    setFlagsFromString("--expose-gc")
    const collect: () => void = runInNewContext("gc")
    const used = (): number => {
      collect()
      const { heapUsed, arrayBuffers } = process.memoryUsage()
      return heapUsed + arrayBuffers
    }
    const [file, budget, count] = [folder()("out.jsonl"), 16 * 1024 ** 2, 5_000_000]
    const { growth } = await run(
      Effect.gen(function* () {
        const { open, commit } = yield* openStore
        const outbox = yield* open(schemaOf({ id: "int64" }), FileSink.make(file))
        const before = used()
        let peak = before
        for (let id = 1; id <= count; id++) {
          outbox.push([10_000_000 + id])
          if (outbox.pendingBytes < budget && id < count) continue
          peak = Math.max(peak, used())
          yield* Effect.andThen(
            commit((draft) => outbox.flush(draft)),
            () => outbox.publish(),
          )
        }
        return { growth: peak - before }
      }),
    )
    expect(statSync(file).size).toBe(count * '{"id":10000001}\n'.length)
    expect(growth).toBeLessThan(3 * budget)
  })
})
