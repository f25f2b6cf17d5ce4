// What the daily reports share.
import { Aggregate, DataStream } from "@weir/core"
import { DateTime, Schema } from "effect"
import { Bid, bids } from "./inputs.ts"

const DatedBid = Schema.Struct({ ...Bid.fields, day: Schema.String, minute: Schema.String })
type DatedBid = typeof DatedBid.Type

/** Each bid with its day and minute in UTC, such as `2024-05-01` and `10:30`. */
export const datedBids = bids.pipe(
  DataStream.map(DatedBid, (bid) => {
    const time = DateTime.formatIso(bid.dateTime)
    return { ...bid, day: time.slice(0, 10), minute: time.slice(11, 16) }
  }),
)

/** The aggregate over all bids, and over the low, the middling and the high ones. */
const byPrice = <Name extends string>(name: Name, aggregate: Aggregate.Aggregate<DatedBid, number, never>) =>
  ({
    [`total_${name}`]: aggregate,
    [`rank1_${name}`]: Aggregate.where(({ price }: DatedBid) => price < 10_000, aggregate),
    [`rank2_${name}`]: Aggregate.where(({ price }: DatedBid) => price >= 10_000 && price < 1_000_000, aggregate),
    [`rank3_${name}`]: Aggregate.where(({ price }: DatedBid) => price >= 1_000_000, aggregate),
  }) as Record<`${"total" | "rank1" | "rank2" | "rank3"}_${Name}`, typeof aggregate>

export const bidCounts = byPrice("bids", Aggregate.count)
export const bidderCounts = byPrice("bidders", Aggregate.distinct("bidder"))
export const auctionCounts = byPrice("auctions", Aggregate.distinct("auction"))
