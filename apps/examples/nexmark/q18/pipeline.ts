// Last bid: each bidder's latest bid on each auction, in the table //nexmark-q18/last_bids.
import { DataStream, Pipeline } from "@weir/core"
import { bids } from "../inputs.ts"

const result = bids.pipe(
  DataStream.keyBy("bidder", "auction"),
  DataStream.toTable("last_bids"),
  DataStream.output("result"),
)

export default Pipeline.make("nexmark-q18", { outputs: [result] })
