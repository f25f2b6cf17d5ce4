// Currency conversion: each bid with its price in euros, at exactly 0.908 to the dollar.
import { DataStream, Pipeline } from "@weir/core"
import { BigDecimal, Schema } from "effect"
import { Bid, bids } from "../inputs.ts"

const EuroBid = Schema.Struct({ ...Bid.fields, price: Schema.BigDecimal })

const result = bids.pipe(
  DataStream.map(EuroBid, (bid) => ({ ...bid, price: BigDecimal.make(908n * BigInt(bid.price), 3) })),
  DataStream.select("auction", "bidder", "price", "dateTime", "extra"),
  DataStream.output("result"),
)

export default Pipeline.make("nexmark-q1", { outputs: [result] })
