import { describe, expect } from "@effect/vitest"
import { Column, Computation, FlowStreams, OutputCollector, Pipeline, UnixTime } from "@weir/core"
import { Context, Effect, Latch, Layer } from "effect"
import { TestClock } from "effect/testing"
import {
  alarm,
  COLUMNS,
  emit,
  forward,
  job,
  ones,
  QUEUE,
  range,
  reader,
  SHARD,
  step,
  summing,
  times,
  values,
  watching,
} from "./jobs.ts"
import { complete, NOW, scenario } from "./time.ts"
import { storeFailure, UNREADABLE, World } from "./world.ts"

const OPEN = { leaveOpen: true }
const sum = (batch = 1000) => job([reader("in"), summing()], { batch })

const fanOut = (copies: number, onCopy: () => void = () => {}) =>
  step("fan", {
    outputs: ["many"],
    onMessage: ({ payload: { key, time } }) =>
      Effect.forEach(range(copies), (copy) => (onCopy(), emit("many", key, time, (time - 1) * copies + copy))),
  })

describe("between computations", () => {
  scenario("a large fan-out pauses all that feeds it, back to the source", function* () {
    const world = new World({ in: ones("a".repeat(40)) })
    let [waiting, mostWaiting, mostAhead] = [0, 0, 0]
    const last = step("last", {
      inputs: ["many"],
      onMessage: (message) => {
        mostWaiting = Math.max(mostWaiting, waiting--)
        mostAhead = Math.max(mostAhead, world.rowsRead - message.payload.time)
        return forward(message)
      },
    })
    yield* world.run(job([reader("in"), fanOut(100, () => waiting++), last], { batch: 4 }))
    expect(values(world.out)).toEqual(range(4000))
    expect(mostWaiting).toBeLessThan(4 * 100 + 4)
    expect(mostAhead).toBeLessThan(3 * 4)
    expect(world.commits.filter(({ logs }) => logs.has("waiting/last"))).toEqual([])
  })

  scenario("a loop runs to the end, and its timers wait for what goes round", function* () {
    const world = new World({ in: ones("abcdefghij") })
    const front = step("front", {
      inputs: ["in", "answer"],
      outputs: ["question", "done"],
      spec: "streams_dependency = {question = [in]; done = [answer]}",
      onMessage: (message) =>
        message.streamId === "in"
          ? Effect.forEach(range(3), () => forward(message, "question"))
          : emit("done", "all", message.payload.time, 500),
    })
    const back = step("back", {
      inputs: ["question"],
      outputs: ["answer"],
      onMessage: (message) => Effect.forEach(range(3), () => forward(message, "answer")),
    })
    const report = yield* world.run(job([reader("in"), front, back, alarm("", { inputs: ["done"] })], { batch: 2 }))
    expect(world.out).toEqual([["all", 500, 1]])
    expect(report.streams.get("done")).toBe(90)
    expect(report.lateMessages).toBe(0)
  })

  scenario("every reader of a stream gets each message, and so does its sink", function* () {
    const world = new World({ in: ones("abc") }, ["in", "left", "right"])
    const copy = (id: string) => step(`to_${id}`, { outputs: [id], onMessage: (message) => forward(message, id) })
    yield* world.run(job([reader("in"), copy("left"), copy("right")], { batch: 2 }))
    expect(world.outputs).toEqual({ in: ones("abc"), left: ones("abc"), right: ones("abc") })
  })

  const slowLast = step("last", { inputs: ["many"], onMessage: (message) => Effect.delay(forward(message), 100) })

  scenario("messages that wait at a stop are stored, and later runs go on with them in order", function* () {
    const world = new World({ in: ones("abcd") })
    const fanning = job([reader("in"), fanOut(10), slowLast], { batch: 2 })
    const stored = world.store.readLog(SHARD, "waiting/last", { after: 0, limit: 10 })
    // A run that is stopping goes on with them for up to a second.
    for (const published of [12, 24]) {
      expect(yield* world.run(fanning, { stop: Effect.sleep(350) })).toMatchObject({ status: "stopped" })
      expect(values(world.out)).toEqual(range(published))
      expect((yield* stored).length).toBeGreaterThan(0)
    }
    expect(yield* world.run(fanning)).toMatchObject({ status: "complete", lateMessages: 0 })
    expect(values(world.out)).toEqual(range(40))
    expect(yield* stored).toEqual([])
  })

  scenario("messages that do not drain are committed at twice batch_duration", function* () {
    const world = new World({ in: ones("a") })
    yield* world.start(job([reader("in"), fanOut(100), slowLast], { batch: 1 }))
    yield* TestClock.adjust(1950)
    expect(world.out).toHaveLength(0)
    yield* TestClock.adjust(100)
    expect(world.out).toHaveLength(20)
  })
})

