// The three streams of Nexmark's online auction. A pipeline has only those that its query uses.
import { DataStream } from "@weir/core"
import { Schema } from "effect"

export const Person = Schema.Struct({
  id: Schema.Int,
  name: Schema.String,
  emailAddress: Schema.String,
  creditCard: Schema.String,
  city: Schema.String,
  state: Schema.String,
  dateTime: Schema.DateTimeUtcFromString,
  extra: Schema.String,
})

export const Auction = Schema.Struct({
  id: Schema.Int,
  itemName: Schema.String,
  description: Schema.String,
  initialBid: Schema.Int,
  reserve: Schema.Int,
  dateTime: Schema.DateTimeUtcFromString,
  expires: Schema.DateTimeUtcFromString,
  seller: Schema.Int,
  category: Schema.Int,
  extra: Schema.String,
})

export const Bid = Schema.Struct({
  auction: Schema.Int,
  bidder: Schema.Int,
  price: Schema.Int,
  channel: Schema.String,
  url: Schema.String,
  dateTime: Schema.DateTimeUtcFromString,
  extra: Schema.String,
})

const timing = { time: "dateTime", lateness: "4 seconds" } as const

export const people = DataStream.input("person", Person, timing)
export const auctions = DataStream.input("auction", Auction, timing)
export const bids = DataStream.input("bid", Bid, timing)
