// Results that a batch, a unit of time or a silent file must not change.
import { Column, FlowStreams, OutputCollector, RuntimeContext, StateDescriptors, Windows } from "@weir/core"
import { Effect } from "effect"
import { TestClock } from "effect/testing"
import { expect } from "vitest"
import type { Source } from "../../src/index.ts"
import {
  addToTotal,
  alarm,
  values,
  watching,
  clearTotal,
  emit,
  job,
  type Part,
  range,
  reader,
  setTimer,
  step,
  stream,
  Total,
} from "../engine/jobs.ts"
import { scenario } from "../engine/time.ts"
import { World } from "../engine/world.ts"

const MAY_DAY = 1_714_557_600

/** Counts each key's rows in windows, and gives the key, the start and the count. */
const counting = (input: FlowStreams.FlowStream, seconds: number): Part => ({
  ...step("count", {
    inputs: [input.id],
    states: [Total],
    spec: "timer_streams = {end = {}}",
    onMessage: () => Effect.void,
  }),
  code: Windows.tumbling("count", {
    input,
    output: stream("out"),
    key: { key: Column.String },
    size: `${seconds} seconds`,
    state: "/total",
    columns: { count: Column.Int32.withDefault(0) },
    add: ({ count }) => ({ count: count + 1 }),
    emit: ({ count }, { key, start }) => ({ key: key.key, time: start, value: count }),
  }),
})

const Stamped = FlowStreams.typed("in", { key: Column.String, time: Column.Double })

const countingStamps = (format: string) => {
  const { id, spec } = reader("in")
  return job([{ id, spec: spec.replace("column = time", `column = time; format = ${format}`) }, counting(Stamped, 60)])
}

for (const batch of [1, 2, 1000]) {
  scenario(`a timer fires before a later row that would have cancelled it, in batches of ${batch}`, function* () {
    const remind = step("remind", {
      states: [Total],
      spec: "timer_streams = {timer = {}}",
      onMessage: (message) =>
        message.payload.value === 0
          ? clearTotal(message)
          : Effect.andThen(addToTotal(message, 1), setTimer(message.eventTime + 1800)),
      onTimer: (timer) => Effect.flatMap(addToTotal(timer, 0), (items) => emit("out", "ann", timer.trigger, items)),
    })
    const world = new World({
      in: [
        ["ann", 9 * 3600, 1],
        ["ann", 12 * 3600, 0],
      ],
    })
    yield* world.run(job([reader("in"), remind], { batch }))
    expect(world.out).toEqual([["ann", 9.5 * 3600, 1]])
  })

  scenario(`a lookup sees every earlier row of a table that is being filled, in batches of ${batch}`, function* () {
    const Joined = StateDescriptors.externalReadOnly("/joined", { total: Column.Int64Number })
    const fill = step("fill", {
      inputs: ["row"],
      outputs: [],
      states: [Total],
      onMessage: (message) => addToTotal(message, message.payload.value),
    })
    const look = step("look", {
      spec: `external_state_joiners = {"/joined" = {parameters = {path = "//state/fill"}}}`,
      onMessage: Effect.fnUntraced(function* (message) {
        const { total } = yield* (yield* RuntimeContext.getState(Joined, message)).getOrDefault
        yield* emit("out", message.payload.key, message.payload.time, total ?? 0)
      }),
    })
    const world = new World({
      in: [
        ["c5", 360, 0],
        ["c1", 420, 0],
      ],
      row: range(5).map((n) => [`c${n}`, n, n]),
    })
    const parts = [reader("in"), reader("row"), { ...look, code: { ...look.code!, states: [Joined] } }, fill]
    yield* world.run(job(parts, { batch }))
    expect(world.out).toEqual([
      ["c5", 360, 5],
      ["c1", 420, 1],
    ])
  })

  scenario(`a timer that sets the next one lets windows downstream close, in batches of ${batch}`, function* () {
    const beat = step("beat", {
      outputs: ["beats"],
      spec: "timer_streams = {tick = {}}; streams_dependency = {tick = [tick; in]}; allow_timer_self_dependency = %true",
      onMessage: ({ eventTime }) => (eventTime === 600 ? setTimer(660) : Effect.void),
      onTimer: ({ trigger }) =>
        Effect.andThen(
          OutputCollector.addMessage(stream("beats"), { key: "k", time: trigger, value: 0 }),
          setTimer(trigger + 60),
        ),
    })
    const world = new World({ in: range(60).map((minute) => ["k", 540 + 60 * minute, 0]) })
    yield* world.run(job([reader("in"), beat, counting(stream("beats"), 600)], { batch }), { leaveOpen: true })
    expect(world.out).toEqual(range(5).map((window) => ["k", 600 * window, 10]))
  })
}

