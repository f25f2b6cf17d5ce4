import { describe, expect } from "@effect/vitest"
import { Clock, Effect, Fiber } from "effect"
import { TestClock } from "effect/testing"
import {
  alarm,
  emit,
  job,
  range,
  reader,
  setTimer,
  SHARD,
  sorted,
  type StepOptions,
  times,
  type Tuning,
  values,
} from "./jobs.ts"
import { NOW, scenario } from "./time.ts"
import { World } from "./world.ts"

const alarms = (timerSpec = "", tuning?: Tuning) => job([reader("in"), alarm(timerSpec)], tuning)
const OPEN = { leaveOpen: true }
const storedTimers = (world: World) => world.store.countTimers(SHARD, "timers/alarm/timer", Infinity)

describe("when timers fire", () => {
  scenario("event time: once the watermark reaches the trigger, and not a second earlier", function* () {
    const world = new World({
      in: [
        ["a", 5, 50],
        ["b", 59, 0],
      ],
    })
    const bounded = job([reader("in", { generator: `out_of_orderness_bound = "10s"` }), alarm()])
    const report = yield* world.run(bounded, OPEN)
    expect(world.out).toEqual([])
    expect(report.waitingTimers).toEqual([
      { computationId: "alarm", streamId: "timer", timeType: "event_time", count: 1, nextTrigger: 50 },
    ])
    world.feeds.in.p.rows.push(["b", 60, 0])
    expect(yield* world.run(bounded, OPEN)).toMatchObject({ timersFired: 1, waitingTimers: [] })
    expect(world.out).toEqual([["a", 50, 5]])
  })

  scenario("system time: by when rows were written, whatever their event time", function* () {
    const rows = [
      ["a", 900, 50],
      ["b", 901, 0],
    ]
    const world = new World({ in: { p: { rows, written: ([, time]) => Number(time) - 852 } } })
    yield* world.run(alarms("time_type = system_time"), OPEN)
    expect(world.out).toEqual([])
    rows.push(["b", 902, 0])
    yield* world.run(alarms("time_type = system_time"), OPEN)
    expect(world.out).toEqual([["a", 50, 900]])
  })

  scenario("system time: not while a message that was written earlier still waits", function* () {
    const written = ([, time]: ReadonlyArray<unknown>) => Number(time)
    const p = { rows: [["a", 10, 50]], written }
    const q = { rows: [["b", 10, 0]], written }
    const world = new World({ in: { p, q } })
    const seen: Array<string> = []
    const noting = alarm("time_type = system_time", {
      onMessage: ({ payload }) => (seen.push(`message ${payload.time}`), payload.value ? setTimer(50) : Effect.void),
      onTimer: () => Effect.sync(() => seen.push("timer")),
    })
    const tuned = job([reader("in"), noting], { batch: 3 })
    yield* world.run(tuned, OPEN)
    p.rows.push(["a", 60, 0], ["a", 61, 0])
    q.rows.push(["b", 20, 0], ["b", 30, 0], ["b", 70, 0])
    yield* world.run(tuned, OPEN)
    expect(seen.indexOf("timer")).toBeGreaterThan(seen.indexOf("message 30"))
  })

  for (const timeType of ["current_time", "system_time"]) {
    scenario(`${timeType}: a run whose input has ended waits for the clock`, function* (logs) {
      const world = new World({
        in: [
          ["a", 1, NOW + 3600],
          ["b", 2, NOW + 60],
        ],
      })
      const onTimer: StepOptions["onTimer"] = ({ key, trigger }) =>
        Effect.flatMap(Clock.currentTimeMillis, (now) => emit("out", key.key, trigger, now))
      const report = yield* world.run(job([reader("in"), alarm(`time_type = ${timeType}`, { onTimer })]))
      expect(world.out).toEqual([
        ["b", NOW + 60, (NOW + 60) * 1000],
        ["a", NOW + 3600, (NOW + 3600) * 1000],
      ])
      expect(report).toMatchObject({ status: "complete", waitingTimers: [] })
      expect(logs.filter((line) => line.includes("Waiting for wall-clock timers"))).toHaveLength(1)
    })
  }

  scenario("current_time: on a live source that is silent, and with no watermark", function* () {
    const world = new World({ in: { p: { rows: [["a", 1, NOW + 5]], live: true }, q: { rows: [], live: true } } })
    yield* world.start(alarms("time_type = current_time"))
    yield* TestClock.adjust(4900)
    expect(world.out).toEqual([])
    yield* TestClock.adjust(400)
    expect(times(world.out)).toEqual([NOW + 5])
  })

  scenario("with leaveOpen, a run does not wait for the clock", function* () {
    const world = new World({ in: [["a", 1, NOW + 60]] })
    const report = yield* world.run(alarms("time_type = current_time"), OPEN)
    expect(report).toMatchObject({ status: "open", waitingTimers: [{ timeType: "current_time", count: 1 }] })
  })

  scenario("streams_with_delays: each watched stream has its own delay, and others do not count", function* () {
    const world = new World({ in: [["a", 1, 50]], early: [["e", 59, 0]], late: [["l", 150, 0]] })
    const watching = alarm(`streams_with_delays = {early = "10s"; late = "100s"}`, { inputs: ["in", "early", "late"] })
    const delayed = job([reader("in"), reader("early"), reader("late"), watching])
    yield* world.run(delayed, OPEN)
    expect(world.out).toEqual([])
    world.feeds.early.p.rows.push(["e", 60, 0])
    yield* world.run(delayed, OPEN)
    expect(world.out).toEqual([["a", 50, 1]])
  })

  scenario("a timer that is due already fires right after the call that set it", function* () {
    const world = new World({
      in: [
        ["x", 100, 0],
        ["x", 100, 0],
        ["a", 100, 5],
        ["b", 100, 0],
        ["c", 100, 0],
      ],
    })
    const noting = alarm("", {
      onMessage: ({ payload }) =>
        Effect.andThen(payload.value ? setTimer(payload.value) : Effect.void, emit("out", payload.key, 1, 0)),
      onTimer: () => emit("out", "timer", 1, 0),
    })
    yield* world.run(job([reader("in"), noting], { batch: 2 }), OPEN)
    expect(world.out.map(([key]) => key)).toEqual(["x", "x", "a", "timer", "b", "c"])
  })

  for (const timerLimit of [1, 1000]) {
    scenario(`a timer can set the next one, even at its own trigger (limit ${timerLimit})`, function* () {
      const world = new World({
        in: [
          ["a", 1, 10],
          ["b", 1, 15],
        ],
      })
      const repeated = new Set<string>()
      const ticking = alarm("", {
        spec: `timer_streams = {timer = {}}; streams_dependency = {timer = [in; timer]}; allow_timer_self_dependency = %true`,
        onTimer: Effect.fnUntraced(function* ({ key: { key }, trigger }) {
          yield* emit("out", key, trigger, 0)
          if (trigger < 30) yield* setTimer(trigger + 10)
          else if (repeated.size < repeated.add(key).size) yield* setTimer(trigger)
        }),
      })
      yield* world.run(job([reader("in"), ticking], { batch: 1, commitMillis: 0, timerLimit }))
      expect(times(world.out)).toEqual([10, 15, 20, 25, 30, 30, 35, 35])
    })
  }
})

