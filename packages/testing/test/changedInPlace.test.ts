import { expect, it } from "@effect/vitest"
import { Column, Computation, FlowStreams, Pipeline, RuntimeContext, StateDescriptors } from "@weir/core"
import { Effect, Option } from "effect"
import { Simulator, TestPipeline } from "../src/index.ts"

const key = { id: Column.Int32.required }
const In = FlowStreams.typed("in", key)
const columns = { count: Column.Int32.withDefault(0), seen: Column.List(Column.Int32.required).withDefault([]) }
const Row = StateDescriptors.external("/row", columns)
const Entries = StateDescriptors.map("/entries", {
  key: { name: Column.String.required },
  value: { count: Column.Int32.required },
})

const pipelineOf = (state, steps) => {
  const onMessage = Effect.fnUntraced(function* (message) {
    yield* steps(yield* RuntimeContext.getState(state, message))
  })
  return Pipeline.make("p", {
    sources: [In],
    computations: [Computation.make("job", { inputs: [In], key, states: [state], onMessage })],
  })
}

const run = (state, steps) =>
  Effect.tap(TestPipeline.make(pipelineOf(state, steps)), (test) => test.send(In, { id: 7 }))

const increment = function* (state) {
  const row = yield* state.getOrDefault
  row.count++
}

const slips = [
  ["a default", Row, increment],
  [
    "a list in a stored row",
    Row,
    function* (state) {
      yield* state.set({ count: 1, seen: [1] })
      Option.getOrThrow(yield* state.get).seen.push(2)
    },
  ],
  [
    "an entry of a map",
    Entries,
    function* (state) {
      yield* state.set("a", { count: 1 })
      Option.getOrThrow(yield* state.get("a")).count++
    },
  ],
]

for (const [name, state, steps] of slips) {
  it.effect(`${name} that is changed in place and never set is an error`, () =>
    Effect.map(Effect.flip(run(state, steps)), ({ message }) =>
      expect(message).toMatch(/state "\/\w+", key \(id=7\): its value was changed in place and never set/),
    ),
  )
}

it.effect("a row that is changed in place and then set is stored", () =>
  Effect.gen(function* () {
    const test = yield* run(Row, function* (state) {
      const row = yield* state.getOrDefault
      row.count++
      yield* state.set(row)
      yield* state.update((again) => Object.assign(again, { seen: [5] }))
    })
    expect(yield* test.state(Row, { id: 7 })).toEqual(Option.some({ count: 1, seen: [5] }))
  }),
)

it.live("the simulator reports it too", () =>
  Effect.gen(function* () {
    const { message } = yield* Effect.flip(
      Simulator.run(pipelineOf(Row, increment), { inputs: [Simulator.input(In, [{ id: 7 }])], seeds: 1 }),
    )
    expect(message).toContain("changed in place and never set")
  }),
)
