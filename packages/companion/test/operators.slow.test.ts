// Each operator either gives the engine's rows on a Flow cluster, or is refused by name.
import {
  Aggregate,
  Column,
  Computation,
  DataStream,
  FailurePolicy,
  FlowStreams,
  Joins,
  OutputCollector,
  Pipeline,
  RuntimeContext,
  StateDescriptors,
  Windows,
} from "@weir/core"
import { Config } from "@weir/spec"
import { Effect, Option, Schema } from "effect"
import { describe, expect, it } from "vitest"
import { runOnEngine } from "./worker/engine.ts"
import { deployedConfig, runOnFlow } from "./worker/FlowCluster.ts"

const RUNS = Number(process.env.WEIR_RUNS ?? 1)

/** Ten seconds before midnight in Berlin. */
const START = Date.parse("2024-05-01T21:59:50Z")

const Event = Schema.Struct({
  id: Schema.Int,
  user: Schema.NullOr(Schema.String),
  amount: Schema.Int,
  price: Schema.BigDecimalFromString,
  shop: Schema.Struct({ name: Schema.String }),
  at: Schema.DateTimeUtcFromString,
  second: Schema.Int,
})

/** Up to 3 seconds out of order. Times are multiples of 50 ms, so many are equal, or lie on a window's bound. */
const eventLines = (seed: number, count: number): Array<string> => {
  let state = seed
  const below = (limit: number): number => (state = (state * 48_271) % 2_147_483_647) % limit
  return Array.from({ length: count }, (_, id) => {
    const millis = START + 300 * id - 50 * below(60)
    return JSON.stringify({
      id,
      user: ["ann", "ann", "ann", "bob", "bob", "cy", null][below(7)],
      amount: below(6),
      price: `${below(3)}.5${"0".repeat(below(2))}`,
      shop: { name: `shop ${below(3)}` },
      at: new Date(millis).toISOString(),
      second: Math.floor(millis / 1000),
    })
  })
}

const timing = { time: "at", lateness: "3 seconds" } as const
const inSeconds = { time: "second", lateness: "4 seconds" } as const
const events = DataStream.input("event", Event, timing)
const byUser = events.pipe(DataStream.keyBy("user"))
const others = DataStream.input("other", Event, timing).pipe(DataStream.keyBy("user"))
const untimed = DataStream.input("event", Event).pipe(
  DataStream.filter(({ amount }) => amount > 0),
  DataStream.keyBy("user"),
)

const AGGREGATES = {
  count: Aggregate.count,
  total: Aggregate.sum("price"),
  mean: Aggregate.mean("amount"),
  latest: Aggregate.max("at"),
  shops: Aggregate.distinct("shop.name"),
  best: Aggregate.top(2, "amount"),
  first: Aggregate.first("id"),
  last: Aggregate.last("id"),
}

const counts = { count: Aggregate.count }
const window = (spec, aggregates = AGGREGATES, id = "step") => DataStream.window(id, spec, aggregates)
const join = (options) =>
  byUser.pipe(DataStream.join("step", others, options), DataStream.select({ one: "left.id", other: "right.id" }))
const asOf = (type) => byUser.pipe(DataStream.joinAsOf("step", others, { type }))
const TWO_SECONDS = { tumbling: "2 seconds" } as const
const perUser = byUser.pipe(DataStream.window("per_user", TWO_SECONDS, counts))

const History = StateDescriptors.list("/history", Schema.Struct({ id: Schema.Int }))

/** Emits a user's ids at the end of each 5 seconds in which they have a row. */
const batching = DataStream.process("step", {
  states: [History],
  output: Schema.Struct({ id: Schema.Int, trigger: Schema.Int }),
  onMessage: Effect.fnUntraced(function* (message) {
    const end = message.eventTime - (message.eventTime % 5) + 5
    yield* (yield* RuntimeContext.getState(History, message)).append({ id: end })
    yield* OutputCollector.addTimer({ trigger: end })
  }),
  onTimer: Effect.fnUntraced(function* (timer, { emit }) {
    const all = yield* (yield* RuntimeContext.getState(History, timer)).read({})
    yield* emit({ id: all.filter(({ id }) => id === timer.trigger).length, trigger: timer.trigger })
  }),
})

