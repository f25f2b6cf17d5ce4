// The unit cases of YTsaurus Flow's own wait-click join, for Java and for Go, on this example's code and config.
import { fileURLToPath } from "node:url"
import { describe, expect, it } from "@effect/vitest"
import { Key } from "@weir/core"
import { Batch, Plan, RowCodec } from "@weir/core/unstable"
import { Config } from "@weir/spec"
import { Planner } from "@weir/spec/unstable"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import pipeline, { join, JoinState } from "./pipeline.ts"

const config = await Effect.runPromise(Config.load(fileURLToPath(new URL("pipeline.yson", import.meta.url))))
const planned = Effect.runSync(Planner.preview(pipeline, config)).steps.find((step) => step.id === "join")!
const [setup, keys] = [Plan.setupOf(planned), Plan.keysOf(planned)]
const runBatch = Result.getOrThrow(Batch.prepare(join, setup))

const HIT_TIME = 1000

const message = (streamId: string, eventTime: number, values: Record<string, unknown>): Batch.Message => {
  const schema = setup.inputs.get(streamId)!
  const row = RowCodec.make(join.inputs.find(({ id }) => id === streamId)!.columns, schema).encode(values)
  return {
    id: `${streamId}@${eventTime}`,
    streamId,
    row,
    key: Key.extractor(keys, schema)(row),
    eventMillis: eventTime * 1000,
    systemMillis: eventTime * 1000,
  }
}

const hit = (hit_id: string, hit_payload: string, hit_time = HIT_TIME): Batch.Message =>
  message("hit", hit_time, { hit_id, hit_time, hit_payload })

const action =
  (is_click: boolean | null) =>
  (hit_id: string, action_time: number, eventTime = action_time): Batch.Message =>
    message("action", eventTime, { hit_id, hit_time: HIT_TIME, action_time, is_click })

const show = action(false)
const click = action(true)

/** `hit_payload`, `show_time` and `click_time`. */
type State = readonly [string | null, number | null, number | null]

/** By `hit_id`. */
type States = Readonly<Record<string, State>>

const run = (inputs: Partial<Batch.Request>, before: States, watermark = 0) => {
  const watermarks = new Map(["hit", "action"].map((id) => [id, watermark * 1000]))
  const loaded: Batch.LoadedState = { schema: JoinState.schema!, get: (key) => before[key.plain[0] as string] ?? null }
  const { groups, changes, failures } = Effect.runSync(
    runBatch({
      messages: [],
      timers: [],
      states: new Map([[JoinState.name, loaded]]),
      eventWatermarks: watermarks,
      systemWatermarks: watermarks,
      ...inputs,
    }),
  )
  if (failures.length > 0) throw Cause.squash(failures[0].cause)
  const after = {
    ...before,
    ...Object.fromEntries((changes.get(JoinState.name) ?? []).map(({ key, row }) => [key.plain[0], row])),
  }
  return {
    states: Object.fromEntries(Object.entries(after).filter(([, row]) => row !== null)) as States,
    timers: groups
      .flatMap((group) => group.timers)
      .map(({ key, triggerMillis, eventMillis }) => [key.plain[0], triggerMillis / 1000, eventMillis / 1000]),
    output: groups
      .flatMap((group) => group.messages)
      .map(({ streamId, row, eventMillis }) => ({ streamId, row, eventTime: eventMillis / 1000 })),
  }
}

const send = (messages: Array<Batch.Message>, states: States = {}, watermark = 0) =>
  run({ messages }, states, watermark)

const fire = (hitId: string, states: States) => {
  const [eventMillis, triggerMillis] = [HIT_TIME * 1000, (HIT_TIME + 10) * 1000]
  const key = keys.fromPlain([hitId, HIT_TIME])
  return run(
    { timers: [{ id: "timer", streamId: "timer", key, triggerMillis, eventMillis, systemMillis: eventMillis }] },
    states,
  )
}

const NOTHING = { states: {}, timers: [], output: [] }

/** One joined row at the hit's time, and no state left. */
const joined = (...row: Array<unknown>) => ({
  ...NOTHING,
  output: [{ streamId: "joined_action", row, eventTime: HIT_TIME }],
})

