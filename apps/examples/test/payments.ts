// A DataStream pipeline to simulate, whose dedupe, windows and join follow each other over edges.
import { Aggregate, DataStream, Pipeline } from "@weir/core"
import { Schema } from "effect"

const Payment = Schema.Struct({
  id: Schema.Int,
  card: Schema.String,
  shop: Schema.Struct({ name: Schema.String }),
  cents: Schema.Int.check(Schema.isGreaterThan(0)),
  at: Schema.DateTimeUtcFromString,
})

const Refund = Schema.Struct({ payment: Schema.Int, at: Schema.DateTimeUtcFromString })

export const payments = DataStream.input("payment", Payment, { time: "at", lateness: "3 seconds" })
export const refunds = DataStream.input("refund", Refund, { time: "at", lateness: "3 seconds" })

const unique = payments.pipe(DataStream.dedupe("seen", { by: ["id", "card", "cents"], within: "20 seconds" }))

const velocity = unique.pipe(
  DataStream.keyBy("card"),
  DataStream.window("velocity", { sliding: "10 seconds" }, { count: Aggregate.count, cents: Aggregate.sum("cents") }),
  DataStream.output("velocities"),
)

const perShop = unique.pipe(
  DataStream.keyBy({ shop: "shop.name" }),
  DataStream.window("per_shop", { hopping: "15 seconds", every: "7500 millis" }, { cards: Aggregate.distinct("card") }),
  DataStream.output("shops"),
)

const refunded = unique.pipe(
  DataStream.keyBy("id"),
  DataStream.join("refunded", refunds.pipe(DataStream.keyBy("payment")), {
    within: { after: "12 seconds" },
    type: "full",
  }),
  DataStream.output("matches"),
)

export default Pipeline.make("payments", { outputs: [velocity, perShop, refunded] })
