import { describe, expect } from "@effect/vitest"
import { Column, Computation, FailurePolicy, FlowStreams, RuntimeContext, StateDescriptors } from "@weir/core"
import { Effect, Schema, Stream } from "effect"
import { DeadLetters, Store } from "../../src/index.ts"
import {
  addToTotal,
  alarm,
  COLUMNS,
  emit,
  forward,
  job,
  type Message,
  ones,
  type Part,
  QUEUE,
  range,
  reader,
  sorted,
  step,
  stream,
  summing,
  Total,
  values,
} from "../engine/jobs.ts"
import { scenario } from "../engine/time.ts"
import { Cluster, passTime } from "./Cluster.ts"
import { BY_VALUE, cellOf, untyped } from "./parts.ts"

scenario("a key visitor visits its own shard's keys, also past pages that hold none", function* () {
  const cluster = new Cluster(3)
  const keys = [...range(30).map((index) => `a${index}`), "b1", "b2"]
  cluster.in.produce(...keys.map((key) => [key, 1, 1]))
  const filling = step("visit", { states: [Total], onMessage: (message) => addToTotal(message, 1) })
  yield* (yield* cluster.start(job([reader("in"), filling]), [0, 1, 2])).stop
  const visiting = untyped("visit", {
    states: [Total],
    spec: `key_visitor_streams = {sweep = {external_names = ["/total"]}}; streams_dependency = {out = [sweep]}`,
    onMessage: () => Effect.void,
    onVisit: (visit: Message) => emit("out", cellOf(visit, "key") as string, 0, 0),
  })
  const dynamic = { visit: "key_visitor_streams = {sweep = {max_scan_rows_per_iteration = 3}}" }
  const members = []
  for (const shard of [0, 1, 2]) members.push(yield* cluster.start(job([reader("in"), visiting], { dynamic }), [shard]))
  const reports = yield* Effect.forEach(members, (member) => member.stop)
  expect(reports.map(({ streams }) => streams.get("out"))).toEqual([30, 2, 0])
  expect(cluster.out.map(([key]) => key).sort()).toEqual(keys.sort())
})

describe("a joiner of a table that the pipeline writes", () => {
  const Joined = StateDescriptors.externalReadOnly("/joined", { total: Column.Int64Number })

  const writer = (input: string): Part =>
    untyped("writer", {
      inputs: [input],
      outputs: [],
      groupBy: BY_VALUE,
      states: [Total],
      onMessage: (message) => addToTotal(message, 1),
    })

  /** Emits the total that the writer has for the message's value. */
  const joining = (groupBy: string | undefined, joinOn: string): Part => {
    const onMessage = Effect.fnUntraced(function* (message: Message) {
      const { total } = yield* (yield* RuntimeContext.getState(Joined, message)).getOrDefault
      yield* emit("out", "a", message.payload.value, total ?? 0)
    })
    const spec = `external_state_joiners = {"/joined" = {parameters = {path = "//state/writer"}; join_on = {${joinOn}}}}`
    const part = step("joiner", { groupBy, spec, onMessage })
    return { ...part, code: untyped("joiner", { states: [Joined], onMessage }).code }
  }

  const byOverride = joining(undefined, `key_schema_override = [${BY_VALUE}]`)

  const referenceReader = { ...reader("facts"), spec: reader("facts").spec.replace("{column = time}", "{}") }

  const withFacts = () => {
    const cluster = new Cluster(2, { inputs: ["in", "facts"] })
    cluster.topics.facts.keyColumn = 2
    return cluster
  }

  scenario("sees another shard's commits, and its own shard's latest rows", function* () {
    const cluster = withFacts()
    const both = job([reader("in"), reader("facts"), writer("facts"), byOverride])
    yield* cluster.start(both, [0])
    yield* cluster.start(both, [1])
    for (const round of [1, 2]) {
      cluster.topics.facts.produce(["x", round, 1], ["x", round, 1])
      yield* passTime()
      cluster.topics.facts.produce(["x", round, 2])
      cluster.in.produce(["a", round, 1], ["a", round, 2], ["a", round, 3])
      yield* passTime()
    }
    expect(values(cluster.out)).toEqual([2, 1, 0, 4, 2, 0])
  })

  scenario("is refused reference data that other shards load", function* () {
    const member = yield* withFacts().start(job([reader("in"), referenceReader, writer("facts"), byOverride]), [0])
    expect((yield* member.failure).message).toContain(
      '"joiner" joins //state/writer by value, so it needs rows that other shards load from "facts_reader"',
    )
  })

  scenario("gets reference data of its own key first", function* () {
    const cluster = withFacts()
    cluster.in.keyColumn = 2
    cluster.in.produce(["a", 1, 1], ["a", 1, 2])
    cluster.topics.facts.produce(...range(10).map((time) => ["x", time, 1 + (time % 2)]))
    const parts = [reader("in"), referenceReader, writer("facts"), joining(BY_VALUE, "")]
    yield* cluster.start(job(parts, { batch: 1 }), [0, 1])
    yield* passTime()
    expect(values(cluster.out)).toEqual([5, 5])
  })
})

