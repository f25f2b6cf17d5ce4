// Local item suggestion: the auctions of category 10 whose seller lives in Oregon, Idaho or California.
import { DataStream, Pipeline } from "@weir/core"
import { auctions, people } from "../inputs.ts"

const localSellers = people.pipe(
  DataStream.filter(({ state }) => ["OR", "ID", "CA"].includes(state)),
  DataStream.keyBy("id"),
)

const result = auctions.pipe(
  DataStream.filter(({ category }) => category === 10),
  DataStream.keyBy("seller"),
  DataStream.join("sellers", localSellers),
  DataStream.select("right.name", "right.city", "right.state", "left.id"),
  DataStream.output("result"),
)

export default Pipeline.make("nexmark-q3", { outputs: [result] })
