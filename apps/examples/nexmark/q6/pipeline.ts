// Average selling price by seller: after each sale, the mean price of the seller's last 10.
import { Aggregate, DataStream, Pipeline } from "@weir/core"
import { sales } from "../sales.ts"

const result = sales.pipe(
  DataStream.keyBy("seller"),
  DataStream.window("last_sales", { count: 10, every: 1 }, { avg_price: Aggregate.mean("price") }),
  DataStream.output("result"),
)

export default Pipeline.make("nexmark-q6", { outputs: [result] })
