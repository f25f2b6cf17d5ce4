import type * as DateTime from "effect/DateTime"
import * as Schema from "effect/Schema"
import { z } from "zod"
import { type Column, FlowStreams, OutputCollector, StateDescriptors } from "../../src/index.ts"
import type { RowOf } from "../../src/internal/rows/rowTypes.ts"
import { exactly } from "./support.ts"

declare const rowOf: <A>(stream: FlowStreams.FlowStream<string, A>) => A
declare const valueOf: <D>(state: D) => StateDescriptors.Value<D>

const Payment = Schema.Struct({
  id: Schema.String.pipe(Schema.brand("Id")),
  at: Schema.DateTimeUtcFromString,
  note: Schema.optionalKey(Schema.String),
})
class Card extends Schema.Class<Card>("Card")({ limit: Schema.Int }) {}
const Either = Schema.Union([Payment, Card])

const Payments = FlowStreams.typed("payment", Payment)
exactly<typeof Payment.Type>()(rowOf(Payments))
exactly<Card>()(rowOf(FlowStreams.typed("card", Card)))
exactly<typeof Payment.Type | Card>()(rowOf(FlowStreams.typed("either", Either)))
exactly<{ count: number }>()(rowOf(FlowStreams.typed("zod", z.object({ count: z.string().transform(Number) }))))
exactly<Card>()(valueOf(StateDescriptors.external("/card", Card)))
exactly<typeof Payment.Type>()(valueOf(StateDescriptors.externalReadOnly("/last", Payment)))

declare const dated: RowOf<{ at: typeof Column.DateTime }>
exactly<DateTime.Utc | null>()(dated.at)

OutputCollector.addMessage(Payments, { ...rowOf(Payments), note: "" })
// @ts-expect-error Type 'string' is not assignable to type 'Utc'
OutputCollector.addMessage(Payments, { ...rowOf(Payments), at: "2024-02-01" })

// @ts-expect-error is not assignable to parameter of type 'InputType'
FlowStreams.typed("text", Schema.String)

declare const needsService: Schema.Codec<{ readonly id: string }, unknown, "database">
// @ts-expect-error is not assignable to parameter of type 'InputType'
FlowStreams.typed("served", needsService)

// @ts-expect-error RowSchema
StateDescriptors.external("/zod", z.object({ count: z.int() }))
