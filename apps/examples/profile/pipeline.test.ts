import { create } from "@bufbuild/protobuf"
import { describe, expect, it } from "@effect/vitest"
import { UnixTime } from "@weir/core"
import { TestPipeline } from "@weir/testing"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { stores } from "../test/support.ts"
import { ProfileSchema } from "./gen/profile_pb.ts"
import pipeline, { ProfileState, Recommendation, Request, View } from "./pipeline.ts"

const config = new URL("pipeline.yson", import.meta.url)

const view = (user: string, topic: string, time: number) => ({ user, topic, time: UnixTime.make(time) })

describe.each(stores)("profile on $name", ({ store }) => {
  it.effect("counts views by topic and keeps the latest time, across a restart", () =>
    Effect.gen(function* () {
      const test = yield* TestPipeline.make(pipeline, config)
      yield* test.send(View, [view("ann", "chess", 1000), view("bob", "golf", 1001), view("ann", "jazz", 1005)])
      yield* test.restart()
      yield* test.send(View, view("ann", "jazz", 1003))
      const interests = [
        { topic: "chess", views: 1n },
        { topic: "jazz", views: 2n },
      ]
      expect(yield* test.state(ProfileState, { user: "ann" })).toEqual(
        Option.some(create(ProfileSchema, { interests, lastSeen: { seconds: 1005n } })),
      )
    }).pipe(Effect.provide(store)),
  )

  it.effect("recommends from the profile as it is now", () =>
    Effect.gen(function* () {
      const test = yield* TestPipeline.make(pipeline, config)
      yield* test.send(Request, { user: "ann" })
      yield* test.send(View, view("ann", "chess", 1000))
      yield* test.send(Request, { user: "ann" })
      yield* test.send(View, [view("ann", "jazz", 1001), view("ann", "jazz", 1002)])
      yield* test.send(Request, { user: "ann" })
      expect((yield* test.output(Recommendation)).map(({ topic }) => topic)).toEqual([null, "chess", "jazz"])
    }).pipe(Effect.provide(store)),
  )
})
