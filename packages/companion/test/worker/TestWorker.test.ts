import { expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import * as TestPipeline from "../../../testing/src/TestPipeline.ts"
import { Event, event, Note } from "../../../testing/test/events.ts"
import { noting, specOf, totals, totalsSpec } from "../../../testing/test/simulator/pipelines.ts"
import * as TestWorker from "./TestWorker.ts"

const notesOf = (pipeline, spec: string, worker: Layer.Layer<never> = TestWorker.layer()) =>
  Effect.gen(function* () {
    const test = yield* TestPipeline.make(pipeline, spec)
    yield* test.send(Event, [event("a", 101, 1), event("a", 102, 2), event("b", 130, 4)])
    yield* test.finish
    return yield* test.output(Note)
  }).pipe(Effect.scoped, Effect.provide(worker))

it.effect("the test worker passes a companion that does as the engine does", () =>
  Effect.gen(function* () {
    expect(yield* notesOf(totals, totalsSpec)).toEqual(yield* notesOf(totals, totalsSpec, Layer.empty))
  }),
)

it.effect("the test worker notices a reply that differs from the engine's own call", () =>
  Effect.gen(function* () {
    let calls = 0
    const counting = noting(() => Effect.sync(() => ++calls))
    const defect = yield* Effect.catchDefect(notesOf(counting, specOf()), Effect.succeed)
    expect(defect).toMatchObject({ name: "AssertionError" })
  }),
)
