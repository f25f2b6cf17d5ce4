// Bids with their auction, for category 10.
import { DataStream, Pipeline } from "@weir/core"
import { auctions, bids } from "../inputs.ts"

const inCategory = auctions.pipe(
  DataStream.filter(({ category }) => category === 10),
  DataStream.keyBy("id"),
)

const result = bids.pipe(
  DataStream.keyBy("auction"),
  DataStream.join("expanded", inCategory),
  DataStream.select(
    "left.auction",
    "left.bidder",
    "left.price",
    "left.channel",
    "left.url",
    { bid_dateTime: "left.dateTime", bid_extra: "left.extra" },
    "right.itemName",
    "right.description",
    "right.initialBid",
    "right.reserve",
    "right.expires",
    "right.seller",
    "right.category",
    { auction_dateTime: "right.dateTime", auction_extra: "right.extra" },
  ),
  DataStream.output("result"),
)

export default Pipeline.make("nexmark-q20", { outputs: [result] })
