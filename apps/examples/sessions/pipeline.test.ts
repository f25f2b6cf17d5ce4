import { describe, expect, it } from "@effect/vitest"
import { UnixTime } from "@weir/core"
import { TestPipeline } from "@weir/testing"
import * as Effect from "effect/Effect"
import { engineStores } from "../test/support.ts"
import pipeline, { LateView, Session, View } from "./pipeline.ts"

const config = new URL("pipeline.yson", import.meta.url)

const at = (clock: string) => UnixTime.parse(`2024-05-01 ${clock}`)
const view = (user: string, clock: string) => ({ user, time: at(clock), page: "/" })

describe.each(engineStores)("sessions on $name", ({ store }) => {
  it.effect("ends a session half an hour after its last view", () =>
    Effect.gen(function* () {
      const test = yield* TestPipeline.make(pipeline, config)
      yield* test.send(View, [view("ann", "10:00"), view("bob", "10:05"), view("ann", "10:20")])
      yield* test.advanceEventTime(at("10:49:59"))
      expect(yield* test.output(Session)).toEqual([{ user: "bob", start: at("10:05"), end: at("10:35"), views: 1 }])
      yield* test.restart()
      yield* test.send(View, view("ann", "10:50"))
      yield* test.finish
      expect((yield* test.output(Session)).slice(1)).toEqual([
        { user: "ann", start: at("10:00"), end: at("10:50"), views: 2 },
        { user: "ann", start: at("10:50"), end: at("11:20"), views: 1 },
      ])
    }).pipe(Effect.provide(store)),
  )

  it.effect("merges two sessions when a view that is out of order fills the gap", () =>
    Effect.gen(function* () {
      const test = yield* TestPipeline.make(pipeline, config)
      yield* test.send(View, [view("ann", "10:00"), view("ann", "10:30:20")])
      yield* test.send(View, view("ann", "10:29:50"))
      yield* test.finish
      expect(yield* test.output(Session)).toEqual([{ user: "ann", start: at("10:00"), end: at("11:00:20"), views: 3 }])
    }).pipe(Effect.provide(store)),
  )

  it.effect("counts a late view and sends it to its own stream", () =>
    Effect.gen(function* () {
      const test = yield* TestPipeline.make(pipeline, config)
      yield* test.send(View, view("ann", "10:10"))
      yield* test.send(View, view("ann", "10:00"))
      yield* test.finish
      expect(yield* test.output(LateView)).toEqual([view("ann", "10:00")])
      expect(yield* test.output(Session)).toEqual([{ user: "ann", start: at("10:10"), end: at("10:40"), views: 1 }])
      expect(yield* test.progress).toMatchObject({ lateMessages: 1 })
    }).pipe(Effect.provide(store)),
  )
})
