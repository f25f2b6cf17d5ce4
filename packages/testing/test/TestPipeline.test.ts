import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { pathToFileURL } from "node:url"
import { describe, expect, it } from "@effect/vitest"
import {
  Column,
  Computation,
  FlowStreams,
  OutputCollector,
  Pipeline,
  RuntimeContext,
  StateDescriptors,
  UnixTime,
} from "@weir/core"
import { MemoryStore } from "@weir/runtime"
import { Config } from "@weir/spec"
import { Data, Effect, Option } from "effect"
import { scratchFolder } from "../../../test-support/files.ts"
import { TestPipeline } from "../src/index.ts"
import {
  config,
  Event,
  event,
  eventColumns,
  key,
  managers,
  messageOf,
  Note,
  reader,
  texts,
  Total,
  transform,
  wallTimer,
} from "./events.ts"

class Refused extends Data.TaggedError("Refused")<{}> {}

const summing = (id: string, refuses: (row: Event) => boolean = () => false) =>
  Computation.make(id, {
    inputs: [Event],
    outputs: id === "sum" ? [Note] : [],
    states: [Total],
    onMessage: Effect.fnUntraced(function* (message) {
      const { user, value } = message.payload
      const { sum } = yield* (yield* RuntimeContext.getState(Total, message)).update((old) => ({
        sum: old.sum + value,
      }))
      if (refuses(message.payload)) return yield* new Refused()
      if (id === "sum") yield* OutputCollector.addMessage(Note, { user, text: String(sum) })
    }),
  })

const sums = Pipeline.make("sums", { computations: [summing("sum")] })
const sumSpec = transform("sum", "event", "note", managers("/total"))
const sumConfig = config([reader(), sumSpec])

const start = TestPipeline.startTime

/** Each event sets a timer for its own time, and one for `value` seconds from now. */
const alarms = Pipeline.make("alarms", {
  computations: [
    Computation.make("alarm", {
      inputs: [Event],
      outputs: [Note],
      key,
      onMessage: Effect.fnUntraced(function* ({ eventTime, payload }) {
        yield* OutputCollector.addTimer({ streamId: "by_event", trigger: eventTime })
        const trigger = UnixTime.make((yield* UnixTime.now) + payload.value)
        yield* OutputCollector.addTimer({ streamId: "by_wall", trigger })
      }),
      onTimer: (timer) =>
        Effect.flatMap(UnixTime.now, (now) =>
          OutputCollector.addMessage(Note, { user: timer.key.user, text: `${timer.streamId} +${now - start}` }),
        ),
    }),
  ],
})
const alarmSpec = (inputs = "event"): string =>
  transform("alarm", inputs, "note", "timer_streams = {by_event = {}; by_wall = {time_type = current_time}};")
const alarmConfig = config([reader(), alarmSpec()])

