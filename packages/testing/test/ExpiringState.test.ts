import { describe, expect, it } from "@effect/vitest"
import { Column, Computation, ExpiringState, OutputCollector, Pipeline, RuntimeContext } from "@weir/core"
import { Effect, Option } from "effect"
import fc from "fast-check"
import { TestPipeline } from "../src/index.ts"
import {
  config,
  Event,
  event,
  eventTimer,
  forAll,
  key,
  managers,
  messageOf,
  Note,
  reader,
  texts,
  transform,
  wallTimer,
} from "./events.ts"

const columns = { sum: Column.Int32.withDefault(0) }
const [READ, CLEAR, RESET] = [0, -1, -2]
const LIFETIME = 20

const open = Effect.fnUntraced(function* (options: Partial<ExpiringState.Options>, rest: string, batchSize?: number) {
  const Cart = ExpiringState.make("/cart", columns, { after: "20 seconds", ...options })
  const job = Computation.make("job", {
    inputs: [Event],
    outputs: [Note],
    states: [Cart],
    key,
    onMessage: Effect.fnUntraced(function* (message) {
      const { user, value } = message.payload
      const cart = yield* ExpiringState.getState(Cart, message)
      if (value === CLEAR) yield* cart.clear
      else if (value === RESET) yield* cart.set({ sum: 100 })
      else if (value !== READ) yield* cart.update(({ sum }) => ({ sum: sum + value }))
      yield* OutputCollector.addMessage(Note, { user, text: `has ${(yield* cart.getOrDefault).sum}` })
    }),
    onTimer: Effect.fnUntraced(function* (timer) {
      for (const { sum } of Option.toArray(yield* ExpiringState.expire(Cart, timer))) {
        yield* OutputCollector.addMessage(Note, { user: timer.key.user, text: `left ${sum}` })
      }
    }),
    onVisit: Effect.fnUntraced(function* (visit) {
      yield* ExpiringState.getState(Cart, visit)
      const { sum } = yield* (yield* RuntimeContext.getState(Cart.value, visit)).getOrDefault
      yield* OutputCollector.addMessage(Note, { user: visit.key.user, text: `visited ${sum}` })
    }),
  })
  const spec = config([reader(), transform("job", "event", "note", managers("/cart"), rest)])
  return { Cart, test: yield* TestPipeline.make(Pipeline.make("carts", { computations: [job] }), spec, { batchSize }) }
})

const steps = fc.array(
  fc.record({
    user: fc.constantFrom("a", "b"),
    value: fc.integer({ min: RESET, max: 4 }),
    wait: fc.constantFrom(0, 1, 5, 19, 20, 21, 30),
    ahead: fc.nat(25),
    restart: fc.nat(5).map((draw) => draw === 0),
  }),
  { maxLength: 15, size: "max" },
)

