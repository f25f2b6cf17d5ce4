// A stream's type shows its row, its errors and its services. Each mistake's directive quotes a part of its error.
import * as Context from "effect/Context"
import type * as DateTime from "effect/DateTime"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { Aggregate, DataStream, Pipeline } from "../../src/index.ts"
import { exactly } from "./support.ts"

declare const rowOf: <A>(stream: DataStream.DataStream<A, unknown, unknown, unknown>) => A
declare const needsOf: <E, R>(pipeline: Pipeline.Pipeline<E, R, never>) => [E, R]

const Payment = Schema.Struct({
  card: Schema.String,
  amount: Schema.Number,
  tip: Schema.NullOr(Schema.Number),
  shop: Schema.Struct({ name: Schema.String }),
  at: Schema.DateTimeUtcFromString,
})
type Payment = typeof Payment.Type
const Charge = Schema.Struct({ card: Schema.String, cents: Schema.Int })
type Charge = typeof Charge.Type

const payments = DataStream.input("payment", Payment, { time: "at", lateness: "1 minute" })
const byCard = payments.pipe(DataStream.keyBy("card"))
const { count } = Aggregate

const hourly = byCard.pipe(DataStream.window("w", { tumbling: "1 hour" }, { count, tips: Aggregate.sum("tip") }))
exactly<{
  readonly card: string
  readonly window_start: DateTime.Utc
  readonly window_end: DateTime.Utc
  readonly count: number
  readonly tips: number | null
}>()(rowOf(hourly))
exactly<{ readonly count: number }>()(rowOf(payments.pipe(DataStream.window("w", { count: 3 }, { count }))))
const corrected = byCard.pipe(DataStream.window("w", { session: 5, allowedLateness: "1 day" }, { count }))
exactly<boolean>()(rowOf(corrected).is_correction)
const picked = payments.pipe(DataStream.select("shop.name", { paid: "amount" }))
exactly<{ readonly name: string; readonly paid: number }>()(rowOf(picked))
exactly<{ readonly name: string; readonly paid: number; readonly rank: number }>()(
  rowOf(picked.pipe(DataStream.top("t", { count: 1, by: "paid" }))),
)
const best = picked.pipe(DataStream.top("t", { count: 1, by: "paid", window: { tumbling: "1 hour" } }))
exactly<DateTime.Utc>()(rowOf(best).window_end)
exactly<{ readonly left: Payment; readonly right: Payment }>()(rowOf(byCard.pipe(DataStream.join("j", byCard))))
const outer = byCard.pipe(DataStream.join("j", byCard, { type: "full", within: "1 hour" }))
exactly<{ readonly left: Payment | null; readonly right: Payment | null }>()(rowOf(outer))
exactly<Payment | null>()(rowOf(byCard.pipe(DataStream.joinAsOf("j", byCard, { type: "left" }))).right)
exactly<Charge>()(rowOf(byCard.pipe(DataStream.lookup("l", { schema: Charge }))).right)
exactly<Charge | null>()(rowOf(byCard.pipe(DataStream.lookup("l", { schema: Charge, type: "left" }))).right)
const filtered = payments.pipe(
  DataStream.aggregate("a", {
    tipped: Aggregate.where(({ tip }) => tip !== null, count),
    large: Aggregate.where((row) => row.amount > 100, Aggregate.sum("amount")),
  }),
)
exactly<{ readonly tipped: number; readonly large: number | null }>()(rowOf(filtered))
const tipped = Aggregate.where(({ tip }: Payment) => tip !== null, Aggregate.max("amount"))
exactly<number | null>()(rowOf(payments.pipe(DataStream.aggregate("a", { tipped }))).tipped)
declare const anyLength: Duration.Input
byCard.pipe(DataStream.window("w", { hopping: anyLength, every: { minutes: 5 } }, { count }))