describe("TestPipeline", () => {
  it.effect("tests a pipeline in ten lines", () =>
    Effect.gen(function* () {
      const test = yield* TestPipeline.make(sums, sumConfig)
      yield* test.send(Event, [event("b", 1, 2), event("a", 1, 3)])
      yield* test.send(Event, event("b", 1, 5))
      expect(texts(yield* test.output(Note))).toEqual(["b 2", "a 3", "b 7"])
      expect(yield* test.state(Total, { user: "b" })).toEqual(Option.some({ sum: 7 }))
      expect(yield* test.state(Total, { user: "c" })).toEqual(Option.none())
    }),
  )

  it.effect("takes a loaded config, or the URL of its file", () =>
    Effect.gen(function* () {
      const file = join(scratchFolder(), "pipeline.yson")
      writeFileSync(file, sumConfig)
      for (const given of [pathToFileURL(file), yield* Config.parse(sumConfig)]) {
        const test = yield* TestPipeline.make(sums, given)
        yield* test.send(Event, event("a"))
        expect(yield* test.output(Event)).toEqual([event("a")])
      }
    }),
  )

  it.effect("seeds and unseeds state that the pipeline has cached, and lists it by key", () =>
    Effect.gen(function* () {
      const test = yield* TestPipeline.make(sums, sumConfig)
      yield* test.send(Event, [event("c"), event("a"), event("b")])
      yield* test.seed(Total, { user: "a" }, { sum: 100 })
      yield* test.unseed(Total, { user: "b" })
      yield* test.unseed(Total, { user: "c" })
      yield* test.send(Event, [event("b"), event("a")])
      expect(yield* test.states(Total)).toEqual([
        { key: { user: "a" }, value: { sum: 101 } },
        { key: { user: "b" }, value: { sum: 1 } },
      ])
      expect(yield* test.output(Note)).toHaveLength(5)
    }),
  )

  it.effect("moves event time and wall time separately, and stops at each wall-clock timer", () =>
    Effect.gen(function* () {
      const test = yield* TestPipeline.make(alarms, alarmConfig)
      yield* test.send(Event, [event("a", 100, 30), event("b", 200, 10)])
      expect(yield* test.timers).toEqual(
        [
          ["by_event", "a", 100, 100],
          ["by_event", "b", 200, 200],
          ["by_wall", "b", start + 10, 200],
          ["by_wall", "a", start + 30, 100],
        ].map(([streamId, user, trigger, eventTime]) => {
          return { computationId: "alarm", streamId, key: { user }, trigger, eventTime }
        }),
      )
      yield* test.advanceEventTime(199)
      expect(texts(yield* test.output(Note))).toEqual(["a by_event +0"])
      yield* test.advanceWallTime("1 hour")
      expect(texts(yield* test.output(Note))).toEqual(["a by_event +0", "b by_wall +10", "a by_wall +30"])
      expect(yield* UnixTime.now).toBe(start + 3600)
      expect(yield* test.timers).toMatchObject([{ streamId: "by_event", trigger: 200 }])
    }),
  )

  it.effect("holds the watermark at the slowest partition", () =>
    Effect.gen(function* () {
      const test = yield* TestPipeline.make(alarms, alarmConfig, { partitions: { event: 3 } })
      yield* test.send(Event, event("a", 100), { partition: 2 })
      yield* test.advanceEventTime(500, { partition: 0 })
      yield* test.advanceEventTime(500, { stream: Event, partition: 2 })
      expect(yield* test.output(Note)).toEqual([])
      yield* test.advanceEventTime(100, { partition: 1 })
      expect(texts(yield* test.output(Note))).toEqual(["a by_event +0"])
    }),
  )

  it.effect("finishes by firing all timers, and then refuses more input, also after a restart", () =>
    Effect.gen(function* () {
      const test = yield* TestPipeline.make(alarms, alarmConfig)
      yield* test.send(Event, event("a", 100, 86_400))
      yield* test.finish
      yield* test.restart()
      yield* test.finish
      expect(texts(yield* test.output(Note))).toEqual(["a by_event +0", "a by_wall +86400"])
      expect(yield* test.timers).toEqual([])
      expect(yield* messageOf(test.send(Event, event("a")))).toBe("The input has been finished.")
    }),
  )

  it.effect("gives up finishing when a wall-clock timer sets the next one for ever", () =>
    Effect.gen(function* () {
      const again = () => Effect.flatMap(UnixTime.now, (now) => OutputCollector.addTimer(UnixTime.make(now + 86_400)))
      const beat = Computation.make("beat", { inputs: [Event], onMessage: again, onTimer: again })
      const self = "streams_dependency = {timer = [event; timer]}; allow_timer_self_dependency = %true;"
      const spec = config([reader(), transform("beat", "event", "", wallTimer, self)])
      const test = yield* TestPipeline.make(Pipeline.make("beats", { computations: [beat] }), spec)
      yield* test.send(Event, event("a"))
      expect(yield* messageOf(test.finish)).toContain("Wall-clock timers keep setting new ones")
    }),
  )

  it.effect("counts since the last restart, and repeats no output after one", () =>
    Effect.gen(function* () {
      const test = yield* TestPipeline.make(sums, sumConfig, { batchSize: 1, cacheBytes: 0 })
      yield* test.advanceEventTime(50)
      yield* test.send(Event, [event("a", 49), event("a", 50)])
      expect(yield* test.progress).toMatchObject({ rowsRead: 2, lateMessages: 1 })
      yield* test.restart()
      yield* test.send(Event, event("a", 49))
      expect(yield* test.progress).toEqual({
        epochs: 1,
        commits: expect.any(Number),
        rowsRead: 1,
        timersFired: 0,
        lateMessages: 1,
        lateRows: new Map(),
        neededLateness: [],
        deadLetters: 0,
        replayed: 0,
        streams: new Map([
          ["event", 1],
          ["note", 1],
        ]),
      })
      expect(texts(yield* test.output(Note))).toEqual(["a 1", "a 2", "a 3"])
    }),
  )

  it.effect("restarts with a config that has other inputs and outputs", () =>
    Effect.gen(function* () {
      const Extra = FlowStreams.typed("extra", eventColumns)
      const test = yield* TestPipeline.make({ ...sums, streams: [Extra] }, sumConfig)
      yield* test.send(Event, event("a"))
      yield* test.restart(config([reader(), reader("extra"), sumSpec]))
      yield* test.send(Extra, event("x"))
      expect(yield* test.output(Extra)).toEqual([event("x")])
      yield* test.restart(sumConfig)
      yield* test.send(Event, event("a"))
      expect(texts(yield* test.output(Note))).toEqual(["a 1", "a 2"])
      expect(yield* messageOf(test.send(Extra, event("x")))).toContain('There is no input "extra"')
    }),
  )
})

