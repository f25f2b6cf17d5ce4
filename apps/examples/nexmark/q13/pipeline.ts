// Side input join: each bid with a value from the table //nexmark-q13/side_input, which another program fills.
import { DataStream, Pipeline } from "@weir/core"
import { Schema, Struct } from "effect"
import { Bid, bids } from "../inputs.ts"

const SideInput = Schema.Struct({ key: Schema.Int, value: Schema.String })
const KeyedBid = Schema.Struct({
  key: Schema.Int,
  ...Struct.pick(Bid.fields, ["auction", "bidder", "price", "dateTime"]),
})

const result = bids.pipe(
  DataStream.map(KeyedBid, ({ auction, bidder, price, dateTime }) => ({
    key: auction % 10_000,
    auction,
    bidder,
    price,
    dateTime,
  })),
  DataStream.keyBy("key"),
  DataStream.lookup("side_input", { schema: SideInput }),
  DataStream.select("left.auction", "left.bidder", "left.price", "left.dateTime", "right.value"),
  DataStream.output("result"),
)

export default Pipeline.make("nexmark-q13", { outputs: [result] })
