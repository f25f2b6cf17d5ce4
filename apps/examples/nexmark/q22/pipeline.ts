// URL directories: each bid with the first three parts of its URL's path.
import { DataStream, Pipeline } from "@weir/core"
import { Schema } from "effect"
import { Bid, bids } from "../inputs.ts"

const Part = Schema.UndefinedOr(Schema.String)

const result = bids.pipe(
  DataStream.map(Schema.Struct({ ...Bid.fields, dir1: Part, dir2: Part, dir3: Part }), (bid) => {
    const [dir1, dir2, dir3] = bid.url.split("/").slice(3)
    return { ...bid, dir1, dir2, dir3 }
  }),
  DataStream.select("auction", "bidder", "price", "channel", "dir1", "dir2", "dir3"),
  DataStream.output("result"),
)

export default Pipeline.make("nexmark-q22", { outputs: [result] })