describe("a failure under TestPipeline", () => {
  it.effect("reaches the test typed, keeps nothing, and is tried again by the next operation", () =>
    Effect.gen(function* () {
      let broken = true
      const pipeline = Pipeline.make("sums", { computations: [summing("sum", (row) => broken && row.value === 13)] })
      const test = yield* TestPipeline.make(pipeline, sumConfig)
      yield* test.send(Event, event("a"))
      const error = yield* Effect.flip(test.send(Event, [event("a"), event("a", 1, 13)]))
      expect(error).toMatchObject({ _tag: "HandlerError", computationId: "sum", reason: new Refused() })
      expect(error.message).toContain("event, row 3")
      expect(yield* test.state(Total, { user: "a" })).toEqual(Option.some({ sum: 1 }))
      expect(yield* Effect.flip(test.restart())).toMatchObject({ _tag: "HandlerError" })
      broken = false
      yield* test.send(Event, [])
      expect(texts(yield* test.output(Note))).toEqual(["a 1", "a 2", "a 15"])
    }),
  )

  it.effect("to restart leaves it stopped, and says so, until a restart succeeds", () =>
    Effect.gen(function* () {
      const test = yield* TestPipeline.make(sums, sumConfig)
      yield* test.send(Event, event("a"))
      const noManager = config([reader(), transform("sum", "event", "note")])
      expect(yield* Effect.flip(test.restart(noManager))).toMatchObject({ _tag: "SpecError" })
      expect(yield* messageOf(test.send(Event, event("a")))).toContain("its last restart failed")
      expect(yield* messageOf(test.timers)).toContain("its last restart failed")
      expect(texts(yield* test.output(Note))).toEqual(["a 1"])
      yield* test.restart()
      yield* test.send(Event, event("a"))
      expect(texts(yield* test.output(Note))).toEqual(["a 1", "a 2"])
    }),
  )
})

