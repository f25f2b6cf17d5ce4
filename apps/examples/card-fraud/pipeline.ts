import { Aggregate, DataStream, Pipeline } from "@weir/core"
import { Schema } from "effect"

const [at, text] = [Schema.DateTimeUtcFromString, Schema.String]
const Payment = Schema.Struct({
  id: text,
  card: text,
  device: text,
  merchant: text,
  currency: text,
  cents: Schema.Int,
  at,
})
const Refund = Schema.Struct({ payment: text, cents: Schema.Int, at })
const Rate = Schema.Struct({ currency: text, euros: Schema.Finite, at })
const Charge = Schema.Struct({ id: text, euro_cents: Schema.NullOr(Schema.Int) })

const timing = { time: "at", lateness: "1 minute" } as const
const refunds = DataStream.input("refund", Refund, timing).pipe(DataStream.keyBy("payment"))
const rates = DataStream.input("rate", Rate, timing).pipe(DataStream.keyBy("currency"))
const payments = DataStream.input("payment", Payment, timing).pipe(
  DataStream.dedupe("seen", { by: "id", within: "24 hours" }),
)

const velocity = payments.pipe(
  DataStream.keyBy("card"),
  DataStream.window("last_10_minutes", { sliding: "10 minutes" }, { count: Aggregate.count }),
  DataStream.filter(({ count }) => count > 5),
  DataStream.output("velocity"),
)

const bursts = payments.pipe(
  DataStream.keyBy("card"),
  DataStream.window("last_500_millis", { sliding: "500 millis" }, { count: Aggregate.count }),
  DataStream.filter(({ count }) => count > 1),
  DataStream.output("burst"),
)

const topMerchants = payments.pipe(
  DataStream.keyBy("merchant"),
  DataStream.window("per_merchant", { tumbling: "1 minute" }, { count: Aggregate.count }),
  DataStream.top("busiest", { count: 10, by: "count", ties: true, window: { tumbling: "1 minute" } }),
  DataStream.output("top_merchant"),
)

const deviceCards = payments.pipe(
  DataStream.keyBy("device"),
  DataStream.window("per_device", { tumbling: "1 hour" }, { cards: Aggregate.distinct("card") }),
  DataStream.output("device_cards"),
)

const refunded = payments.pipe(
  DataStream.keyBy("id"),
  DataStream.join("refundable", refunds, { within: { after: "30 days" } }),
  DataStream.select("left.id", "left.card", { refunded_cents: "right.cents" }),
  DataStream.output("refunded"),
)

const charges = payments.pipe(
  DataStream.keyBy("currency"),
  DataStream.joinAsOf("rated", rates, { type: "left" }),
  DataStream.map(({ left, right }) => ({ id: left.id, euro_cents: right && Math.round(left.cents * right.euros) })),
  DataStream.output("charge", Charge),
)

export default Pipeline.make("fraud", { outputs: [velocity, bursts, topMerchants, deviceCards, refunded, charges] })
