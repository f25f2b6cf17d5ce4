// Selection: the bids on every 123rd auction.
import { DataStream, Pipeline } from "@weir/core"
import { bids } from "../inputs.ts"

const result = bids.pipe(
  DataStream.filter(({ auction }) => auction % 123 === 0),
  DataStream.select("auction", "price"),
  DataStream.output("result"),
)

export default Pipeline.make("nexmark-q2", { outputs: [result] })