scenario("a source computation has a state in each shard, and no two messages have one id", function* () {
  const cluster = new Cluster(2)
  const ids: Array<string> = []
  const Seen = StateDescriptors.yson("seen", Schema.Number, () => 0)
  const numbering: Part = {
    id: "numbering",
    code: Computation.make("numbering", {
      inputs: [FlowStreams.typed("queue", COLUMNS)],
      outputs: [stream("in")],
      states: [Seen],
      onMessage: Effect.fnUntraced(function* (message: Message) {
        const state = yield* RuntimeContext.getState(Seen, message)
        const number = (yield* state.getOrDefault) + 1
        yield* state.set(number)
        ids.push(message.id)
        yield* emit("in", message.payload.key, 1, number)
      }),
    } as never),
    spec: `
      computation_class_name = "NYT::NFlow::NCompanion::TTransformOrderedSourceCompanionComputation";
      source_streams = {queue = ${QUEUE}};
      output_stream_ids = [in];
      parameters = {internal_states = [seen]};`,
  }
  const noting = step("note", { onMessage: (message) => (ids.push(message.id), forward(message)) })
  cluster.in.produce(...ones("aab"))
  const member = yield* cluster.start(job([numbering, noting]), [0, 1])
  expect(new Set(ids).size).toBe(6)
  member.give()
  yield* passTime()
  member.give(0, 1)
  cluster.in.produce(...ones("ab"))
  yield* passTime()
  expect(sorted(cluster.out)).toEqual(["a 1 1", "a 1 2", "a 1 3", "b 1 1", "b 1 2"])
  expect(new Set(ids.filter((id) => id.startsWith("in:"))).size).toBe(5)
})

describe("dead letters", () => {
  const corrected = summing()
  const broken = summing(() => Effect.fail("no"))
  const careful = { ...broken, code: FailurePolicy.apply(broken.code!, { deadLetter: true }) }

  const withLetters = Effect.gen(function* () {
    const cluster = new Cluster(2)
    cluster.in.produce(...ones("aab"))
    expect((yield* (yield* cluster.start(job([reader("in"), careful]), [0, 1])).stop).deadLetters).toBe(3)
    const letters = Stream.runCollect(DeadLetters.list("test")).pipe(
      Effect.map((all) => all.map(({ id, key }) => `${key.get("key")}${id}`)),
      Effect.provideService(Store.Store, cluster.store),
    )
    return { cluster, letters }
  })

  scenario("have ids of their own across shards, by which one is replayed", function* () {
    const { cluster, letters } = yield* withLetters
    expect(yield* letters).toEqual(["a1", "a3", "b2"])
    yield* (yield* cluster.start(job([reader("in"), corrected]), [0, 1], { replay: { ids: [2] } })).stop
    expect([cluster.out, yield* letters]).toEqual([[["b", 3, 1]], ["a1", "a3"]])
  })

  scenario("that fail again are replayed once, though their shard leaves and returns", function* () {
    const { cluster, letters } = yield* withLetters
    const member = yield* cluster.start(job([reader("in"), careful]), [0, 1], { replay: {} })
    for (const shards of [[], [0, 1]]) {
      member.give(...shards)
      yield* passTime()
    }
    expect([(yield* member.stop).replayed, yield* letters]).toEqual([3, ["a5", "a7", "b4"]])
  })

  scenario("of other instances' shards are kept, with a warning", function* (logs) {
    const { cluster, letters } = yield* withLetters
    yield* (yield* cluster.start(job([reader("in"), corrected]), [0], { replay: {} })).stop
    expect(yield* letters).toEqual(["b2"])
    expect(logs.at(-1)).toContain("their dead letters were not replayed: 1.")
  })

  scenario("F15: cannot be corrected into another shard's key", function* () {
    const { cluster, letters } = yield* withLetters
    const replay = { ids: [1], rows: new Map([[1, '{"key":"b","time":1,"value":1}']]) }
    const member = yield* cluster.start(job([reader("in"), corrected]), [0, 1], { replay })
    expect((yield* member.failure).message).toContain("belongs to shard 1, but the row is in shard 0")
    expect([cluster.out, yield* letters]).toEqual([[], ["a1", "a3", "b2"]])
  })
})

describe("the shards of an instance divide", () => {
  /** Runs with one shard, then two, then one again. Gives the calls that a round of the same rows takes each time. */
  const callsByShards = Effect.fnUntraced(function* (
    limited: ReturnType<typeof job>,
    call: "lookup" | "readTimers",
    round: (index: number) => Array<Array<string | number>>,
  ) {
    const { store } = new Cluster(2)
    let calls = 0
    const counted = { ...store, [call]: (...given: Array<never>) => (calls++, (store[call] as Function)(...given)) }
    const cluster = new Cluster(2, { store: counted })
    const member = yield* cluster.start(limited, [0])
    const counts: Array<number> = []
    for (const shards of [[0], [0, 1], [0]]) {
      member.give(...shards)
      // The first fills memory, and the second shows what has stayed there.
      for (const index of [0, 1]) {
        yield* passTime()
        calls = 0
        cluster.in.produce(...round(2 * counts.length + index))
      }
      yield* passTime()
      counts.push(calls)
    }
    return counts
  })

  scenario("the cache", function* () {
    const limited = job([reader("in"), summing()], { cacheBytes: 1200 })
    expect(yield* callsByShards(limited, "lookup", () => range(10).map((index) => [`a${index}`, 1, 1]))).toEqual([
      0, 1, 0,
    ])
  })

  scenario("the timers in memory", function* () {
    const limited = job([reader("in", { generator: "out_of_orderness_bound = 0" }), alarm()], { timerLimit: 12 })
    const round = (index: number) =>
      index % 2 === 0 ? range(10).map((key) => [`a${key}`, 100 * index + 1, 100 * index + 50]) : [["a", 100 * index, 0]]
    const [alone, beside, aloneAgain] = yield* callsByShards(limited, "readTimers", round)
    expect([alone, beside > 0, aloneAgain]).toEqual([0, true, 0])
  })
})
