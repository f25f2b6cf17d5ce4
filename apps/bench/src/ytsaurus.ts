// Counts the requests of an epoch on a stand-in cluster with 2 ms of latency, and compares the rate with that of one
// lookup and one write for each message.
import { Column, Computation, FlowStreams, Pipeline, RuntimeContext, StateDescriptors } from "@weir/core"
import { Engine } from "@weir/runtime"
import { Config } from "@weir/spec"
import { YtStore } from "@weir/store-ytsaurus"
import * as YtStandIn from "@weir/testing/YtStandIn"
import { YtHttp } from "@weir/yt-client"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"

const EPOCHS = 10
const KEYS_IN_AN_EPOCH = [10, 1000, 10_000, 50_000]
const NAIVE_MESSAGES = 1000
const RATE_MESSAGES = 200_000
/** Above a cluster's default, so that one epoch can reach the client's split size. */
const ROWS_PER_TRANSACTION = 1_000_000

const Event = FlowStreams.typed("event", { id: Column.String.required })
const Count = StateDescriptors.external("/count", { count: Column.Int64Number.withDefault(0) })

const counter = Computation.make("counter", {
  inputs: [Event],
  states: [Count],
  onMessage: Effect.fnUntraced(function* (message) {
    const state = yield* RuntimeContext.getState(Count, message)
    yield* state.set({ count: (yield* state.getOrDefault).count + 1 })
  }),
})

const pipeline = Pipeline.make("counter", { computations: [counter] })

const configText = (batchDuration: string): string => `
  spec = {computations = {
    reader = {
      computation_class_name = "NYT::NFlow::TSwiftPassthroughOrderedSourceComputation";
      source_streams = {queue = {
        source_class_name = "NYT::NFlow::TQueueSource";
        parameters = {queue_path = "//events"; consumer_path = "<cluster=bench>//consumer"; finite = %true};
      }};
      output_stream_ids = [event];
    };
    counter = {
      computation_class_name = "NYT::NFlow::NCompanion::TTransformCompanionComputation";
      input_stream_ids = [event];
      group_by_schema = [{name = hash; type = uint64; required = %true; expression = "farm_hash(id)"}; {name = id; type = string}];
      external_state_managers = {"/count" = {parameters = {path = "//counts"}}};
    };
  }};
  dynamic_spec = {computations = {counter = {batch_duration = ${batchDuration}}}}`

interface Cluster {
  readonly standIn: YtStandIn.YtStandIn
  readonly options: YtHttp.Options
}

/** Each key occurs twice, in different epochs. */
const startCluster = Effect.fnUntraced(function* (messages: number): Effect.fn.Return<Cluster, unknown, Scope.Scope> {
  const limits = { rowsPerTransaction: ROWS_PER_TRANSACTION }
  const standIn = yield* YtStandIn.make({ latency: "2 millis", clusterName: "bench", log: false, limits })
  yield* standIn.createQueue("//events", '[{name=id; type=string; required=%true}; {name="$timestamp"; type=uint64}]')
  yield* standIn.createConsumer("//consumer", ["//events"])
  yield* standIn.createTable(
    "//counts",
    '[{name=hash; type=uint64; expression="farm_hash(id)"; sort_order=ascending}; {name=id; type=string; sort_order=ascending}; {name=count; type=int64}]',
  )
  yield* standIn.insert(
    "//events",
    Array.from({ length: messages }, (_, index) => ({ id: `key-${index % (messages / 2)}` })),
  )
  return { standIn, options: { proxy: standIn.address, token: null } }
})

const checkCounts = ({ standIn }: Cluster, messages: number): Effect.Effect<void, unknown> =>
  Effect.flatMap(standIn.rows("//counts"), (rows) =>
    rows.length === messages / 2 && rows.every((row) => row.count === 2) ? Effect.void : Effect.die("Wrong counts"),
  )

const total = (counts: Readonly<Record<string, number>>): number => Object.values(counts).reduce((sum, n) => sum + n, 0)

/** With no cache and a commit for each epoch. It counts between two commits, which leaves out the start and the end. */
const requestsPerEpoch = Effect.fnUntraced(function* (keys: number): Effect.fn.Return<number, unknown, Scope.Scope> {
  const cluster = yield* startCluster(keys * EPOCHS)
  const samples: Array<{ readonly epochs: number; readonly requests: number }> = []
  const onProgress = ({ epochs }: Engine.Progress): Effect.Effect<void> =>
    Effect.map(cluster.standIn.counts, (counts) => void samples.push({ epochs, requests: total(counts) }))
  yield* Engine.run(pipeline, yield* Config.parse(configText("0")), {
    batchSize: keys,
    cacheBytes: 0,
    onProgress,
  }).pipe(Effect.provide(YtStore.layer({ ...cluster.options, rowsPerTransaction: ROWS_PER_TRANSACTION })))
  yield* checkCounts(cluster, keys * EPOCHS)
  const [first, last] = [2, EPOCHS - 3].map((epochs) => samples.find((sample) => sample.epochs === epochs)!)
  return (last.requests - first.requests) / (last.epochs - first.epochs)
})

const rateOf = Effect.fnUntraced(function* (
  messages: number,
  work: (cluster: Cluster) => Effect.Effect<unknown, unknown, Scope.Scope>,
): Effect.fn.Return<number, unknown, Scope.Scope> {
  const cluster = yield* startCluster(messages)
  const started = performance.now()
  yield* work(cluster)
  const seconds = (performance.now() - started) / 1000
  yield* checkCounts(cluster, messages)
  return messages / seconds
})

const oneByOne = Effect.fnUntraced(function* ({ options }: Cluster): Effect.fn.Return<void, unknown, Scope.Scope> {
  const { queues, tables } = yield* YtHttp.make(options)
  for (const { row } of yield* queues.pull("//events", { partition: 0, offset: 0, maxRows: NAIVE_MESSAGES })) {
    const id = row.get("id")!
    const [stored] = yield* tables.lookup("//counts", [{ id }])
    yield* tables.insert("//counts", [{ id, count: ((stored?.get("count") ?? 0n) as bigint) + 1n }])
  }
})

const withEngine = ({ options }: Cluster): Effect.Effect<unknown, unknown> =>
  Effect.flatMap(Config.parse(configText('"1s"')), (config) => Engine.run(pipeline, config, { cacheBytes: 0 })).pipe(
    Effect.provide(YtStore.layer(options)),
  )

const shown = (value: number): string => Math.round(value).toLocaleString("en-US").padStart(8)

await Effect.runPromise(
  Effect.gen(function* () {
    for (const keys of KEYS_IN_AN_EPOCH) {
      const requests = yield* Effect.scoped(requestsPerEpoch(keys))
      console.log(`${shown(keys)} keys in an epoch: ${requests.toFixed(1)} requests`)
    }
    const naive = yield* Effect.scoped(rateOf(NAIVE_MESSAGES, oneByOne))
    const weir = yield* Effect.scoped(rateOf(RATE_MESSAGES, withEngine))
    console.log(`${shown(naive)} messages/s with one lookup and one write each`)
    console.log(`${shown(weir)} messages/s with Weir, ${(weir / naive).toFixed(0)} times as many`)
  }),
)
