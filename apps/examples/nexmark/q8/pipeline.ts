// New users: the people who open an auction in the same 10-second window in which they register.
import { Aggregate, DataStream, Pipeline } from "@weir/core"
import { auctions, people } from "../inputs.ts"

const window = { tumbling: "10 seconds" } as const

const result = people.pipe(
  DataStream.keyBy("id"),
  DataStream.join("opened", auctions.pipe(DataStream.keyBy("seller")), { window }),
  DataStream.keyBy("left.id", "left.name"),
  DataStream.window("new_sellers", window, { auctions: Aggregate.count }),
  DataStream.select("id", "name", { starttime: "window_start" }),
  DataStream.output("result"),
)

export default Pipeline.make("nexmark-q8", { outputs: [result] })