describe("equal timers", () => {
  const rows = [
    ["a", 7, 50],
    ["b", 8, 50],
    ["c", 8, 40],
    ["a", 3, 50],
    ["a", 9, 50],
    ["a", 9, 60],
  ]
  const tunings = {
    "in memory": {},
    "across commits": { batch: 1, commitMillis: 0 },
    "in the store": { batch: 1, commitMillis: 0, timerLimit: 1 },
  }
  for (const [where, tuning] of Object.entries(tunings)) {
    scenario(`collapse into the one with the earliest event time, ${where}`, function* () {
      const world = new World({ in: rows })
      yield* world.run(alarms("", tuning))
      expect(sorted(world.out)).toEqual(["a 50 3", "a 60 9", "b 50 8", "c 40 8"])
    })

    scenario(`all fire without deduplication, ${where} and across a restart`, function* () {
      const world = new World({ in: [...rows] })
      const keeping = alarms("deduplicate_equal_timestamps = %false", tuning)
      yield* world.run(keeping, OPEN)
      world.feeds.in.p.rows.push(["a", 7, 50])
      yield* world.run(keeping)
      expect(sorted(world.out)).toEqual(["a 50 3", "a 50 7", "a 50 7", "a 50 9", "a 60 9", "b 50 8", "c 40 8"])
    })
  }
})