scenario("seconds with a fraction fall into the window of their whole second", function* () {
  yield* TestClock.setTime((MAY_DAY + 3600) * 1000)
  const world = new World({ in: [0.461031, 59.9, 60.25].map((seconds) => ["a", MAY_DAY + seconds]) })
  yield* world.run(countingStamps("seconds"))
  expect(world.out).toEqual([
    ["a", MAY_DAY, 2],
    ["a", MAY_DAY + 60, 1],
  ])
})

scenario("seconds in a column of milliseconds are refused, and give no window in 1970", function* () {
  yield* TestClock.setTime((MAY_DAY + 3600) * 1000)
  const world = new World({
    in: [
      ["a", MAY_DAY],
      ["a", MAY_DAY + 61],
    ],
  })
  const error = yield* Effect.flip(world.run(countingStamps("milli_seconds")))
  expect(error.message).toMatch(/p, row 1: .*looks like seconds/)
  expect(world.out).toEqual([])
})

scenario("a file that was rotated away does not hold the watermark", function* () {
  const hours = range(48).map((hour) => ["a", 3600 * (hour + 1), 1])
  const world = new World({ in: { old: { rows: [["a", 3600, 1]], live: true }, new: { rows: hours, live: true } } })
  world.on("read", (proceed) =>
    Effect.map(proceed as Effect.Effect<Source.Chunk>, (chunk) => ({
      ...chunk,
      retired: chunk.locate(0).startsWith("old"),
    })),
  )
  yield* world.start(job([reader("in"), counting(stream("in"), 3600)]))
  expect(world.out).toEqual(range(48).map((hour) => ["a", 3600 * hour, 1]))
})

scenario("a hold that has ended stays so when a timer is set in the past", function* () {
  const timers = step("timers", {
    outputs: ["marks"],
    spec: "timer_streams = {timer = {}}",
    onMessage: Effect.fnUntraced(function* ({ eventTime }) {
      if (eventTime === 10) yield* OutputCollector.addTimer({ name: "far", triggerMillis: 900_000 })
      if (eventTime === 20) yield* setTimer(30)
      if (eventTime !== 50) return
      yield* OutputCollector.cancelTimer("far")
      yield* setTimer(25)
    }),
    onTimer: ({ trigger }) =>
      Effect.flatMap(RuntimeContext.getEpochInputEventWatermark, (mark) => emit("marks", "a", trigger, mark)),
  })
  const world = new World({ in: [10, 20, 40, 50].map((time) => ["a", time, 0]) }, ["marks"])
  yield* world.run(job([reader("in"), { ...timers, code: { ...timers.code!, namedTimers: true } }]))
  expect(world.outputs.marks).toEqual([
    ["a", 30, 10],
    ["a", 25, 50],
  ])
})

for (const batch of [1, 1000]) {
  scenario(`a source that has ended lets the clock show in no watermark, in batches of ${batch}`, function* () {
    // The second timer of each row moves the watermark while the next row is still to come.
    const timers = alarm("", {
      outputs: ["alarms"],
      onMessage: Effect.fnUntraced(function* ({ eventMillis }) {
        yield* Effect.sleep(1000)
        yield* OutputCollector.addTimer({ triggerMillis: eventMillis + 1000 })
        yield* OutputCollector.addTimer({ triggerMillis: eventMillis + 5000, eventMillis: eventMillis + 4000 })
      }),
    })
    const merge = step("merge", {
      inputs: ["ended", "alarms"],
      outputs: ["all"],
      onMessage: ({ payload, eventMillis }) =>
        OutputCollector.addMessage(stream("all"), payload, { eventMillis: eventMillis - 3000 }),
    })
    const world = new World({ ended: [], in: range(6).map((n) => ["a", 10 * n, 0]) })
    const parts = [reader("ended"), reader("in"), timers, merge, watching("all")]
    yield* world.run(job(parts, { batch }))
    expect(values(world.out)).toEqual(range(6).flatMap((n) => [10 * n, 10 * n + 4]))
  })
}