const sincePrevious = DataStream.process("step", {
  state: Schema.Struct({ millis: Schema.Int }),
  output: Schema.Struct({ id: Schema.Int, gap: Schema.Int }),
  onMessage: Effect.fnUntraced(function* ({ payload, eventMillis }, { state, emit }) {
    yield* emit({ id: payload.id, gap: eventMillis - (Option.getOrUndefined(yield* state.get)?.millis ?? START) })
    yield* state.set({ millis: eventMillis })
  }),
})

const flowing = (stream) => Pipeline.make("test", { outputs: [stream.pipe(DataStream.output("result"))] })

const user = Column.String
const Result = FlowStreams.typed("result", { user, start: Column.UnixTime, end: Column.UnixTime, n: Column.Int32 })
const ROW = { user, at: Column.String, second: Column.UnixTime }
const [Left, Right] = [FlowStreams.typed("event", ROW), FlowStreams.typed("other", ROW)]
const folding = {
  input: Left,
  output: Result,
  key: { user },
  state: "/open",
  columns: { n: Column.Int32.withDefault(0) },
  add: ({ n }) => ({ n: n + 1 }),
  emit: ({ n }, { key, start, end }) => ({ ...key, start, end, n }),
}
const tumbling = Windows.tumbling("step", { ...folding, size: "2 seconds" })
const session = Windows.session("step", { ...folding, gap: "2 seconds", merge: (a, b) => ({ n: a.n + b.n }) })
const windowed = Joins.windowed("step", {
  left: Left,
  right: Right,
  output: Result,
  key: { user },
  state: "/open",
  size: "2 seconds",
  join: (left, right, { key, start, end }) => [{ ...key, start, end, n: 100 * left.length + right.length }],
})
const computing = (code, options = timing) =>
  Pipeline.make("test", { sources: code.inputs.map((each) => Pipeline.source(each, options)), computations: [code] })

const { large, rest } = events.pipe(DataStream.branch({ large: ({ amount }) => amount > 3 }))

const SAME = {
  functions: flowing(
    large.pipe(
      DataStream.flatMap(Event, (row) => [row, row]),
      DataStream.merge(rest),
    ),
  ),
  "a merge of two inputs": flowing(events.pipe(DataStream.merge(others))),
  mapEffect: flowing(events.pipe(DataStream.mapEffect(Event, Effect.succeed), window(TWO_SECONDS))),
  "mapEffect with concurrency": flowing(events.pipe(DataStream.mapEffect(Event, Effect.succeed, { concurrency: 4 }))),
  "tumbling windows": flowing(byUser.pipe(window(TWO_SECONDS))),
  "windows by a decimal": flowing(events.pipe(DataStream.keyBy("price"), window(TWO_SECONDS))),
  "hopping windows": flowing(byUser.pipe(window({ hopping: "3 seconds", every: "2 seconds" }))),
  "windows that overlap many times": flowing(byUser.pipe(window({ hopping: "7 seconds", every: "1 second" }, counts))),
  "calendar windows": flowing(byUser.pipe(window({ calendar: "day", timeZone: "Europe/Berlin" }))),
  "sliding windows": flowing(byUser.pipe(window({ sliding: "1250 millis" }))),
  sessions: flowing(byUser.pipe(window({ session: "750 millis" }))),
  "windows of sessions": flowing(
    byUser.pipe(DataStream.window("visits", { session: 750 }, counts), window({ sliding: 1500 }, counts)),
  ),
  "the top of a window": flowing(byUser.pipe(DataStream.top("step", { count: 2, by: "amount", window: TWO_SECONDS }))),
  "the top of other windows, with ties": flowing(
    perUser.pipe(DataStream.top("step", { count: 1, by: "count", ties: true, window: TWO_SECONDS })),
  ),
  "a running top": flowing(byUser.pipe(DataStream.top("step", { count: 3, by: "price", ties: true, emit: "arrival" }))),
  "a running aggregate": flowing(byUser.pipe(DataStream.aggregate("step", AGGREGATES, { emit: "arrival" }))),
  "count windows with no time": flowing(untimed.pipe(window({ count: 3, every: 2 }))),
  "dedupe with no time": flowing(untimed.pipe(DataStream.dedupe("step", { by: "amount" }))),
  "steps that keep one key": flowing(
    untimed.pipe(DataStream.toTable("latest"), DataStream.aggregate("step", { last: Aggregate.last("id") })),
  ),
  "an inner join with no limit": flowing(join({})),
  "a full join with no limit": flowing(join({ type: "full" })),
  "an inner join in windows": flowing(join({ window: TWO_SECONDS })),
  "a full join in windows": flowing(join({ window: TWO_SECONDS, type: "full" })),
  "a full join within an interval": flowing(join({ within: { before: 250, after: 1100 }, type: "full" })),
  "windows after an outer join": flowing(
    join({ within: 450, type: "left" }).pipe(window({ sliding: 700 }, counts, "after")),
  ),
  "an inner join as of a time": flowing(asOf("inner")),
  "a left join as of a time": flowing(asOf("left")),
  "process with state": flowing(
    byUser.pipe(
      DataStream.filter(({ id }) => id !== 3),
      sincePrevious,
    ),
  ),
  "process with timers, over whole seconds": flowing(
    DataStream.input("event", Event, inSeconds).pipe(DataStream.keyBy("user"), batching),
  ),
  "Windows.tumbling": computing(tumbling),
  "Windows.session, over whole seconds": computing(session, inSeconds),
  "Joins.windowed": computing(windowed),
}

