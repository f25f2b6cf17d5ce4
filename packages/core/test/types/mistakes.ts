// Each mistake follows a twin that compiles. Its directive quotes a part of the error that it must give.
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  Column,
  Computation,
  type Keyed,
  OutputCollector,
  type ReadOnlyStateAccessor,
  RuntimeContext,
  type StateAccessor,
  StateDescriptors,
  UnixTime,
} from "../../src/index.ts"
import { Action, Hit, Joined, Other, State } from "./support.ts"

StateDescriptors.external("/join-state")
// @ts-expect-error '"join-state"' is not assignable
StateDescriptors.external("join-state")

StateDescriptors.external("/a/b", { text: Column.String })
// @ts-expect-error '"a/b"' is not assignable
StateDescriptors.external("a/b", { text: Column.String })
// @ts-expect-error '"/a//b"' is not assignable
StateDescriptors.external("/a//b", { text: Column.String })
// @ts-expect-error '"/a/"' is not assignable
StateDescriptors.external("/a/", { text: Column.String })
// @ts-expect-error '""' is not assignable
StateDescriptors.external("", { text: Column.String })
// @ts-expect-error Type 'true' is not assignable to type 'false'
StateDescriptors.external("/a/b", { text: Column.String.required })

declare const knownAtRunTime: string
StateDescriptors.external(knownAtRunTime)

declare const writable: StateAccessor<number>
const readOnly: ReadOnlyStateAccessor<number> = writable
void [writable.set(1), writable.clear, readOnly.get, readOnly.getOrDefault]
// @ts-expect-error Property 'set' does not exist
void readOnly.set(1)
// @ts-expect-error Property 'clear' does not exist
void readOnly.clear

Computation.make("join", {
  inputs: [Hit, Action],
  outputs: [Joined],
  states: [State],
  key: { id: Column.String.required },
  parameters: Schema.Struct({ limit: Schema.Number }),
  onMessage: Effect.fnUntraced(function* (message, { parameters }) {
    const state = yield* RuntimeContext.getState(State, message)
    const row = yield* state.getOrDefault

    yield* state.set({ ...row, text: row.text, count: 1n })
    // @ts-expect-error 'txt' does not exist
    yield* state.set({ ...row, txt: "a" })
    // @ts-expect-error Type 'number' is not assignable to type 'bigint'
    yield* state.set({ ...row, count: 1 })
    // @ts-expect-error Property 'count' is missing
    yield* state.set({ text: "a" })
    // @ts-expect-error Property 'txt' does not exist
    void row.txt

    yield* OutputCollector.addMessage(Joined, { id: message.payload.id })
    // @ts-expect-error 'more' does not exist
    yield* OutputCollector.addMessage(Joined, { id: "a", more: 1 })
    // @ts-expect-error Type 'null' is not assignable to type 'string'
    yield* OutputCollector.addMessage(Joined, { id: null })

    yield* OutputCollector.addTimer({ trigger: UnixTime.fromMillis(Date.now()) })
    // @ts-expect-error is not assignable to type 'UnixTime'
    yield* OutputCollector.addTimer({ trigger: Date.now() })

    if (message.streamId === "hit") void message.payload.text
    // @ts-expect-error Property 'text' does not exist
    if (message.streamId === "action") void message.payload.text
    // @ts-expect-error have no overlap
    if (message.streamId === "hits") return

    void [message.key.id, parameters.limit]
    // @ts-expect-error Property 'hash' does not exist
    void message.key.hash
    // @ts-expect-error Property 'limt' does not exist
    void parameters.limt
  }),
})

const inputs = [Hit]
const idle = () => Effect.void
const emit = () => OutputCollector.addMessage(Joined, { id: "a" })
const read = (keyed: Keyed) => RuntimeContext.getState(State, keyed)

Computation.make("c", { inputs, outputs: [Joined], onMessage: emit, onTimer: emit })
// @ts-expect-error a handler emits to a stream that is not in `outputs`": "joined"
Computation.make("c", { inputs, outputs: [Action], onMessage: emit })
// @ts-expect-error a handler emits to a stream that is not in `outputs`": "joined"
Computation.make("c", { inputs, onMessage: idle, onTimer: emit })

Computation.make("c", { inputs, states: [State, Other], onMessage: read, onTimer: read })
// @ts-expect-error a handler uses a state that is not in `states`": "/state"
Computation.make("c", { inputs, states: [Other], onMessage: read })
// @ts-expect-error a handler uses a state that is not in `states`": "/state"
Computation.make("c", { inputs, onMessage: idle, onTimer: read })

Computation.make("c", {
  inputs,
  states: [Other],
  onMessage: Effect.fnUntraced(function* (message) {
    yield* RuntimeContext.getState(Other, message)
  }),
})
// @ts-expect-error a handler uses a state that is not in `states`": "/other"
Computation.make("c", {
  inputs,
  states: [State],
  onMessage: Effect.fnUntraced(function* (message) {
    yield* RuntimeContext.getState(Other, message)
  }),
})

Computation.make("c", { inputs, outputs: [Joined], onMessage: (message) => Effect.andThen(Effect.log(message), emit) })
// @ts-expect-error a handler emits to a stream that is not in `outputs`": "joined"
Computation.make("c", { inputs, onMessage: (message) => Effect.andThen(Effect.log(message), emit) })
