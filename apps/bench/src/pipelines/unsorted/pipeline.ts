import { Aggregate, DataStream, Pipeline } from "@weir/core"
import * as Schema from "effect/Schema"

// The Schema names `note`, so that all of each line has to wait for its turn.
const Reading = Schema.Struct({ sensor: Schema.Int, value: Schema.Int, note: Schema.String, at: Schema.Int })

const totals = DataStream.input("reading", Reading, { time: "at", format: "milliseconds" }).pipe(
  DataStream.keyBy("sensor"),
  DataStream.window("minutes", { tumbling: "1 minute" }, { count: Aggregate.count, sum: Aggregate.sum("value") }),
  DataStream.output("total"),
)

export default Pipeline.make("unsorted", { outputs: [totals] })
