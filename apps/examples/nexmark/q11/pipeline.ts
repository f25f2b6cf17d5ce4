// User sessions: how many bids each bidder makes before a pause of 10 seconds.
import { Aggregate, DataStream, Pipeline } from "@weir/core"
import { bids } from "../inputs.ts"

const result = bids.pipe(
  DataStream.keyBy("bidder"),
  DataStream.window("sessions", { session: "10 seconds" }, { bid_count: Aggregate.count }),
  DataStream.select("bidder", "bid_count", { starttime: "window_start", endtime: "window_end" }),
  DataStream.output("result"),
)

export default Pipeline.make("nexmark-q11", { outputs: [result] })