describe.each([
  ["event", eventTimer],
  ["wall", wallTimer],
] as const)("ExpiringState on the %s clock", (clock, timers) => {
  it.effect("lives on while it is used, and then gives its last value once", () =>
    Effect.gen(function* () {
      const { test, Cart } = yield* open({ clock }, timers)
      let now = 100
      const wait = (seconds: number) =>
        clock === "wall" ? test.advanceWallTime(seconds * 1000) : test.advanceEventTime((now += seconds))
      yield* test.send(Event, event("a", now, 5))
      yield* wait(19)
      yield* test.send(Event, event("a", now, READ))
      yield* wait(19)
      expect(yield* test.state(Cart.value, { user: "a" })).toEqual(Option.some({ sum: 5 }))
      yield* wait(4)
      expect(texts(yield* test.output(Note))).toEqual(["a has 5", "a has 5", "a left 5"])
      expect([yield* test.states(Cart), yield* test.timers]).toEqual([[], []])
    }),
  )

  it("agrees with a map of deadlines, and ends empty", () =>
    forAll(steps, 20, (script) =>
      Effect.gen(function* () {
        const { test, Cart } = yield* open({ clock }, timers)
        const model = new Map<string, { readonly sum: number; readonly deadline: number }>()
        const expected: Array<string> = []
        let now = 100
        for (const { user, value, wait, ahead, restart } of script) {
          now += wait
          yield* clock === "wall" ? test.advanceWallTime(wait * 1000) : test.advanceEventTime(now)
          // A row may outstay its deadline by an eighth of the lifetime.
          const stored = Option.isSome(yield* test.state(Cart, { user }))
          if (stored) expect(model.get(user)!.deadline + LIFETIME / 8).toBeGreaterThan(now)
          if (restart) yield* test.restart()
          yield* test.send(Event, event(user, now + ahead, value))
          const time = clock === "wall" ? now : now + ahead
          const old = (model.get(user)?.deadline ?? 0) > time ? model.get(user) : undefined
          const sum = value === RESET ? 100 : (old?.sum ?? 0) + value
          if (value === CLEAR || (value === READ && old === undefined)) model.delete(user)
          else model.set(user, { sum, deadline: Math.max(old?.deadline ?? 0, time + LIFETIME) })
          expected.push(`${user} has ${model.get(user)?.sum ?? 0}`)
        }
        yield* test.finish
        expect(texts(yield* test.output(Note)).filter((text) => text.includes("has"))).toEqual(expected)
        expect([yield* test.states(Cart), yield* test.timers]).toEqual([[], []])
      }),
    ))

  it.effect("is refused at the start without a timer stream on its clock", () =>
    Effect.gen(function* () {
      const [other, wanted] = clock === "wall" ? [eventTimer, "current_time"] : [wallTimer, "event_time"]
      expect(yield* messageOf(open({ clock }, other))).toMatch(new RegExp(`"/cart".*Set time_type = ${wanted}`))
      expect(yield* messageOf(open({ clock }, ""))).toContain(`Add ${timers.slice(0, -1)}`)
    }),
  )
})

describe("ExpiringState", () => {
  const two = "timer_streams = {other = {time_type = current_time}; expiry = {}};"

  it.effect("uses the timer stream that it names, and must name one of several", () =>
    Effect.gen(function* () {
      const { test } = yield* open({ timerStream: "expiry" }, two)
      yield* test.send(Event, event("a", 100))
      expect(yield* test.timers).toMatchObject([{ streamId: "expiry", trigger: 120 }])
      expect(yield* messageOf(open({}, two))).toContain("`timerStream`")
      expect(yield* messageOf(open({ timerStream: "expire" }, two))).toMatch(/"expire".*"expiry"/)
    }),
  )

  it.effect("keeps a handful of timers for a key that is used every second", () =>
    Effect.gen(function* () {
      const { test } = yield* open({ after: "80 seconds" }, eventTimer, 7)
      yield* test.send(
        Event,
        Array.from({ length: 80 }, (_, second) => event("a", second + 1)),
      )
      expect(yield* test.timers).toHaveLength(8)
    }),
  )

  it.effect("on the event clock is not expired by a visit, whose own time is the present", () =>
    Effect.gen(function* () {
      const visitor = `key_visitor_streams = {sweep = {external_names = ["/cart"]}};
        streams_dependency = {note = [event; timer; sweep]};`
      const { test } = yield* open({}, eventTimer + visitor)
      yield* test.send(Event, event("a", 100, 5))
      yield* test.advanceWallTime("1 day")
      expect(texts(yield* test.output(Note))).toEqual(["a has 5", "a visited 5"])
    }),
  )

  it("is refused for a bad lifetime, clock or column", () => {
    for (const after of [999, "20s", Infinity]) {
      expect(() => ExpiringState.make("/cart", columns, { after: after as never })).toThrow('state "/cart"')
    }
    expect(() => ExpiringState.make("/cart", columns, { after: 1000, clock: "Wall" as never })).toThrow('"wall"')
    expect(() => ExpiringState.make("/cart", { expires_at: Column.Int32 }, { after: 1000 })).toThrow("rename")
  })
})