const inputsOf = (seed: number) => ({ event: eventLines(seed, 60), other: eventLines(seed + 1000, 45) })

describe("a Flow cluster gives the engine's rows", () => {
  it.each(Object.entries(SAME))("for %s", async (_, pipeline) => {
    for (let seed = 1; seed <= RUNS; seed++) {
      const { result } = (await runOnEngine(pipeline, inputsOf(seed))).outputs
      const { result: onFlow, ...late } = (
        await runOnFlow(pipeline, inputsOf(seed), { seed, maxBatchRows: 8 * (1 + ((seed - 1) % 3)) })
      ).outputs
      expect(result.length).toBeGreaterThan(3)
      expect(onFlow, `seed ${seed}`).toEqual(result)
      expect(Object.values(late).flat()).toEqual([])
    }
  })

  it("in tables with one row for each key", async () => {
    const totals = perUser.pipe(DataStream.aggregate("totals", { rows: Aggregate.sum("count") }))
    for (const [id, end] of Object.entries({ totals, latest: untimed.pipe(DataStream.toTable("latest")) })) {
      const pipeline = Pipeline.make("test", { outputs: [end] })
      const rows = (await runOnEngine(pipeline, inputsOf(1))).tables[`//test/${id}`]
      expect(rows.length).toBeGreaterThan(0)
      expect((await runOnFlow(pipeline, inputsOf(1))).tables[`//test/${id}`]).toEqual(rows)
    }
  })

  it("for a lookup, and for windows by the wall clock", async () => {
    const lookup = DataStream.lookup("homes", { schema: Schema.Struct({ city: Schema.String }) })
    const pipeline = flowing(
      byUser.pipe(lookup, DataStream.keyBy("right.city"), window({ ...TWO_SECONDS, clock: "wall" }, counts)),
    )
    const tables = { "//test/homes": ['{"user":"ann","city":"Oslo"}'] }
    const rows = (await runOnFlow(pipeline, inputsOf(1), { tables })).outputs.result.map((line) => JSON.parse(line))
    expect(new Set(rows.map(({ city }) => city))).toEqual(new Set(["Oslo"]))
    expect(rows.reduce((sum, { count }) => sum + count, 0)).toBe(
      inputsOf(1).event.filter((line) => line.includes("ann")).length,
    )
  })
})

