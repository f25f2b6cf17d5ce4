// Channel id: each bid with its channel's id, which is well known or else in its URL. Bids with none are left out.
import { DataStream, Pipeline } from "@weir/core"
import { Schema } from "effect"
import { Bid, bids } from "../inputs.ts"

const KNOWN = ["apple", "google", "facebook", "baidu"]

const result = bids.pipe(
  DataStream.flatMap(Schema.Struct({ ...Bid.fields, channel_id: Schema.String }), (bid) => {
    const known = KNOWN.indexOf(bid.channel.toLowerCase())
    const channel_id = known >= 0 ? String(known) : /(?:^|&)channel_id=([^&]*)/.exec(bid.url)?.[1]
    return channel_id === undefined ? [] : [{ ...bid, channel_id }]
  }),
  DataStream.select("auction", "bidder", "price", "channel", "channel_id"),
  DataStream.output("result"),
)

export default Pipeline.make("nexmark-q21", { outputs: [result] })
