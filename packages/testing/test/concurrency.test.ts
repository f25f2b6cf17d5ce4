import { describe, expect, it } from "@effect/vitest"
import { Computation, OutputCollector, Pipeline, RuntimeContext, UnixTime } from "@weir/core"
import { Batch, Plan } from "@weir/core/unstable"
import { Config } from "@weir/spec"
import { Planner } from "@weir/spec/unstable"
import { Deferred, Effect, Fiber } from "effect"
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
  Note,
  reader,
  texts,
  Total,
  transform,
} from "./events.ts"

const spec = config([reader(), transform("job", "event", "note", managers("/total"), eventTimer)])

const pause = (turns: number): Effect.Effect<void> => Effect.replicateEffect(Effect.yieldNow, turns, { discard: true })

/** Waits between reading its state and writing it, where an overlap of one key's calls would lose an update. */
const slowSum = <E>(concurrency: number, wait: (row: Event) => Effect.Effect<unknown, E>) =>
  Pipeline.make("slow", {
    computations: [
      Computation.make("job", {
        inputs: [Event],
        outputs: [Note],
        states: [Total],
        key,
        concurrency,
        onMessage: Effect.fnUntraced(function* (message) {
          const state = yield* RuntimeContext.getState(Total, message)
          const sum = (yield* state.getOrDefault).sum + message.payload.value
          yield* OutputCollector.addMessage(Note, { user: message.key.user, text: "before" })
          yield* wait(message.payload)
          yield* state.set({ sum })
          yield* OutputCollector.addMessage(Note, { user: message.key.user, text: String(sum) })
          yield* OutputCollector.addTimer(message.eventTime)
        }),
        onTimer: (timer) =>
          Effect.andThen(
            pause(timer.trigger % 3),
            OutputCollector.addMessage(Note, { user: timer.key.user, text: `timer ${timer.trigger}` }),
          ),
      }),
    ],
  })

const events = fc.array(
  fc.record({
    user: fc.constantFrom(..."abcde"),
    time: fc.integer({ min: 1, max: 6 }),
    value: fc.integer({ min: 1, max: 9 }),
  }),
  { maxLength: 25, size: "max" },
)

describe("concurrency", () => {
  it.effect.each([1, 3, 10])("of %i lets that many keys overlap, and never one key's inputs", (limit) =>
    Effect.gen(function* () {
      const running: Array<string> = []
      let most = 0
      const wait = Effect.fnUntraced(function* ({ user }: Event) {
        expect(running).not.toContain(user)
        most = Math.max(most, running.push(user))
        yield* pause(2)
        running.splice(running.indexOf(user), 1)
      })
      const test = yield* TestPipeline.make(slowSum(limit, wait), spec)
      yield* test.send(
        Event,
        [..."aaabcdeabcde"].map((user) => event(user)),
      )
      expect(most).toBe(Math.min(limit, 5))
    }),
  )

  it("gives the outputs and state of a sequential run, whatever the delays", () =>
    forAll(fc.tuple(events, fc.integer({ min: 2, max: 6 }), fc.integer({ min: 1, max: 30 })), 25, (given) =>
      Effect.gen(function* () {
        const [rows, concurrency, batchSize] = given
        const resultOf = Effect.fnUntraced(function* (pipeline: ReturnType<typeof slowSum<never>>) {
          const test = yield* TestPipeline.make(pipeline, spec, { batchSize })
          yield* test.send(Event, rows)
          yield* test.finish
          return [yield* test.output(Note), yield* test.states(Total)]
        })
        const delayed = slowSum(concurrency, ({ time }) => pause(time))
        expect(yield* resultOf(delayed)).toEqual(yield* resultOf(slowSum(1, () => Effect.void)))
      }),
    ))

  it("gives the failures of a sequential run, and keeps the same work, whether or not it goes on after one", () =>
    forAll(fc.tuple(events, fc.integer({ min: 2, max: 6 }), fc.boolean()), 40, ([rows, limit, continueAfterFailure]) =>
      Effect.gen(function* () {
        const responseOf = Effect.fnUntraced(function* (concurrency: number) {
          const pipeline = slowSum(concurrency, (row) =>
            Effect.andThen(pause(row.time), row.value === 9 ? Effect.fail(row) : Effect.void),
          )
          const { steps } = yield* Planner.preview(pipeline, yield* Config.parse(spec))
          const planned = steps.find(({ id }) => id === "job")!
          const [setup, keys, code] = [Plan.setupOf(planned), Plan.keysOf(planned), planned.code]
          const messages = rows.map(({ user, time, value }, index) => {
            const times = { eventTime: UnixTime.make(time), systemTime: UnixTime.make(time) }
            return {
              id: `${index}`,
              streamId: "event",
              key: keys.fromPlain([user]),
              row: [user, time, value],
              ...times,
            }
          })
          const process = (yield* Effect.fromResult(Batch.prepare(code!, setup))) as Batch.Process<unknown, never>
          const { groups, failures, changes } = yield* process({
            messages,
            timers: [],
            states: new Map([["/total", { schema: Total.schema!, get: () => null }]]),
            eventWatermarks: new Map(),
            systemWatermarks: new Map(),
            continueAfterFailure,
          })
          return {
            groups: groups.map((group) => [group.parents[0].id, group.messages]),
            failed: failures.map(({ parents }) => parents[0].id),
            changes: new Map(changes.get("/total")!.map((change) => [change.key.plain[0], change.row])),
          }
        })
        expect(yield* responseOf(limit)).toEqual(yield* responseOf(1))
      }),
    ))

  it.effect("interrupts every running call with the run, which then handles each input once", () =>
    Effect.gen(function* () {
      const allWaiting = yield* Deferred.make<void>()
      let [waiting, interrupted] = [0, 0]
      const wait = Effect.fnUntraced(function* () {
        if (waiting === 3) return
        if (++waiting === 3) yield* Deferred.succeed(allWaiting, undefined)
        yield* Effect.onInterrupt(Effect.never, () => Effect.sync(() => interrupted++))
      })
      const test = yield* TestPipeline.make(slowSum(3, wait), spec)
      const rows = [..."abcda"].map((user) => event(user))
      const sending = yield* Effect.forkChild(test.send(Event, rows))
      yield* Deferred.await(allWaiting)
      yield* pause(2)
      yield* Fiber.interrupt(sending)
      expect([interrupted, yield* test.states(Total), yield* test.output(Note)]).toEqual([3, [], []])
      yield* test.send(Event, [])
      const sums = texts(yield* test.output(Note)).filter((text) => !text.endsWith("before"))
      expect(sums).toEqual(["a 1", "b 1", "c 1", "d 1", "a 2"])
    }),
  )

  it.effect("takes a handler that interrupts itself or throws for a failure of its input", () =>
    Effect.gen(function* () {
      for (const trouble of [Effect.interrupt, Effect.die(new Error("thrown"))]) {
        const pipeline = slowSum(2, ({ user }) => (user === "b" ? trouble : Effect.void))
        const test = yield* TestPipeline.make(pipeline, spec)
        const error = yield* Effect.flip(test.send(Event, [event("a"), event("b")]))
        expect(error).toMatchObject({ reason: { _tag: "HandlerDefect" }, message: expect.stringContaining("row 2") })
      }
    }),
  )

  it.each([0, 1.5, NaN])("cannot be %d", (concurrency) => {
    expect(() => slowSum(concurrency, () => Effect.void)).toThrow("concurrency must be 1 or more")
  })
})
