// Winning bids: each auction with its highest bid so far, in the table //nexmark-q9/winners.
import { DataStream, Pipeline } from "@weir/core"
import { validBids } from "../sales.ts"

const result = validBids.pipe(
  DataStream.select(
    "right.id",
    "right.itemName",
    "right.description",
    "right.initialBid",
    "right.reserve",
    "right.dateTime",
    "right.expires",
    "right.seller",
    "right.category",
    "right.extra",
    "left.auction",
    "left.bidder",
    "left.price",
    { bid_dateTime: "left.dateTime", bid_extra: "left.extra" },
  ),
  DataStream.keyBy("id"),
  DataStream.top("winners", { count: 1, by: "price" }),
  DataStream.output("result"),
)

export default Pipeline.make("nexmark-q9", { outputs: [result] })
