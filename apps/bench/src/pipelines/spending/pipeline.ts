// The pipeline of the repository's README.
import { Aggregate, DataStream, Pipeline } from "@weir/core"
import { Schema } from "effect"

const Payment = Schema.Struct({ user: Schema.String, amount: Schema.Int })

export const payments = DataStream.input("payment", Payment)

const alerts = payments.pipe(
  DataStream.keyBy("user"),
  DataStream.aggregate("spent", { total: Aggregate.sum("amount") }, { table: "//shop/spent" }),
  DataStream.filter(({ total }) => total > 100),
  DataStream.output("alert"),
)

export default Pipeline.make("spending", { outputs: [alerts] })