const ordered = "it takes rows in event-time order"
const reordered = 'does not keep on their way through "per_user"'
const Checked = FlowStreams.typed("event", Schema.Struct({ id: Schema.Int.check(Schema.isGreaterThan(0)) }))
const Unchecked = FlowStreams.typed("event", { id: Column.Int64 })
const ignoring = Computation.make("ignore", {
  inputs: [Unchecked],
  key: Unchecked.columns,
  onMessage: () => Effect.void,
})

it.each([
  ["step", `to keep the earliest of duplicate rows, ${ordered}`, flowing(byUser.pipe(DataStream.dedupe("step")))],
  ["step", `to count them into windows, ${ordered}`, flowing(byUser.pipe(window({ count: 2 })))],
  ["step", `to keep each key's latest row, ${ordered}`, flowing(byUser.pipe(DataStream.toTable("step")))],
  ["step", "it has `allowedLateness`", flowing(byUser.pipe(window({ ...TWO_SECONDS, allowedLateness: 1000 })))],
  ["step", "its windows do not end on whole seconds", flowing(byUser.pipe(window({ tumbling: 500 })))],
  ["step", 'Give it `emit: "arrival"`', flowing(byUser.pipe(DataStream.aggregate("step", counts)))],
  ["step", 'Give it `emit: "arrival"`', flowing(byUser.pipe(DataStream.top("step", { count: 1, by: "id" })))],
  ["step", reordered, flowing(perUser.pipe(DataStream.aggregate("step", counts, { emit: "arrival" })))],
  [
    "step",
    "give it `ties: true`",
    flowing(perUser.pipe(DataStream.top("step", { count: 1, by: "count", window: TWO_SECONDS }))),
  ],
  ["step", "remove Aggregate.first", flowing(perUser.pipe(window(TWO_SECONDS, { one: Aggregate.first("user") })))],
  [
    "step",
    'on their way through "slow"',
    flowing(
      untimed.pipe(
        DataStream.mapEffect(Event, Effect.succeed, { id: "slow", concurrency: 2 }),
        DataStream.dedupe("step", { by: "user" }),
      ),
    ),
  ],
  ["step", "which Flow's timers cannot hold", flowing(byUser.pipe(batching))],
  [
    "step",
    "which Flow's timers cannot hold",
    flowing(
      DataStream.input("event", Event, inSeconds).pipe(
        DataStream.window("all", TWO_SECONDS, counts),
        DataStream.keyBy("count"),
        batching,
      ),
    ),
  ],
  ["step", "which its table on Flow cannot hold", computing(session)],
  [
    "step",
    "Use joinAsOf",
    flowing(
      untimed.pipe(
        DataStream.toTable("latest"),
        DataStream.lookup("step", { table: "latest", schema: Schema.Struct({ id: Schema.Int }) }),
      ),
    ),
  ],
  ["event-source", "State a `lateness`", flowing(DataStream.input("event", Event, { time: "at" }))],
  [
    "event-source",
    "cannot call a function",
    flowing(DataStream.input("event", Event, { ...timing, time: ({ at }) => at })),
  ],
  ["event-source", "does not run the checks", Pipeline.make("test", { sources: [Checked], computations: [ignoring] })],
])("a cluster refuses %s: %s", async (step, reason, pipeline) => {
  const message = await deployedConfig(pipeline).then(() => "", String)
  expect(message.split("\n").find((line) => line.includes(`A cluster cannot run "${step}": `))).toContain(reason)
})

