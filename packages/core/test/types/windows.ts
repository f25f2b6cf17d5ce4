// Windows, joins and expiring state need no annotations, and each mistake's directive quotes a part of its error.
import * as Effect from "effect/Effect"
import type * as Option from "effect/Option"
import {
  Column,
  Computation,
  ExpiringState,
  FlowStreams,
  Joins,
  OutputCollector,
  StateDescriptors,
  type UnixTime,
  Windows,
} from "../../src/index.ts"
import { Action, anyStreams, exactly, Hit, Joined } from "./support.ts"

const key = { id: Column.String.required }
const columns = { count: Column.Int32.withDefault(0), last: Column.String }
const LateHit = FlowStreams.typed("late_hit", { id: Column.String.required, text: Column.String })
type Value = { readonly count: number; readonly last: string | null }

const counts = Windows.tumbling("counts", {
  input: Hit,
  output: Joined,
  late: LateHit,
  key,
  state: "/counts",
  size: "1 minute",
  columns,
  add: (value, message) => {
    exactly<Value>()(value)
    exactly<string>()(message.key.id)
    return { count: value.count + 1, last: message.payload.text }
  },
  emit: ({ count }, window) => {
    exactly<UnixTime.UnixTime>()(window.end)
    return count > 1 ? { id: window.key.id } : undefined
  },
})
exactly<Computation.Computation>()(anyStreams(counts))

Windows.session("sessions", {
  input: Hit,
  output: Joined,
  // @ts-expect-error Property 'text' is missing
  late: Joined,
  // @ts-expect-error '"sessions"' is not assignable
  state: "sessions",
  gap: "1 minute",
  columns,
  // @ts-expect-error Property 'last' is missing
  add: ({ count }) => ({ count }),
  merge: (earlier, later) => ({ count: earlier.count + later.count, last: later.last }),
  // @ts-expect-error Type 'number' is not assignable to type 'string'
  emit: ({ count }) => ({ id: count }),
})

Joins.windowed("pairs", {
  left: Hit,
  right: Action,
  output: Joined,
  key,
  state: "/pairs",
  size: "1 minute",
  late: { left: LateHit },
  join: (hits, actions, window) => {
    exactly<string | null>()(hits[0].text)
    exactly<bigint>()(actions[0].time)
    return hits.map(() => ({ id: window.key.id }))
  },
})

const Names = StateDescriptors.externalReadOnly("/names", { name: Column.String })

Joins.lookup("named", {
  input: Hit,
  output: Joined,
  table: Names,
  enrich: (hit, found) => ({ id: found.name ?? hit.id }),
  // @ts-expect-error Type 'null' is not assignable to type 'string'
  orElse: (hit) => ({ id: hit.text }),
})

const Recent = ExpiringState.make("/recent", columns, { after: "1 hour" })

const expiring = Computation.make("expiring", {
  inputs: [Hit],
  outputs: [Joined],
  states: [Recent],
  onMessage: Effect.fnUntraced(function* (message) {
    const state = yield* ExpiringState.getState(Recent, message)
    exactly<Value>()(yield* state.update((value) => ({ ...value, count: value.count + 1 })))
  }),
  onTimers: Effect.fnUntraced(function* ([timer]) {
    exactly<Option.Option<Value>>()(yield* ExpiringState.expire(Recent, timer))
    yield* OutputCollector.addMessage(Joined, { id: "" }, { parents: timer })
  }),
})
exactly<Computation.Computation>()(anyStreams(expiring))

// @ts-expect-error a handler uses a state that is not in `states`
Computation.make("undeclared", { inputs: [Hit], onMessage: (message) => ExpiringState.getState(Recent, message) })
