import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { Computation, OutputCollector } from "../src/index.ts"
import { Event, event, type Given, NOTHING, results, run, time, timer, Total } from "./batches.ts"

const { addMessage, addTimer, cancelTimer } = OutputCollector

type Action = Effect.Effect<unknown, unknown, unknown>

const ROW = { id: "x", amount: 1 }
const ON_FLOW = { setup: { isOnFlow: true } }

const doing = (action: Action, namedTimers = false) =>
  Computation.make("count", { inputs: [Event], namedTimers, onMessage: () => action, onTimer: () => action })

const expectRefusal = async (computation, message: string, given?: Given): Promise<void> =>
  expect(await run(computation, given)).toEqual({
    ...NOTHING,
    failures: [expect.stringContaining(`a1: IllegalArgument: Computation "count"${message}`)],
  })

describe("a timer that is set from a timer", () => {
  const dependencies = new Map([["timer", ["timer"]]])
  const eventTimes = async (computation, setup = {}, timers = [timer("a")]) => {
    const outcome = await run(computation, { messages: [], timers, setup: { dependencies, ...setup } })
    return outcome.timers.map(({ eventMillis }) => eventMillis)
  }

  it.each([false, true])("takes that timer's trigger as its event time (on Flow: %s)", async (isOnFlow) => {
    expect(await eventTimes(doing(addTimer(time(1020))), { isOnFlow })).toEqual([1_010_000])
  })

  it("takes the earliest trigger of a batch handler's list", async () => {
    const batching = Computation.make("count", {
      inputs: [Event],
      onMessage: () => Effect.void,
      onTimers: () => addTimer(time(1020)),
    })
    const timers = [timer("a"), { ...timer("a"), triggerMillis: 1_005_500 }]
    expect(await eventTimes(batching, {}, timers)).toEqual([1_005_500])
  })

  it("keeps an event time that it is given", async () => {
    expect(await eventTimes(doing(addTimer({ trigger: time(1020), eventTime: time(950) })))).toEqual([950_000])
  })

  it("inherits that timer's event time if it goes by the clock", async () => {
    expect(await eventTimes(doing(addTimer(time(1020))), { clockTimerStreams: ["timer"] })).toEqual([900_000])
  })
})

describe("milliseconds", () => {
  it("are kept in messages and timers", async () => {
    const { messages, timers } = await run(
      doing(
        Effect.all([
          addMessage(Total, ROW, { eventMillis: 1_000_001 }),
          addTimer({ triggerMillis: 2_000_002, eventMillis: 1_000_003 }),
        ]),
      ),
    )
    expect(messages[0].eventMillis).toBe(1_000_001)
    expect(timers).toEqual([{ streamId: "timer", key: "a", triggerMillis: 2_000_002, eventMillis: 1_000_003 }])
  })

  it("are shown to a handler beside whole seconds, and are inherited", async () => {
    const seen: Array<Array<number>> = []
    const computation = Computation.make("count", {
      inputs: [Event],
      onMessage: ({ eventTime, eventMillis }) => (seen.push([eventTime, eventMillis]), addMessage(Total, ROW)),
      onTimer: ({ trigger, triggerMillis }) => Effect.sync(() => seen.push([trigger, triggerMillis])),
    })
    const { messages } = await run(computation, {
      messages: [{ ...event("a"), eventMillis: 1_000_999 }],
      timers: [{ ...timer("a"), triggerMillis: 1_010_500 }],
    })
    expect(seen).toEqual([
      [1000, 1_000_999],
      [1010, 1_010_500],
    ])
    expect(messages[0].eventMillis).toBe(1_000_999)
  })

  it.each<[string, Action]>([
    [
      ", the timer's trigger: it is given both in seconds",
      addTimer({ trigger: time(1), triggerMillis: 1000 } as never),
    ],
    [
      ", the event time: it is given both in seconds",
      addMessage(Total, ROW, { eventTime: time(1), eventMillis: 1000 }),
    ],
    [": a timer's trigger cannot be 0 or missing", addTimer({ triggerMillis: 0 })],
    [": a timer's trigger cannot be 0 or missing", addTimer({} as never)],
    [
      ", the timer's trigger: expected a time in whole Unix milliseconds, got the number 1.5",
      addTimer({ triggerMillis: 1.5 }),
    ],
    [
      ", the timer's trigger: expected a time in whole Unix milliseconds, got the number -1",
      addTimer({ triggerMillis: -1 }),
    ],
    [
      ", the timer's trigger: expected a time in whole Unix milliseconds, got the number NaN",
      addTimer({ triggerMillis: Number.NaN }),
    ],
    [
      ", the timer's trigger: 1714215000000000 is after the year 2099",
      addTimer({ triggerMillis: 1_714_215_000_000_000 }),
    ],
    [", the event time: 1714215000 looks like seconds", addMessage(Total, ROW, { eventMillis: 1_714_215_000 })],
  ])('are refused: Computation "count"%s', (message, action) => expectRefusal(doing(action), message))
})

describe("named timers", () => {
  const named = (name: unknown): Action => addTimer({ trigger: time(2000), name: name as string })

  it("are set and cancelled in the order of the handler's calls", async () => {
    expect((await run(doing(Effect.all([cancelTimer("old"), named("new"), cancelTimer("new")]), true))).timers).toEqual(
      [
        { key: "a", name: "old" },
        { streamId: "timer", key: "a", name: "new", triggerMillis: 2_000_000, eventMillis: 1_000_000 },
        { key: "a", name: "new" },
      ],
    )
  })

  it.each([named("due"), cancelTimer("due")])("need the option namedTimers (%#)", (action) =>
    expectRefusal(doing(action), ": to name or cancel timers, give it the option namedTimers: true"),
  )

  it.each(["", "x".repeat(201), 7])("need a name that is short text (%#)", (name) =>
    expectRefusal(doing(named(name), true), ": a timer's name must be text of 1 to 200 characters"),
  )
})

describe("on Flow", () => {
  it("milliseconds are taken where they are whole seconds", async () => {
    expect((await run(doing(addTimer({ triggerMillis: 2_000_000, eventMillis: 950_000 })), ON_FLOW)).timers).toEqual([
      { streamId: "timer", key: "a", triggerMillis: 2_000_000, eventMillis: 950_000 },
    ])
  })

  it.each<[string, Action]>([
    [", the timer's trigger: Flow takes whole seconds, and 2000500 ms is not", addTimer({ triggerMillis: 2_000_500 })],
    [", the event time: Flow takes whole seconds", addTimer({ trigger: time(2000), eventMillis: 1001 })],
    [", the event time: Flow takes whole seconds", addMessage(Total, ROW, { eventMillis: 1001 })],
    [": Flow's timers have no names, and cannot be cancelled", addTimer({ trigger: time(2000), name: "due" })],
    [": Flow's timers have no names, and cannot be cancelled", cancelTimer("due")],
  ])('this is refused: Computation "count"%s', (message, action) =>
    expectRefusal(doing(action, true), message, ON_FLOW),
  )

  it("an input's eventMillis cannot be read", async () => {
    const reading = results(function* ({ eventMillis }) {
      return eventMillis
    }, ON_FLOW)
    await expect(reading).rejects.toThrow(
      'UnsupportedOperation: Computation "count": Flow gives whole seconds, so read eventTime, not eventMillis',
    )
  })
})
