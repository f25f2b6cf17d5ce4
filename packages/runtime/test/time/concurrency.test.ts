// With `concurrency`, the calls of different keys overlap, and each is made once.
import { RuntimeContext } from "@weir/core"
import { Clock, Effect } from "effect"
import { describe, expect } from "vitest"
import { addToTotal, emit, job, range, reader, setTimer, step, Total } from "../engine/jobs.ts"
import { scenario } from "../engine/time.ts"
import { World } from "../engine/world.ts"
import { withOptions } from "./parts.ts"

const [KEYS, ROWS, CALL_MILLIS, CONCURRENCY] = [16, 320, 100, 4]

const inputs = {
  "keys that take turns": (n: number) => [`k${n % KEYS}`, 1, n],
  "input sorted by key": (n: number) => [`k${Math.ceil((n * KEYS) / ROWS)}`, 1, n],
  "a watermark that moves on every row": (n: number) => [`k${n % KEYS}`, n, n],
  "sorted input and a moving watermark": (n: number) => [`k${Math.ceil((n * KEYS) / ROWS)}`, n, n],
}

interface Handler {
  readonly readsWatermark?: boolean
  /** Each row sets a timer for this many seconds later. */
  readonly timerAfter?: number
  readonly order?: "eventTime"
}

const handlers: Record<string, Handler> = {
  "only keeps state": {},
  "reads the watermark": { readsWatermark: true },
  "sets timers that fire at the end": { timerAfter: 5000 },
  "sets timers that fire between the rows": { timerAfter: 50 },
  "takes its rows in event-time order": { order: "eventTime" },
}

const run = Effect.fnUntraced(function* (rowAt, { readsWatermark, timerAfter, order }: Handler, concurrency: number) {
  const calls: Array<string> = []
  const work = Effect.fnUntraced(function* (input, amount: number) {
    calls.push(input.id)
    const mark = readsWatermark ? Math.min(9999, yield* RuntimeContext.getEpochInputEventWatermark) : 0
    if (concurrency > 1) yield* Effect.sleep(CALL_MILLIS)
    yield* emit("out", input.key.key, mark, yield* addToTotal(input, amount))
  })
  const part = step("work", {
    states: [Total],
    spec: timerAfter ? "timer_streams = {timer = {}}" : "",
    onMessage: (message) =>
      Effect.andThen(
        work(message, message.payload.value),
        timerAfter ? setTimer(message.eventTime + timerAfter) : Effect.void,
      ),
    onTimer: timerAfter ? (timer) => work(timer, 1) : undefined,
  })
  const world = new World({ in: range(ROWS).map(rowAt) })
  const began = yield* Clock.currentTimeMillis
  yield* world.run(job([reader("in"), withOptions(part, { concurrency, order })]))
  return {
    calls,
    out: world.out,
    overlap: (world.out.length * CALL_MILLIS) / ((yield* Clock.currentTimeMillis) - began),
  }
})

describe.each(Object.entries(inputs))("with %s", (_, rowAt) => {
  for (const [what, handler] of Object.entries(handlers)) {
    scenario(`a handler that ${what} overlaps, and gives what it gives alone`, function* () {
      const alone = yield* run(rowAt, handler, 1)
      const { calls, out, overlap } = yield* run(rowAt, handler, CONCURRENCY)
      expect(out).toEqual(alone.out)
      expect(calls.toSorted()).toEqual(alone.calls.toSorted())
      expect(overlap).toBeGreaterThan(CONCURRENCY / 2)
    })
  }
})

scenario("a watermark that other keys' timers hold is guessed wrong only once", function* () {
  const [rowAt, handler] = [inputs["a watermark that moves on every row"], { timerAfter: 50, readsWatermark: true }]
  const alone = yield* run(rowAt, handler, 1)
  const { calls, out } = yield* run(rowAt, handler, CONCURRENCY)
  expect(out).toEqual(alone.out)
  // The calls that run ahead together take a second at most.
  expect(calls.length - alone.calls.length).toBeLessThanOrEqual((CONCURRENCY * 1000) / CALL_MILLIS)
})
