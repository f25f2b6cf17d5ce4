// A reset with `keepTables` leaves tables behind, which later code, or another pipeline, may take up.
import { expect, it } from "@effect/vitest"
import { Aggregate, Column, Computation, DataStream, Pipeline, RuntimeContext, StateDescriptors } from "@weir/core"
import { Effect, Schema } from "effect"
import { Changes, Inbox } from "../../src/index.ts"
import { onMemory, scan, start, START } from "../service/orders.ts"

const timing = { time: "at", format: "milliseconds", lateness: "1 hour" } as const
const visits = DataStream.input("visit", Schema.Struct({ user: Schema.String, at: Schema.Int }), timing)

/** A step that counts each visit in these columns, by table. */
const counting = (name, tables: Record<string, Array<string>>) => {
  const states = Object.values(tables).map((columns, index) =>
    StateDescriptors.external(`/s${index}`, Object.fromEntries(columns.map((each) => [each, Column.Int64Number]))),
  )
  const step = Computation.make("count", {
    inputs: [visits],
    states,
    key: { user: Column.String.required },
    tables: Object.fromEntries(Object.keys(tables).map((path, index) => [`/s${index}`, path])),
    onMessage: Effect.fnUntraced(function* (message) {
      for (const [index, columns] of Object.values(tables).entries()) {
        const state = yield* RuntimeContext.getState(states[index], message)
        yield* state.update((row) => Object.fromEntries(columns.map((each) => [each, (row?.[each] ?? 0) + 1])))
      }
    }),
  })
  return Pipeline.make(name, { sources: [Pipeline.source(visits, timing)], computations: [step] })
}

const visit = Effect.fnUntraced(function* (pipeline) {
  yield* (yield* Inbox.sender(pipeline)).send(visits, { user: "ann", at: START })
  yield* (yield* start(pipeline, [Inbox.layer(pipeline)], { isNew: true })).stop
})

const lastCells = (path) => Effect.map(scan(path), (rows) => rows.map((row) => row.at(-1)))

it.effect.each([{ columns: ["a"] }, { columns: ["a", "b"] }])(
  "a reset by code with the columns $columns spares a kept column that another pipeline has taken",
  ({ columns }) =>
    onMemory(function* () {
      const both = counting("p", { "//x/t": ["a", "b"] })
      yield* visit(both)
      yield* Changes.reset(both, { keepTables: true })
      yield* visit(counting("q", { "//x/t": ["b"] }))
      yield* Changes.reset(counting("p", { "//x/t": columns }), {})
      expect((yield* scan("//x/t")).map((row) => row.slice(-2))).toEqual([[null, 2]])
    })(),
)

it.effect(
  "a reset empties a kept table that is back in the code, although its step has run without it",
  onMemory(function* () {
    const [both, one] = [counting("p", { "//x/t": ["a"], "//x/u": ["a"] }), counting("p", { "//x/t": ["a"] })]
    yield* visit(both)
    yield* Changes.reset(one, { keepTables: true, only: [{ kind: "table", name: "//x/u" }] })
    yield* visit(one)
    expect(yield* lastCells("//x/u")).toEqual([1])
    yield* Changes.reset(both, {})
    expect(yield* scan("//x/u")).toEqual([])
  }),
)

it.effect(
  "an aggregate's column that a handler has taken over is no removed one",
  onMemory(function* () {
    const totals = DataStream.aggregate("totals", { n: Aggregate.count }, { table: "//x/t" })
    const aggregating = Pipeline.make("p", { outputs: [visits.pipe(DataStream.keyBy("user"), totals)] })
    yield* visit(aggregating)
    yield* Changes.reset(aggregating, { keepTables: true })
    yield* visit(counting("p", { "//x/t": ["n"], "//x/u": ["m", "n"] }))
    const before = yield* lastCells("//x/t")
    yield* Changes.reset(counting("p", { "//x/t": ["n"], "//x/u": ["m"] }), { only: [{ kind: "column", name: "n" }] })
    expect([yield* lastCells("//x/t"), yield* lastCells("//x/u")]).toEqual([before, [null]])
  }),
)

it.effect(
  "a kept column that one reset has passed over is emptied by the next, once the code has it again",
  onMemory(function* () {
    const [both, one] = [counting("p", { "//x/t": ["a", "b"] }), counting("p", { "//x/t": ["a"] })]
    yield* visit(both)
    yield* Changes.reset(both, { keepTables: true })
    yield* Changes.reset(one, {})
    expect(yield* lastCells("//x/t")).toEqual([1])
    yield* Changes.reset(both, {})
    expect(yield* scan("//x/t")).toEqual([])
  }),
)
