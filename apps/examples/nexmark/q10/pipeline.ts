// Log to files: each bid with the day and the minute that it is filed under.
import { DataStream, Pipeline } from "@weir/core"
import { datedBids } from "../reports.ts"

const result = datedBids.pipe(
  DataStream.select("auction", "bidder", "price", "dateTime", "extra", { dt: "day", hm: "minute" }),
  DataStream.output("result"),
)

export default Pipeline.make("nexmark-q10", { outputs: [result] })
