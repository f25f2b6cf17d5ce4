// Three-way join: each bid with its bidder, and with each auction in which that person sells.
import { DataStream, Pipeline } from "@weir/core"
import { auctions, bids, people } from "../inputs.ts"

const sellers = people.pipe(
  DataStream.keyBy("id"),
  DataStream.join("sellers", auctions.pipe(DataStream.keyBy("seller"))),
  DataStream.select({ person: "left", auction: "right" }),
  DataStream.keyBy("person.id"),
)

const result = bids.pipe(
  DataStream.keyBy("bidder"),
  DataStream.join("expanded", sellers),
  DataStream.select(
    "left.bidder",
    "left.price",
    "left.channel",
    "left.url",
    { bid_extra: "left.extra", person_id: "right.person.id" },
    "right.person.name",
    "right.person.emailAddress",
    "right.person.creditCard",
    "right.person.city",
    "right.person.state",
    { person_extra: "right.person.extra" },
    "right.auction.itemName",
    "right.auction.description",
    "right.auction.initialBid",
    "right.auction.reserve",
    "right.auction.expires",
    "right.auction.seller",
    "right.auction.category",
    { auction_dateTime: "right.auction.dateTime", auction_extra: "right.auction.extra" },
  ),
  DataStream.output("result"),
)

export default Pipeline.make("nexmark-q23", { outputs: [result] })