describe("misuse of TestPipeline", () => {
  it.effect("names the stream, state, column or partition that it does not have", () =>
    Effect.gen(function* () {
      const test = yield* TestPipeline.make(sums, sumConfig)
      const Misspelt = FlowStreams.typed("evnt", eventColumns)
      const Totals = StateDescriptors.external("/totals", { sum: Column.Int32 })
      const cases: Array<[Effect.Effect<unknown, { readonly message: string }>, RegExp]> = [
        [test.send(Misspelt, event("a")), /no input "evnt".*"event"/],
        [test.send(Note, { user: "a", text: "" }), /no input "note"/],
        [test.send(Event, [event("a"), event("a", 1, 0.5)]), /Stream "event", row 2.*"value"/],
        [test.send(Event, event("a"), { partition: 1 }), /"event" has no partition 1/],
        [test.send(Event, event("a"), { eventTime: 1.7e12 }), /milliseconds/],
        [test.output(Misspelt), /no output stream "evnt"/],
        [test.state(Totals, { user: "a" }), /"\/totals".*"\/total"/],
        [test.state(Total, { usr: "a" }), /"usr".*"user"/],
        [test.state(Total, {}), /key column "user" is missing/],
        [test.state(Total, { user: "a" }, { computation: "sun" }), /no computation "sun".*"sum"/],
        [test.seed(Total, { user: "a" }, { sum: 0.5 }), /"sum"/],
        [test.advanceEventTime(start + 1), /Advance the wall time first/],
        [test.advanceWallTime(-1000), /only forward/],
        [test.advanceWallTime("soon" as never), /not a duration/],
        [test.advanceWallTime(Infinity), /year 2099/],
      ]
      for (const [operation, message] of cases) {
        expect(yield* Effect.flip(operation)).toMatchObject({
          _tag: "IllegalArgument",
          message: expect.stringMatching(message),
        })
      }
      yield* test.finish
      expect(yield* test.output(Event)).toEqual([])
    }),
  )

  it.effect("refuses partitions of an unknown input, and counts that are not counts", () =>
    Effect.gen(function* () {
      const withPartitions = (partitions: Record<string, number>) =>
        messageOf(TestPipeline.make(sums, sumConfig, { partitions }))
      expect(yield* withPartitions({ evnt: 2 })).toContain('There is no input "evnt"')
      for (const count of [0, 1.5]) expect(yield* withPartitions({ event: count })).toContain(`not ${count}`)
    }),
  )

  it.effect("refuses a name that several sources have, and moves no watermark in a call that it refuses", () =>
    Effect.gen(function* () {
      const Extra = FlowStreams.typed("extra", eventColumns)
      const spec = config([reader(), reader("extra"), sumSpec])
      const test = yield* TestPipeline.make({ ...sums, streams: [Extra] }, spec, { partitions: { event: 2 } })
      const Queue = FlowStreams.typed("queue", eventColumns)
      expect(yield* messageOf(test.send(Queue, event("a")))).toMatch(/Several sources.*event, extra/)
      yield* test.advanceEventTime(100, { stream: Event, partition: 0 })
      expect(yield* messageOf(test.advanceEventTime(100, { partition: 1 }))).toContain('"extra" has no partition 1')
      yield* test.send(Event, [])
      yield* test.send(Event, event("a", 5))
      expect(yield* test.progress).toMatchObject({ lateMessages: 0 })
    }),
  )

  it.effect("asks which computation is meant when two have a state of one name", () =>
    Effect.gen(function* () {
      const other = transform("other", "event", "", managers("/total").replace("//total", "//other"))
      const pipeline = Pipeline.make("two", { computations: [summing("sum"), summing("other")] })
      const test = yield* TestPipeline.make(pipeline, config([reader(), sumSpec, other]))
      expect(yield* messageOf(test.states(Total))).toContain("Several computations")
      yield* test.seed(Total, { user: "a" }, { sum: 5 }, { computation: "other" })
      expect(yield* test.states(Total, { computation: "other" })).toHaveLength(1)
      expect(yield* test.states(Total, { computation: "sum" })).toEqual([])
    }),
  )

  it.effect("refuses a store in which another test has run the pipeline, as it would skip rows", () =>
    Effect.gen(function* () {
      yield* (yield* TestPipeline.make(sums, sumConfig)).send(Event, event("a"))
      expect(yield* messageOf(TestPipeline.make(sums, sumConfig))).toContain("Give each test a new store")
    }).pipe(Effect.provide(MemoryStore.layer)),
  )

  it.live("works on the live clock until it has to move that", () =>
    Effect.gen(function* () {
      const test = yield* TestPipeline.make(alarms, alarmConfig)
      yield* test.send(Event, event("a", 100, 3600))
      yield* test.advanceEventTime(100)
      expect(yield* test.output(Note)).toHaveLength(1)
      expect(yield* messageOf(test.advanceWallTime("1 second"))).toContain("it.effect")
      expect(yield* messageOf(test.finish)).toContain("it.effect")
    }),
  )
})