describe("a message", () => {
  it.each<[string, string, Batch.Message, State]>([
    ["hit-1", "a hit stores its payload", hit("hit-1", "payload-data"), ["payload-data", null, null]],
    ["hit-2", "a show stores its time", show("hit-2", 1005, 1001), [null, 1005, null]],
    ["hit-3", "a click stores its time", click("hit-3", 1005, 1001), [null, null, 1005]],
    ["h1", "an action that does not say what it is stores a show", action(null)("h1", 1002), [null, 1002, null]],
  ])("%s: %s, and sets the timer that closes the window", (id, _, input, state) => {
    expect(send([input])).toEqual({ states: { [id]: state }, timers: [[id, 1010, 1000]], output: [] })
  })

  it.each<[string, Batch.Message, number]>([
    ["hit-4: a show at the window's end", show("hit-4", 1005, 1010), 0],
    ["hit-5: a show behind the watermark", show("hit-5", 1002, 1003), 1005],
    ["h1: a click at the window's end", click("h1", 1010), 0],
    ["h1: a hit behind the watermark", hit("h1", "p1"), 1003],
  ])("%s is dropped", (_, input, watermark) => {
    expect(send([input], {}, watermark)).toEqual(NOTHING)
  })

  it("is on time exactly at the watermark, and in the window's last second", () => {
    expect(send([show("h1", 1009)], {}, 1009).states).toEqual({ h1: [null, 1009, null] })
  })

  it("replaces an earlier one of its kind, and keeps the other columns", () => {
    expect(send([show("h1", 1004), show("h1", 1002)], { h1: ["p1", 1001, 1005] }).states).toEqual({
      h1: ["p1", 1002, 1005],
    })
  })

  it("hit-30, hit-31: of another hit in the same batch has a state and a timer of its own", () => {
    expect(send([hit("hit-30", "payload-30"), hit("hit-31", "payload-31", 1100)])).toEqual({
      states: { "hit-30": ["payload-30", null, null], "hit-31": ["payload-31", null, null] },
      timers: [
        ["hit-30", 1010, 1000],
        ["hit-31", 1110, 1100],
      ],
      output: [],
    })
  })

  it("of an unknown stream is IllegalArgument", () => {
    expect(() => send([{ ...hit("h1", "p1"), streamId: "other" }])).toThrow(
      expect.objectContaining({ _tag: "IllegalArgument" }),
    )
  })
})

describe("the timer", () => {
  it("hit-10: emits a hit with its show and its click, and clears the state", () => {
    expect(fire("hit-10", { "hit-10": ["some-payload", 1003, 1007] })).toEqual(
      joined("hit-10", 1000, true, 1003, 1007, "some-payload"),
    )
  })

  it("hit-11: emits a hit that was only shown, and clears the state", () => {
    expect(fire("hit-11", { "hit-11": ["payload-11", 1005, 0] })).toEqual(
      joined("hit-11", 1000, false, 1005, 0, "payload-11"),
    )
  })

  it("hit-12: only clears a hit without a show", () => {
    expect(fire("hit-12", { "hit-12": ["payload-12", 0, 0] })).toEqual(NOTHING)
  })

  it("hit-13: only clears a show without a hit", () => {
    expect(fire("hit-13", { "hit-13": [null, 1005, 0] })).toEqual(NOTHING)
  })
})

describe("a whole window", () => {
  it("hit-20: joins a hit, a show and a click that come in three batches", () => {
    const messages = [hit("hit-20", "full-payload"), show("hit-20", 1003, 1001), click("hit-20", 1007, 1002)]
    const states = messages.reduce<States>((before, input) => send([input], before).states, {})
    expect(fire("hit-20", states)).toEqual(joined("hit-20", 1000, true, 1003, 1007, "full-payload"))
  })

  it.each<[string, Array<Batch.Message>, unknown]>([
    [
      "a hit, a show and a click gives a click",
      [hit("h1", "p1"), show("h1", 1002), click("h1", 1005)],
      joined("h1", 1000, true, 1002, 1005, "p1"),
    ],
    ["a hit and a show gives a show", [hit("h1", "p1"), show("h1", 1002)], joined("h1", 1000, false, 1002, 0, "p1")],
    ["only a hit gives nothing", [hit("h1", "p1")], NOTHING],
    ["only a show gives nothing", [show("h1", 1002)], NOTHING],
  ])("h1: with %s", (_, messages, expected) => {
    const { states, output } = send(messages)
    expect([Object.keys(states), output]).toEqual([["h1"], []])
    expect(fire("h1", states)).toEqual(expected)
  })
})
