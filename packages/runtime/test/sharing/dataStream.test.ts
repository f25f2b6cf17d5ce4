import { expect } from "@effect/vitest"
import { Aggregate, DataStream, Pipeline } from "@weir/core"
import { Effect, Schema } from "effect"
import { sorted } from "../engine/jobs.ts"
import { scenario } from "../engine/time.ts"
import { Cluster, passTime } from "./Cluster.ts"

const Row = Schema.Struct({ key: Schema.String, time: Schema.Int, value: Schema.Int })
const rows = DataStream.input("in", Row, { time: "time", format: "seconds", lateness: 0 })

const jobOf = (stream: DataStream.Any) =>
  ({ pipeline: Pipeline.make("job", { outputs: [stream.pipe(DataStream.output("out"))] }), config: undefined }) as never

const windowed = DataStream.window("sums", { tumbling: "10 seconds" }, { sum: Aggregate.sum("value") })

scenario("a window's entries move with their shard, after steps that take any key", function* () {
  const cluster = new Cluster(2)
  const job = jobOf(
    rows.pipe(
      DataStream.mapEffect(Row, Effect.succeed, { concurrency: 4 }),
      DataStream.keyBy("value"),
      DataStream.lookup("notes", { schema: Schema.Struct({ note: Schema.String }), type: "left" }),
      DataStream.map(Row, ({ left }) => left),
      DataStream.keyBy("key"),
      windowed,
      DataStream.select("key", "sum"),
    ),
  )
  cluster.in.produce(["a", 1, 1], ["b", 2, 2], ["a", 3, 4], ["b", 4, 7])
  const first = yield* cluster.start(job, [0, 1])
  yield* passTime(2)
  first.give(0)
  yield* cluster.start(job, [1])
  cluster.in.produce(["a", 5, 10], ["b", 6, 20], ["a", 11, 0], ["b", 11, 0])
  yield* passTime(5)
  expect(sorted(cluster.out)).toEqual(["a 15", "b 29"])
})

scenario("a step with one state for all rows is refused before it reads", function* () {
  const { message } = yield* (yield* new Cluster(2).start(jobOf(rows.pipe(windowed)), [0])).failure
  expect(message).toContain('"sums" has one state for all rows')
})
