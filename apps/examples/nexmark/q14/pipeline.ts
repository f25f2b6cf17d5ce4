// Calculation: the bids of between 1 and 50 million euros, with their time of day in UTC and a count of letters.
import { DataStream, Pipeline } from "@weir/core"
import { BigDecimal, DateTime, Schema } from "effect"
import { Bid, bids } from "../inputs.ts"

const Described = Schema.Struct({
  ...Bid.fields,
  price: Schema.BigDecimal,
  bidTimeType: Schema.String,
  c_counts: Schema.Int,
})

const timeOfDay = (hour: number) =>
  hour >= 8 && hour <= 18 ? "dayTime" : hour <= 6 || hour >= 20 ? "nightTime" : "otherTime"

const result = bids.pipe(
  DataStream.filter(({ price }) => 0.908 * price > 1_000_000 && 0.908 * price < 50_000_000),
  DataStream.map(Described, (bid) => ({
    ...bid,
    price: BigDecimal.make(908n * BigInt(bid.price), 3),
    bidTimeType: timeOfDay(DateTime.getPartUtc(bid.dateTime, "hour")),
    c_counts: bid.extra.split("c").length - 1,
  })),
  DataStream.select("auction", "bidder", "price", "bidTimeType", "dateTime", "extra", "c_counts"),
  DataStream.output("result"),
)

export default Pipeline.make("nexmark-q14", { outputs: [result] })
