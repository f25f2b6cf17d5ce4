import { describe, expect, it } from "@effect/vitest"
import { Column, DataStream, Pipeline, RuntimeContext, StateDescriptors } from "@weir/core"
import { MemoryStore, Store, StoreError } from "@weir/runtime"
import { Effect, Option } from "effect"
import { TestClock } from "effect/testing"
import { TestBatch, TestPipeline } from "../../src/index.ts"
import { eventColumns, event, forAll, messageOf, Note, texts } from "../events.ts"
import { checkCollections, modelOf, pipelineOf, programs, roundsOf, rowOf, Task, taskOf } from "./collections.ts"
import { runs } from "./scripts.ts"

/** Its items have the field that the stream is keyed by. */
const Log = StateDescriptors.list("/log", eventColumns)
const events = DataStream.input("event", eventColumns)

const open = (store: Store.Service) => Effect.provideService(TestPipeline.make(pipelineOf()), Store.Store, store)

describe("list and map state", () => {
  it("agrees with plain arrays, over failures, small caches, late commits and restarts", () =>
    forAll(programs, runs(25), (program) =>
      Effect.flatMap(MemoryStore.make, (store) => checkCollections(program, store)),
    ))

  it("agrees with them when it is packed into one row, as on Flow", () =>
    forAll(programs, runs(10), (program) =>
      Effect.gen(function* () {
        const tasks = roundsOf(program).flatMap((round) => round.map((task) => ({ ...task, failures: 0 })))
        const messages = tasks.map((task) => TestBatch.message(Task, rowOf(task)))
        const outcome = yield* TestBatch.run(pipelineOf(), "job", { messages })
        expect(texts(outcome.output(Note))).toEqual(modelOf(tasks))
      }),
    ))

  it.effect("makes no read for an append", () =>
    Effect.gen(function* () {
      const logged = events.pipe(
        DataStream.keyBy("user"),
        DataStream.process("logger", {
          states: [Log],
          onMessage: (message) =>
            Effect.flatMap(RuntimeContext.getState(Log, message), (log) => log.append(message.payload)),
        }),
      )
      const store = yield* MemoryStore.make
      const test = yield* TestPipeline.make(Pipeline.make("model", { outputs: [logged] }), { cacheBytes: 0 }).pipe(
        Effect.provideService(Store.Store, { ...store, readRanges: () => Effect.die("It has read.") }),
      )
      for (const value of [1, 2, 3]) yield* Effect.andThen(test.send(events, event("a", 1, value)), test.restart())
      expect((yield* store.scan("//model/log", { limit: 9 })).map((row) => row.at(-1))).toEqual([1, 2, 3])
    }),
  )

  const FAULTS = {
    fails: Effect.fail(new StoreError({ reason: "Failed", message: "the store has broken" })),
    "outlasts the handler's timeout": Effect.andThen(Effect.forkChild(TestClock.adjust("30 seconds")), Effect.never),
  }
  for (const [name, fault] of Object.entries(FAULTS)) {
    it.effect(`makes no dead letter of a read that ${name}`, () =>
      Effect.gen(function* () {
        const store = yield* MemoryStore.make
        let isBroken = false
        const test = yield* open({
          ...store,
          readRanges: (path, ranges) => (isBroken ? fault : store.readRanges(path, ranges)),
        })
        const tasks = [taskOf(1, "add", 3), { ...taskOf(2, "add", 0), user: "b" }, taskOf(3, "read")]
        yield* test.send(Task, rowOf(tasks[0]))
        yield* test.restart()
        isBroken = true
        expect(yield* messageOf(test.send(Task, tasks.slice(1).map(rowOf)))).toContain("the store has")
        isBroken = false
        yield* test.restart()
        expect([texts(yield* test.output(Note)), yield* test.deadLetters]).toEqual([modelOf(tasks), []])
      }),
    )
  }

  it.effect("blames the handler if it fails while one of its reads is under way", () =>
    Effect.gen(function* () {
      const failing = events.pipe(
        DataStream.keyBy("user"),
        DataStream.process("failing", {
          states: [Log],
          failurePolicy: { deadLetter: true },
          onMessage: Effect.fnUntraced(function* (message) {
            const log = yield* RuntimeContext.getState(Log, message)
            yield* Effect.all([log.read(), Effect.andThen(Effect.yieldNow, Effect.fail("on purpose"))], {
              concurrency: 2,
            })
          }),
        }),
      )
      const test = yield* TestPipeline.make(Pipeline.make("model", { outputs: [failing] }), { cacheBytes: 0 }).pipe(
        Effect.provideService(Store.Store, { ...(yield* MemoryStore.make), readRanges: () => Effect.never }),
      )
      yield* test.send(events, event("a"))
      expect(yield* test.deadLetters).toMatchObject([{ error: expect.stringContaining("on purpose") }])
    }),
  )

  it.effect.each(["", "_entries"])(
    "goes on in a copy at PATH%s, with a new column and none of the engine's records",
    (suffix) =>
      Effect.gen(function* () {
        const [original, copy] = [yield* MemoryStore.make, yield* MemoryStore.make]
        const tasks = [taskOf(1, "add", 70), taskOf(2, "add", 2), taskOf(3, "read")]
        yield* (yield* open(original)).send(Task, rowOf(tasks[0]))
        for (const path of ["//model/list", "//model/index"]) {
          const schema = Option.getOrThrow(yield* original.tableSchema(path))
          const width = schema.columns.filter(({ sortOrder }) => sortOrder !== undefined).length
          const rows = yield* original.scan(path, { limit: 100 })
          yield* copy.createTable(path + suffix, schema)
          yield* copy.addColumns(path + suffix, Column.toSchema({ remark: Column.String }).columns)
          const writes = rows.map((row) => ({ key: row.slice(0, width), values: [...row.slice(width), "kept"] }))
          yield* copy.write(path + suffix, writes)
        }
        const test = yield* open(copy)
        yield* test.send(Task, tasks.slice(1).map(rowOf))
        expect(texts(yield* test.output(Note))).toEqual(modelOf(tasks).slice(1))
        const remarks = (yield* copy.scan(`//model/index${suffix}`, { limit: 100 })).map((row) => row.at(-1))
        expect(new Set(remarks)).toEqual(new Set(["kept"]))
      }),
  )
})