describe("stop", () => {
  scenario("lets the epoch finish, commits it, and moves no watermark", function* () {
    const world = new World({ in: ones("aaaaaa") })
    const slow = job([reader("in"), summing(() => Effect.sleep(100))], { batch: 2 })
    expect(yield* world.run(slow, { stop: Effect.sleep(250) })).toMatchObject({ status: "stopped", rowsRead: 4 })
    expect(values(world.out)).toEqual(range(4))
    expect(yield* world.run(slow)).toMatchObject({ status: "complete", rowsRead: 2, lateMessages: 0 })
    expect(values(world.out)).toEqual(range(6))
  })

  scenario("that has come already reads nothing", function* () {
    const world = new World({ in: ones("a") })
    expect(yield* world.run(sum(), { stop: Effect.void })).toMatchObject({ status: "stopped", rowsRead: 0 })
    expect(yield* world.run(sum())).toMatchObject({ status: "complete", rowsRead: 1 })
  })

  scenario("ends the wait for a wall-clock timer, which stays stored", function* () {
    const world = new World({ in: [["a", 1, NOW + 3600]] })
    const asked = yield* Latch.make()
    const fiber = yield* world.start(job([reader("in"), alarm("time_type = current_time")]), { stop: asked.await })
    yield* asked.open
    yield* TestClock.adjust(1)
    expect(yield* complete(fiber)).toMatchObject({ status: "stopped", waitingTimers: [{ nextTrigger: NOW + 3600 }] })
    expect(yield* UnixTime.now).toBe(NOW)
  })
})

describe("the end of the input", () => {
  const alarms = job([reader("in"), alarm()])

  scenario("fires the timers up to the present, and reports those of the future", function* () {
    const world = new World({
      in: [
        ["a", 1, NOW],
        ["b", 2, NOW + 100],
        ["c", 3, NOW + 200],
      ],
    })
    expect(yield* world.run(alarms)).toMatchObject({
      status: "complete",
      waitingTimers: [{ count: 2, nextTrigger: NOW + 100 }],
    })
    expect(times(world.out)).toEqual([NOW])
  })

  scenario("a finished job changes nothing when it is run again", function* () {
    const world = new World({
      in: [
        ["a", 1, 50],
        ["b", 2, NOW + 1e6],
      ],
    })
    yield* world.run(alarms)
    yield* TestClock.adjust("1 hour")
    world.on("commit", () => storeFailure("Failed"))
    expect(yield* world.run(alarms)).toMatchObject({ status: "complete", commits: 0, rowsRead: 0 })
    expect(world.out).toEqual([["a", 50, 1]])
  })

  scenario("with leaveOpen it fires nothing, and a later run goes on with rows that are on time", function* () {
    const world = new World({ in: [["a", 1, 50]] })
    expect(yield* world.run(alarms, OPEN)).toMatchObject({ status: "open", timersFired: 0 })
    world.feeds.in.p.rows.push(["b", 2, 60])
    expect(yield* world.run(alarms)).toMatchObject({ status: "complete", rowsRead: 1, lateMessages: 0 })
    expect(times(world.out)).toEqual([50, 60])
  })

  const growths = {
    "p, row 2": (world: World) => world.feeds.in.p.rows.push(["a", 2, 1]),
    "q, row 1": (world: World) => (world.feeds.in.q = { rows: ones("a") }),
  }
  for (const [place, grow] of Object.entries(growths)) {
    scenario(`input that has grown since is refused, at ${place}`, function* () {
      const world = new World({ in: ones("a") })
      yield* world.run(sum())
      grow(world)
      for (const options of [{}, OPEN]) {
        const error = yield* Effect.flip(world.run(sum(), options))
        expect(error._tag).toBe("InputError")
        expect(error.message).toMatch(new RegExp(`^${place}: there is more input, .*\`leaveOpen\``))
      }
      expect(yield* world.totals("sum")).toEqual({ a: 1 })
    })
  }

  scenario("a partition that an unfinished run never came to read is not taken for growth", function* () {
    const world = new World({ in: { p: { rows: ones("aa") }, q: { rows: [UNREADABLE] } } })
    expect((yield* Effect.flip(world.run(sum()))).message).toBe("q, row 1: it cannot be read")
    world.feeds.in.q.rows[0] = ["a", 1, 1]
    expect(yield* world.run(sum())).toMatchObject({ status: "complete", rowsRead: 1, lateMessages: 0 })
    expect(values(world.out)).toEqual([1, 2, 3])
  })

  scenario("a partition that one run lacks keeps its position, and closes with the others", function* () {
    const [p, q] = [{ rows: ones("aa") }, { rows: ones("a") }]
    const world = new World({ in: { p } })
    yield* world.run(sum(), OPEN)
    world.feeds.in = { q }
    yield* world.run(sum())
    world.feeds.in = { p, q }
    expect(yield* world.run(sum())).toMatchObject({ rowsRead: 0 })
    world.feeds.in.r = { rows: ones("a") }
    expect((yield* Effect.flip(world.run(sum()))).message).toContain("r, row 1: there is more input")
  })
})

