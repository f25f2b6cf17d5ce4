// Pass-through: the cost of reading and writing alone.
import { DataStream, Pipeline } from "@weir/core"
import { bids } from "../inputs.ts"

const result = bids.pipe(
  DataStream.select("auction", "bidder", "price", "dateTime", "extra"),
  DataStream.output("result"),
)

export default Pipeline.make("nexmark-q0", { outputs: [result] })
