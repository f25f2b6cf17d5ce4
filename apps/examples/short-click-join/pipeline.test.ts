import { readFileSync } from "node:fs"
import { describe, expect, it } from "@effect/vitest"
import { UnixTime } from "@weir/core"
import { TestPipeline } from "@weir/testing"
import * as Effect from "effect/Effect"
import { engineStores, example, noSharedData, sharedData, sortedRows, workspace } from "../test/support.ts"
import { Action, Hit, JoinedAction } from "../wait-click-join/pipeline.ts"
import pipeline from "./pipeline.ts"

const config = new URL("pipeline.yson", import.meta.url)

const hit_time = UnixTime.make(1000)
const hit = (hit_id: string, hit_payload: string | null = "p") => ({ hit_id, hit_time, hit_payload })
const action = (is_click: boolean) => (hit_id: string, time: number) => ({
  hit_id,
  hit_time,
  action_time: UnixTime.make(time),
  is_click,
})
const [show, click] = [action(false), action(true)]

describe.each(engineStores)("short-click-join on $name", ({ store }) => {
  it.effect("emits each hit that was shown when its window closes, with a click that came in time", () =>
    Effect.gen(function* () {
      const test = yield* TestPipeline.make(pipeline, config)
      yield* test.send(Hit, [hit("clicked"), hit("missed"), hit("never shown"), hit("no payload", null)])
      yield* test.send(
        Action,
        ["clicked", "missed", "no hit", "no payload"].map((id) => show(id, 1001)),
      )
      yield* test.restart()
      yield* test.send(Action, [click("never shown", 1002), click("clicked", 1009), click("missed", 1010)])
      yield* test.advanceEventTime(1009)
      expect(yield* test.output(JoinedAction)).toEqual([])
      yield* test.advanceEventTime(1010)
      expect(new Set(yield* test.output(JoinedAction))).toEqual(
        new Set([
          { ...hit("clicked"), is_click: true, show_time: 1001, click_time: 1009 },
          { ...hit("missed"), is_click: false, show_time: 1001, click_time: 0 },
        ]),
      )
    }).pipe(Effect.provide(store)),
  )
})

describe.skipIf(noSharedData)("short-click-join on the Open Bandit hits and actions", () => {
  it("gives the expected rows, and leaves no window open", async () => {
    const { ok, read } = workspace()
    const data = (name: string): string => sharedData("open-bandit", `${name}.jsonl`)
    const inputs = ["--input", `hit=${data("hits")}`, "--input", `action=${data("actions")}`]
    await ok("run", example("short-click-join"), "--create-tables", ...inputs, "--output", "joined_action=joined.jsonl")
    expect(sortedRows(read("joined.jsonl"))).toEqual(sortedRows(readFileSync(data("expected-joined"), "utf8")))
    expect(await ok("table", "scan", "//weir/examples/short-join-state")).toBe("")
  })
})