describe("source functions", () => {
  const Raw = FlowStreams.typed("raw", COLUMNS)
  const Words = FlowStreams.typed("in", { ...COLUMNS, extra: Column.Boolean })
  const splitter = {
    id: "split",
    code: Computation.make("split", {
      inputs: [Raw],
      outputs: [Words],
      onMessage: ({ payload }) =>
        Effect.forEach(payload.key?.split(" ").filter(Boolean) ?? [], (key) =>
          OutputCollector.addMessage(
            Words,
            { ...payload, key, extra: null },
            { eventTime: UnixTime.make(payload.time!) },
          ),
        ),
    }),
    spec: `
      computation_class_name = "NYT::NFlow::NCompanion::TSwiftOrderedSourceCompanionComputation";
      source_streams = {raw = ${QUEUE}};
      output_stream_ids = [in]`,
  }

  scenario("split and drop rows, and the event times that they give move the watermark", function* () {
    const world = new World({
      raw: [
        ["a b", 10, 1],
        ["", 500, 1],
        ["c", 20, 1],
        ["", 600, 1],
      ],
    })
    const splitting = job([splitter, watching("in")], { batch: 1 })
    expect(yield* world.run(splitting, OPEN)).toMatchObject({ rowsRead: 4, lateMessages: 0 })
    expect(world.out).toEqual([
      ["a", 10, 10],
      ["b", 10, 10],
      ["c", 20, 20],
    ])
    expect(yield* world.run(splitting)).toMatchObject({ rowsRead: 0 })
  })
})

describe("Pipeline.provide", () => {
  class Rate extends Context.Service<Rate, number>()("Rate") {}

  scenario("opens its layer once for a run, even one that goes back to a commit, and closes it", function* () {
    const events: Array<string> = []
    const note = (event: string) => Effect.sync(() => events.push(event))
    const layer = Layer.effect(
      Rate,
      Effect.acquireRelease(Effect.as(note("open"), 7), () => note("close")),
    )
    const rated = step("rate", {
      onMessage: ({ payload }) => Rate.use((rate) => Effect.andThen(note("use"), emit("out", "a", payload.time, rate))),
    })
    const { pipeline, config } = job([reader("in"), rated], { batch: 1 })
    const world = new World({ in: ones("ab") })
    world.on("commit", (proceed, count) => (count === 1 ? storeFailure("Conflict") : proceed))
    yield* world.run({ pipeline: pipeline.pipe(Pipeline.provide(layer)), config })
    expect(events).toEqual(["open", "use", "use", "use", "use", "close"])
    expect(values(world.out)).toEqual([7, 7])
  })
})
