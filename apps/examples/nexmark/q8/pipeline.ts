// New users: the people who open an auction in the same 10-second window in which they register.
import { Aggregate, DataStream, Pipeline } from "@weir/core"
import { auctions, people } from "../inputs.ts"

const window = { tumbling: "10 seconds" } as const

// A step stores and passes on whole rows, so each gets only the fields that it needs.
const sellers = auctions.pipe(DataStream.select("seller"), DataStream.keyBy("seller"))

const result = people.pipe(
  DataStream.select("id", "name"),
  DataStream.keyBy("id"),
  DataStream.join("opened", sellers, { window }),
  DataStream.select("left.id", "left.name"),
  DataStream.keyBy("id", "name"),
  DataStream.window("new_sellers", window, { auctions: Aggregate.count }),
  DataStream.select("id", "name", { starttime: "window_start" }),
  DataStream.output("result"),
)

export default Pipeline.make("nexmark-q8", { outputs: [result] })
