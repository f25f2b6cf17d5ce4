// A pipeline that is declared in code alone.
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import {
  Column,
  Computation,
  FailurePolicy,
  FlowStreams,
  Joins,
  OutputCollector,
  Parameters,
  Pipeline,
  RuntimeContext,
  StateDescriptors,
  Windows,
} from "../../src/index.ts"

const key = { user: Column.String }
const Order = FlowStreams.typed("order", { ...key, at: Column.String, meta: Column.Struct({ sent: Column.Double }) })
const Refund = FlowStreams.typed("refund", key)
const Total = FlowStreams.typed("total", key)
const Late = FlowStreams.typed("late", { ...key, at: Column.String })
const Sum = StateDescriptors.external("/sum", { sum: Column.Int64 })
const Names = StateDescriptors.externalReadOnly("/names", { name: Column.String })
const parameters = Schema.Struct({ wait: Parameters.Duration })

const add = Computation.make("add", {
  inputs: [Order, Refund],
  outputs: [Total],
  states: [Sum, Names],
  key,
  tables: { "/sum": "//shop/sum", "/names": { path: "//shop/names", joinOn: key, cache: "1 minute" } },
  timers: { retry: "wall" },
  visitors: { sweep: { every: "1 hour", states: [Sum] } },
  dependsOn: { total: ["order"] },
  parameters,
  parameterValues: { wait: "2s" },
  onMessage: Effect.fnUntraced(function* (message) {
    yield* RuntimeContext.getState(Sum, message)
    yield* OutputCollector.addMessage(Total, message.key)
  }),
})

Computation.make("tables", {
  inputs: [Order],
  states: [Sum],
  // @ts-expect-error '"/sun"' does not exist
  tables: { "/sun": "//shop/sum" },
  onMessage: Effect.fnUntraced(function* (message) {
    yield* RuntimeContext.getState(Sum, message)
  }),
})

Computation.make("written", {
  inputs: [Order],
  states: [Sum],
  // @ts-expect-error is not assignable to type 'string'
  tables: { "/sum": { cache: "1 minute" } },
  onMessage: Effect.fnUntraced(function* (message) {
    yield* RuntimeContext.getState(Sum, message)
  }),
})

Computation.make("clock", {
  inputs: [Order],
  // @ts-expect-error Type '"system"' is not assignable to type 'Clock'
  timers: { retry: "system" },
  onMessage: Effect.fnUntraced(function* (message) {
    yield* Effect.log(message.payload.user)
  }),
})

Computation.make("values", {
  inputs: [Order],
  parameters,
  // @ts-expect-error 'wiat' does not exist
  parameterValues: { wiat: "2s" },
  onMessage: () => Effect.void,
})

Pipeline.source(Order, { time: "meta.sent", lateness: 0 })
Pipeline.source(FlowStreams.raw("any"), { time: "whatever", lateness: 0 })
// @ts-expect-error Did you mean '"meta.sent"'?
Pipeline.source(Order, { time: "meta.sen", lateness: 0 })
// @ts-expect-error Property 'lateness' is missing
Pipeline.source(Order, { time: "at" })

const orders = Pipeline.source(Order, { time: "at", lateness: "1 minute" })

export const whole: Pipeline.Pipeline<never, never, never, "order" | "refund"> = Pipeline.make("whole", {
  sources: [orders, Refund],
  computations: [add],
}).pipe(Pipeline.provide(Layer.empty))

Pipeline.make("for a config", { computations: [add] })

Pipeline.make("one source short", {
  // @ts-expect-error "no source or computation produces the input": "refund"
  sources: [orders],
  computations: [add],
})

const hourly = Windows.tumbling("hourly", {
  input: Late,
  output: Total,
  late: FlowStreams.typed("later", { ...key, at: Column.String }),
  key,
  state: "/hourly",
  size: "1 hour",
  columns: { count: Column.Int32 },
  add: (value) => value,
  emit: (_, window) => window.key,
})

const named = Joins.lookup("named", { input: Total, output: Refund, table: Names, key, enrich: (row) => row })
const paired = Joins.windowed("paired", {
  left: Refund,
  right: Order,
  output: FlowStreams.typed("pair", key),
  key,
  state: "/pairs",
  size: "1 hour",
  join: (left) => left,
})

Pipeline.make("built in", { sources: [Late, Order], computations: [hourly, named, paired] })

Pipeline.make("built in, with no source", {
  // @ts-expect-error "no source or computation produces the input": "late" | "order"
  sources: [],
  computations: [hourly, named, paired],
})

const Failed = FailurePolicy.deadLetterStream("failed")
const audit = Computation.make("audit", { inputs: [Failed], onMessage: () => Effect.void })

Pipeline.make("with dead letters", {
  sources: [orders, Refund],
  computations: [FailurePolicy.apply(add, { deadLetter: Failed }), audit],
})

Pipeline.make("with no dead letters", {
  // @ts-expect-error "no source or computation produces the input": "failed"
  sources: [orders, Refund],
  computations: [FailurePolicy.apply(add, { deadLetter: true }), audit],
})
