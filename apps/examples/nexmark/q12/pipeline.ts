// Processing-time windows: how many bids of each bidder are handled in each 10 seconds of the wall clock.
import { Aggregate, DataStream, Pipeline } from "@weir/core"
import { bids } from "../inputs.ts"

export const result = bids.pipe(
  DataStream.keyBy("bidder"),
  DataStream.window("counts", { tumbling: "10 seconds", clock: "wall" }, { bid_count: Aggregate.count }),
  DataStream.select("bidder", "bid_count", { starttime: "window_start", endtime: "window_end" }),
  DataStream.output("result"),
)

export default Pipeline.make("nexmark-q12", { outputs: [result] })
