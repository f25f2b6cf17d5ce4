// Highest bid: the bids with the highest price of each 10 seconds.
import { DataStream, Pipeline } from "@weir/core"
import { bids } from "../inputs.ts"

const result = bids.pipe(
  DataStream.top("highest", { count: 1, by: "price", ties: true, window: { tumbling: "10 seconds" } }),
  DataStream.select("auction", "price", "bidder", "dateTime", "extra"),
  DataStream.output("result"),
)

export default Pipeline.make("nexmark-q7", { outputs: [result] })