describe("on a cluster, a late row", () => {
  const [straggler] = eventLines(1, 1)
  const inputs = { event: [...eventLines(2, 100), straggler] }
  const run = async (pipeline, config?) => (await runOnFlow(pipeline, inputs, { config, maxBatchRows: 4 })).outputs
  const counted = ({ result }) => result.reduce((sum, line) => sum + JSON.parse(line).n, 0)

  /** The generated config, as someone would have written it for a release that dropped late rows. */
  const withoutStream = async (pipeline) => {
    const dropping = computing(Windows.tumbling("step", { ...folding, size: "2 seconds", late: "drop" }))
    return deployedConfig(pipeline, await deployedConfig(dropping))
  }

  it("goes to its step's dead-letter stream, and the run goes on", async () => {
    const outputs = await run(flowing(byUser.pipe(window(TWO_SECONDS, { n: Aggregate.count }))))
    expect(counted(outputs)).toBe(100)
    expect(outputs["step-dead-letters"].map((line) => JSON.parse(line))).toMatchObject([
      { computation_id: "step", payload: { at: JSON.parse(straggler).at }, error: expect.stringContaining("is late") },
    ])
  })

  it("goes to the stream of a failure policy, if the step has one", async () => {
    const outputs = await run(
      computing(FailurePolicy.apply(tumbling, { deadLetter: FailurePolicy.deadLetterStream("failed") })),
    )
    expect([Object.keys(outputs).sort(), counted(outputs), outputs.failed.length]).toEqual([
      ["failed", "result"],
      100,
      1,
    ])
  })

  it("goes there too when the engine runs the generated config", async () => {
    const pipeline = flowing(
      rest.pipe(DataStream.merge(large), window(TWO_SECONDS, { n: Aggregate.count, id: Aggregate.last("id") })),
    )
    const { outputs } = await runOnEngine(pipeline, inputs, await deployedConfig(pipeline))
    expect([counted(outputs), outputs["step-dead-letters"].length]).toEqual([100, 1])
  })

  it("must have somewhere to go in a config that was written by hand", async () => {
    await expect(withoutStream(computing(tumbling))).rejects.toThrow(
      'A cluster cannot run "step": its late rows have nowhere to go. Add "step-dead-letters" to its output_stream_ids',
    )
  })

  it("needs no more of such a config than the stream's id", async () => {
    const text = `spec = {computations = {
      read = {
        computation_class_name = "NYT::NFlow::TSwiftPassthroughOrderedSourceComputation";
        source_streams = {queue = {source_class_name = "NYT::NFlow::TQueueSource"}}; output_stream_ids = [event];
        watermark_strategy = {event_timestamp_assigner = {column = second}; watermark_generator = {out_of_orderness_bound = "4s"}};
      };
      step = {
        computation_class_name = "NYT::NFlow::NCompanion::TTransformCompanionComputation";
        input_stream_ids = [event]; output_stream_ids = [result; "step-dead-letters"]; timer_streams = {close = {}};
        group_by_schema = [{name = hash; type = uint64; expression = "farm_hash(user)"}; {name = user; type = string}];
        external_state_managers = {"/open" = {parameters = {path = "//open"}}};
      };
    }}`
    const outputs = await run(
      Pipeline.make("test", { computations: [tumbling] }),
      Effect.runSync(Config.parse(`{${text}}`)),
    )
    expect([counted(outputs), outputs["step-dead-letters"].length]).toEqual([100, 1])
  })
})

it("spreads a step with no key, unless a later one needs its rows in order", async () => {
  const keyOf = async (stream) => {
    const { computations } = (await deployedConfig(flowing(stream))).value.spec
    return computations["event-steps"].group_by_schema.columns.map(({ name, expression }) => expression ?? name)
  }
  expect(await keyOf(large)).toEqual(["farm_hash(at, id, amount, second)", "at", "id", "amount", "second"])
  expect(await keyOf(large.pipe(DataStream.aggregate("step", counts, { emit: "arrival" })))).toEqual(["farm_hash(0)"])
})

it("a key whose entries outgrow Flow's row fails with its name and what to do", async () => {
  const Text = Schema.Struct({ user: Schema.String, text: Schema.String })
  const texts = DataStream.input("event", Text).pipe(DataStream.keyBy("user"))
  const pipeline = Pipeline.make("test", { outputs: [texts.pipe(DataStream.top("step", { count: 2, by: "user" }))] })
  const line = JSON.stringify({ user: "ann", text: "x".repeat(8.1 * 2 ** 20) })
  await expect(runOnFlow(pipeline, { event: [line, line] })).rejects.toThrow(
    /ann.*2 entries do not fit into the one row that Flow has for it.*the limit is 16 MiB/s,
  )
})
