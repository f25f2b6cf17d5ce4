import { DataStream, Pipeline } from "@weir/core"
import { Schema } from "effect"

const Product = Schema.Struct({
  id: Schema.Int,
  name: Schema.String,
  description: Schema.NullOr(Schema.String),
  weight: Schema.NullOr(Schema.Number),
})

/** The part of Debezium's envelope that matters here. An insert has no `before`, and a delete no `after`. */
const Change = Schema.Struct({ before: Schema.NullOr(Product), after: Schema.NullOr(Product) })

const Upsert = Schema.Struct({ id: Schema.Int, product: Schema.NullOr(Product) })

// The input has no `time`, so changes apply in the order of the log.
const products = DataStream.input("change", Change).pipe(
  DataStream.flatMap(Upsert, ({ before, after }) => [
    ...(before !== null && before.id !== after?.id ? [{ id: before.id, product: null }] : []),
    ...(after !== null ? [{ id: after.id, product: after }] : []),
  ]),
  DataStream.keyBy("id"),
  DataStream.toTable("products", { schema: Product, row: ({ product }) => product }),
)

export default Pipeline.make("inventory", { outputs: [products] })