describe("stored timers", () => {
  scenario("F6: a timer outlives a crash, and fires once though its key is never seen again", function* () {
    const feed = { rows: [["a", 1, 10]], live: true }
    const world = new World({ in: { p: feed } })
    yield* Fiber.interrupt(yield* world.start(alarms()))
    feed.rows.push(["b", 20, 0])
    yield* Fiber.interrupt(yield* world.start(alarms()))
    expect(world.out).toEqual([["a", 10, 1]])
    feed.live = false
    yield* world.run(alarms())
    expect(world.out).toEqual([["a", 10, 1]])
  })

  scenario("a timer that fires before the next commit is never stored", function* () {
    const world = new World({ in: range(2000).map((time) => [`k${time}`, time, time + 5]) })
    expect(yield* world.run(alarms("", { batch: 100 }))).toMatchObject({ timersFired: 2000 })
    expect(world.commits.filter(({ timers }) => timers.size > 0)).toEqual([])
  })

  const spreads = {
    "in the order of their triggers": (index: number) => 1000 + ((index * 37) % 200),
    "though all have one trigger": () => 1000,
  }
  for (const [how, triggerOf] of Object.entries(spreads)) {
    for (const timerLimit of [0, 6]) {
      scenario(`with a limit of ${timerLimit} they are read in pages, and fire once each ${how}`, function* () {
        const rows = range(200).map((index) => [`k${index}`, index, triggerOf(index)])
        const world = new World({ in: rows })
        yield* world.run(alarms("", { batch: 16, commitMillis: 0, timerLimit }))
        expect(sorted(world.out)).toEqual(sorted(rows.map(([key, time, trigger]) => [key, trigger, time])))
        expect(times(world.out)).toEqual(values(rows).toSorted())
        expect(Math.max(...world.timerPages)).toBe(Math.max(1, timerLimit / 2))
        expect(yield* storedTimers(world)).toBe(0)
      })
    }
  }

  scenario("pages of stored timers are read without a commit before each", function* () {
    const world = new World({ in: range(600).map((index) => [`k${index}`, index, 1000 + (index % 3)]) })
    yield* world.run(alarms(), OPEN)
    world.commits.length = world.timerPages.length = 0
    expect(yield* world.run(alarms("", { timerLimit: 20 }))).toMatchObject({ timersFired: 600 })
    expect(world.timerPages.length).toBeGreaterThanOrEqual(60)
    expect(world.commits.length).toBeLessThanOrEqual(2)
  })

  for (const timerLimit of [2, 6, 20]) {
    scenario(`with a limit of ${timerLimit}, pages read during slow commits miss and repeat no timer`, function* () {
      const rows = range(900).map((index) => {
        const time = Math.ceil(index / 6)
        return [`k${(index * index) % 11}`, time, time + 1 + ((index * 7919) % 23)] as const
      })
      const world = new World({ in: rows })
      const pause = Effect.forEach(range(40), () => Effect.yieldNow)
      world.on("commit", (proceed) => pause.pipe(Effect.andThen(proceed), Effect.andThen(pause)))
      const onTimer: StepOptions["onTimer"] = ({ key, trigger, eventTime }) =>
        Effect.andThen(TestClock.adjust(1), emit("out", key.key, trigger, eventTime))
      yield* world.run(job([reader("in"), alarm("", { onTimer })], { batch: 5, commitMillis: 7, timerLimit }))
      const first = new Map(
        rows.toReversed().map(([key, time, trigger]) => [`${key} ${trigger}`, [key, trigger, time]]),
      )
      expect(sorted(world.out)).toEqual(sorted([...first.values()]))
      expect(yield* storedTimers(world)).toBe(0)
    })
  }

  scenario("a restart reads one page of the timers that are not due", function* () {
    const world = new World({ in: range(500).map((index) => [`k${index}`, index, 5000 + index]) })
    yield* world.run(alarms(), OPEN)
    world.timerPages.length = 0
    yield* world.start(alarms("", { timerLimit: 10 }), OPEN)
    // The second read is of their holds on the watermark, and the third is for the report.
    expect(world.timerPages).toEqual([5, 5, 1])
  })
})
