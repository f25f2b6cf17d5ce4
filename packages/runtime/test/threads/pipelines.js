// Plain JavaScript, since handler threads import it. Each handler logs the thread that it runs in.
import { threadId } from "node:worker_threads"
import {
  Column,
  Computation,
  DataStream,
  FailurePolicy,
  FlowStreams,
  OutputCollector,
  Pipeline,
  RuntimeContext,
  StateDescriptors,
} from "@weir/core"
import { Context, Data, Effect, Layer, Metric, Redacted, Schedule } from "effect"

const home = Number((process.env.WEIR_TEST_HOME_THREAD ??= String(threadId)))
const isAway = threadId !== home

const key = { key: Column.String.required }
const number = Column.Int64Number.required
const In = FlowStreams.typed("in", { ...key, value: number, time: number })
const Out = FlowStreams.typed("out", { ...key, text: Column.String.required })
const Total = StateDescriptors.external("/total", { total: Column.Int64Number.withDefault(0) })
const Side = StateDescriptors.externalReadOnly("/side", { label: Column.String })
const source = Pipeline.source(In, { time: "time", format: "milliseconds", lateness: "20 millis" })

/** Quicker calls would stay in the main thread. */
const spin = () => {
  for (const end = performance.now() + 0.05; performance.now() < end;);
}

const work = (input) =>
  Effect.andThen(Effect.sync(spin), Effect.annotateLogs(Effect.logInfo(input.id), { isAway, key: input.key.key }))

const add = Effect.fnUntraced(function* (input, amount, note = "") {
  yield* work(input)
  const state = yield* RuntimeContext.getState(Total, input)
  const { total } = yield* state.update((row) => ({ total: (3 * row.total + amount) % 1_000_003 }))
  yield* OutputCollector.addMessage(Out, { key: input.key.key, text: `${input.id} ${total} ${note}` })
})

const computation = (options) =>
  Computation.make("work", { inputs: [In], outputs: [Out], states: [Total], key, ...options })

const pipeline = (options, policy) =>
  Pipeline.make("threads", {
    sources: [source],
    computations: [policy ? FailurePolicy.apply(computation(options), policy) : computation(options)],
  })

export const state = pipeline({ onMessage: (message) => add(message, message.payload.value) })

export const timers = pipeline({
  onMessage: Effect.fnUntraced(function* (message) {
    const { value, time } = message.payload
    yield* add(message, value, yield* RuntimeContext.isLate(message))
    if (value % 4 === 0) yield* OutputCollector.addTimer({ triggerMillis: time + value })
  }),
  onTimer: (timer) => add(timer, 7, timer.triggerMillis),
})

export const namedTimers = pipeline({
  namedTimers: true,
  onMessage: Effect.fnUntraced(function* (message) {
    const { value, time } = message.payload
    yield* add(message, value)
    if (value % 5 === 0) yield* OutputCollector.cancelTimer("quiet")
    else yield* OutputCollector.addTimer({ name: "quiet", triggerMillis: time + 2 * value })
  }),
  onTimer: (timer) => add(timer, 7, timer.name),
})

export const watermarks = pipeline({
  onMessage: Effect.fnUntraced(function* (message) {
    yield* add(message, 1, yield* RuntimeContext.getEpochInputEventWatermark)
    yield* OutputCollector.addTimer({ triggerMillis: message.payload.time + 700 })
  }),
  onTimer: (timer) => add(timer, 7),
})

export const fanOut = pipeline({
  onMessage: (message) => Effect.forEach([1, 2, 3], (amount) => Effect.asVoid(add(message, amount))),
})

export const parents = pipeline({
  onMessage: Effect.fnUntraced(function* (message) {
    const options = { parents: message.payload.value === 13 ? [message, message] : message }
    yield* OutputCollector.addMessage(Out, { key: message.key.key, text: "first" }, options)
    yield* add(message, 1)
  }),
})

const rows = Metric.counter("test_rows")
const sizes = Metric.histogram("test_sizes", { boundaries: [10, 50] })

export const metrics = pipeline({
  onMessage: Effect.fnUntraced(function* (message) {
    const { value } = message.payload
    yield* Metric.update(Metric.withAttributes(rows, { digit: `${value % 10}` }), 1)
    yield* Metric.update(sizes, value)
    yield* add(message, 1, value === 13 ? (yield* Metric.value(sizes)).count : "")
  }),
})

export const metricReads = pipeline({
  onMessage: Effect.fnUntraced(function* (message) {
    const { value } = message.payload
    const caught = Effect.catchCause(Metric.value(rows), () => Effect.succeed({ count: -1 }))
    const listed = Effect.map(Metric.snapshot, (all) => all.find(({ id }) => id === "test_rows")?.state)
    yield* Metric.update(rows, 1)
    yield* add(message, 1, value < 4 ? (yield* value < 2 ? caught : listed)?.count : "")
  }),
})

export const logging = pipeline({
  onMessage: () =>
    Effect.andThen(
      Effect.sync(spin),
      Effect.logError(
        isAway,
        new Map([[1, 2n]]),
        { spin },
        { links: [new URL("http://example.test/x")], secret: Redacted.make("hidden"), code: 7n },
      ),
    ),
})

export const lookup = pipeline({
  states: [Total, Side],
  tables: { "/side": { joinOn: { value: number } } },
  onMessage: Effect.fnUntraced(function* (message) {
    const { label } = yield* (yield* RuntimeContext.getState(Side, message)).getOrDefault
    yield* add(message, 1, label)
  }),
})

export class Refused extends Data.TaggedError("Refused") {}

const failing = {
  onMessage: (message) =>
    Effect.andThen(add(message, 1), message.payload.value === 13 ? new Refused({ message: "no" }) : Effect.void),
}

export const deadLetters = pipeline(failing, { deadLetter: true, retry: Schedule.recurs(1) })

export const failure = pipeline(failing)

export const functions = Pipeline.make("threads", {
  outputs: [
    DataStream.input("in", In.columns).pipe(
      DataStream.map(Out.columns, (row) => (spin(), { key: row.key, text: `${row.value} ${isAway}` })),
      DataStream.output("out"),
    ),
  ],
})

export const crashing = pipeline({
  onMessage: (message) => (isAway && message.payload.value === 13 ? process.exit(3) : add(message, 1)),
})

const Label = Context.Service("Label")

const labelled = pipeline({ onMessage: (message) => Label.use((label) => add(message, 1, label)) })

export const layers = labelled.pipe(Pipeline.provide(Layer.succeed(Label, "from a layer")))

export const exclusiveLayer = labelled.pipe(
  Pipeline.provide(Layer.effect(Label, isAway ? Effect.fail(new Error("the port is taken")) : Effect.succeed(""))),
)
