// Hot items: every 2 seconds, the auctions with the most bids in the last 10.
import { Aggregate, DataStream, Pipeline } from "@weir/core"
import { bids } from "../inputs.ts"

const result = bids.pipe(
  DataStream.keyBy("auction"),
  DataStream.window("counts", { hopping: "10 seconds", every: "2 seconds" }, { num: Aggregate.count }),
  // A count has the time of its window's last millisecond, so each 2 seconds hold the counts of one window.
  DataStream.top("hottest", { count: 1, by: "num", ties: true, window: { tumbling: "2 seconds" } }),
  DataStream.select("auction", "num"),
  DataStream.output("result"),
)

export default Pipeline.make("nexmark-q5", { outputs: [result] })