// @ts-expect-error '"1h"' is not assignable
byCard.pipe(DataStream.window("w", { tumbling: "1h" }, { count }))
// @ts-expect-error '"30 minuts"' is not assignable
byCard.pipe(DataStream.window("w", { session: "30 minuts" }, { count }))
// @ts-expect-error 'undefined' is not assignable to type 'KeyFromKeyBy'
payments.pipe(DataStream.joinAsOf("j", byCard))
// @ts-expect-error 'undefined' is not assignable to type 'KeyFromKeyBy'
byCard.pipe(DataStream.join("j", payments))
// @ts-expect-error 'undefined' is not assignable to type 'KeyFromKeyBy'
payments.pipe(DataStream.lookup("l", { schema: Charge }))
// @ts-expect-error '"crad"' is not assignable
payments.pipe(DataStream.keyBy("crad"))
// @ts-expect-error '"shop.nam"' is not assignable
payments.pipe(DataStream.select("card", "shop.nam"))
// @ts-expect-error '"amont"' is not assignable
payments.pipe(DataStream.select({ paid: "amont" }))
// @ts-expect-error '"amont"' is not assignable
byCard.pipe(DataStream.window("w", { tumbling: "1 hour" }, { total: Aggregate.sum("amont") }))
// @ts-expect-error '"card"' is not assignable
byCard.pipe(DataStream.aggregate("a", { total: Aggregate.mean("card") }))
// @ts-expect-error '"amont"' is not assignable
byCard.pipe(DataStream.aggregate("a", { most: Aggregate.where(({ tip }) => tip !== null, Aggregate.max("amont")) }))
// @ts-expect-error Did you mean '"amount"'?
byCard.pipe(DataStream.top("t", { count: 1, by: "amont" }))
// @ts-expect-error '"crad"' is not assignable
payments.pipe(DataStream.dedupe("d", { by: "crad" }))
// @ts-expect-error '"att"' is not assignable
DataStream.input("payment", Payment, { time: "att" })
// @ts-expect-error Property 'amont' does not exist
payments.pipe(DataStream.map(Charge, (row) => ({ card: row.card, cents: row.amont })))
// @ts-expect-error Property 'cents' is missing
payments.pipe(DataStream.map(Charge, (row) => ({ card: row.card, cent: row.amount })))

// @ts-expect-error Did you mean to write 'lateness'?
DataStream.input("payment", Payment, { time: "at", latenes: 0 })
// @ts-expect-error Did you mean to write 'allowedLateness'?
byCard.pipe(DataStream.window("w", { tumbling: "1 hour", allowedLatenes: 0 }, { count }))
// @ts-expect-error 'tumbing' does not exist
byCard.pipe(DataStream.window("w", { tumbing: "1 hour" }, { count }))
// @ts-expect-error Did you mean to write 'order'?
byCard.pipe(DataStream.top("t", { count: 1, by: "amount", ordr: "ascending" }))
// @ts-expect-error Did you mean to write 'within'?
payments.pipe(DataStream.dedupe("d", { by: "card", witin: "1 hour" }))
// @ts-expect-error Did you mean to write 'within'?
byCard.pipe(DataStream.join("j", byCard, { type: "left", witin: "1 hour" }))
// @ts-expect-error Did you mean to write 'table'?
byCard.pipe(DataStream.joinAsOf("j", byCard, { type: "left", tabl: "//a" }))
// @ts-expect-error Did you mean to write 'table'?
byCard.pipe(DataStream.lookup("l", { schema: Charge, tabl: "//a" }))
// @ts-expect-error Did you mean to write 'concurrency'?
payments.pipe(DataStream.mapEffect(Payment, Effect.succeed, { concurency: 2 }))
// @ts-expect-error Did you mean to write 'onTimer'?
byCard.pipe(DataStream.process("p", { onMessage: () => Effect.void, onTimr: () => Effect.void }))

class Rates extends Context.Service<Rates, { readonly rate: Effect.Effect<number, "no rate"> }>()("Rates") {}
class Limits extends Context.Service<Limits, { readonly limit: Effect.Effect<number, "no limit"> }>()("Limits") {}

const charges = payments.pipe(
  DataStream.mapEffect(Charge, ({ card }) => Rates.use(({ rate }) => Effect.map(rate, (cents) => ({ card, cents })))),
  DataStream.keyBy("card"),
  DataStream.process("p", {
    output: Charge,
    onMessage: Effect.fnUntraced(function* ({ key }, { emit }) {
      yield* emit({ card: key.card, cents: yield* (yield* Limits).limit })
    }),
  }),
  DataStream.output("charge"),
)
exactly<["no rate" | "no limit", Rates | Limits]>()(needsOf(Pipeline.make("charges", { outputs: [charges] })))
