import { describe, expect, it } from "@effect/vitest"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import { Column, Computation, OutputCollector, RuntimeContext } from "../src/index.ts"
import { RowCodec } from "../src/unstable.ts"
import { Counter, Event, event, handling, NOTHING, run, time } from "./batches.ts"
import { refusal, schemaOf } from "./support.ts"

describe("a handler", () => {
  it("cannot set a timer for a later input's key from a fiber that outlives it", async () => {
    const go = Deferred.makeUnsafe<void>()
    let late: Fiber.Fiber<unknown, unknown>
    const computation = handling(function* ({ payload }) {
      if (payload.id === "a")
        late = yield* Effect.forkChild(Effect.andThen(Deferred.await(go), OutputCollector.addTimer(time(2000))))
      else yield* Effect.andThen(Deferred.succeed(go, undefined), Fiber.await(late))
    })
    expect((await run(computation, { messages: [event("a"), event("b")] })).timers.map(({ key }) => key)).not.toContain(
      "b",
    )
  })

  it.each([
    ["nothing", () => void OutputCollector.addTimer(time(2000))],
    ["a promise", async () => {}],
    ["a generator", function* () {}],
  ])("that returns %s is told to return an Effect", async (_, onMessage) => {
    const { failures } = await run(Computation.make("count", { inputs: [Event], onMessage: onMessage as () => never }))
    expect(failures).toEqual([expect.stringMatching(/Computation "count".*onMessage.*Effect.fnUntraced/)])
  })

  it("R9: deletes the row by writing nulls, also where the table has a required column", async () => {
    const computation = handling(function* (message) {
      yield* (yield* RuntimeContext.getState(Counter, message)).set({ count: null })
    })
    const given = { table: schemaOf("{name=count; type=int32; required=%true}"), stored: { a: [1] } }
    expect(await run(computation, given)).toEqual({ ...NOTHING, changes: { a: null } })
  })
})

it("names the column at fault where one called constructor is left out", () => {
  const columns = { constructor: Column.Int8, other: Column.Int8 }
  const { encode } = RowCodec.typed(columns, Column.toSchema(columns))
  expect(refusal(() => encode({ other: 1000 } as never))).toContain('Column "other"')
})
