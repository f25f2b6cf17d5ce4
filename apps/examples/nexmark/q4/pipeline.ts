// Average price for a category: the mean of the winning bids, in the table //nexmark-q4/categories.
import { Aggregate, DataStream, Pipeline } from "@weir/core"
import { sales } from "../sales.ts"

const result = sales.pipe(
  DataStream.keyBy({ id: "category" }),
  DataStream.aggregate("categories", { final: Aggregate.mean("price") }),
  DataStream.output("result"),
)

export default Pipeline.make("nexmark-q4", { outputs: [result] })
