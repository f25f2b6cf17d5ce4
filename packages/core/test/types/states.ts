// What each kind of descriptor gives, and what its accessor allows.
import * as Effect from "effect/Effect"
import type * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { Column, Computation, type Keyed, type Payload, RuntimeContext, StateDescriptors } from "../../src/index.ts"
import { exactly, Hit } from "./support.ts"

const Count = Schema.Struct({ count: Schema.BigInt })
type Count = typeof Count.Type

declare const dates: StateDescriptors.Codec<Date>
declare const keyed: Keyed

const Rows = StateDescriptors.externalReadOnly("/rows", { name: Column.String })
const Untyped = StateDescriptors.externalReadOnly("/untyped")
const Counted = StateDescriptors.yson("counted", Count, () => ({ count: 0n }))
const JoinedCount = StateDescriptors.internalReadOnly("/counted", Counted)

void Effect.gen(function* () {
  const rows = yield* RuntimeContext.getState(Rows, keyed)
  const untyped = yield* RuntimeContext.getState(Untyped, keyed)
  const counted = yield* RuntimeContext.getState(Counted, keyed)
  const joinedCount = yield* RuntimeContext.getState(JoinedCount, keyed)
  const raw = yield* RuntimeContext.getState(StateDescriptors.raw("raw"), keyed)
  const custom = yield* RuntimeContext.getState(StateDescriptors.custom("custom", dates), keyed)

  exactly<{ readonly name: string | null }>()(yield* rows.getOrDefault)
  exactly<Option.Option<Payload.Payload>>()(yield* untyped.get)
  exactly<Count>()(yield* counted.readOnly.getOrDefault)
  exactly<Count | null>()(yield* counted.getOrElse(() => null))
  exactly<Count>()(yield* joinedCount.getOrDefault)
  exactly<Uint8Array>()(yield* raw.getOrDefault)
  exactly<Option.Option<Date>>()(yield* custom.get)

  // @ts-expect-error Property 'set' does not exist
  void rows.set
  // @ts-expect-error Property 'update' does not exist
  void rows.update
  // @ts-expect-error Property 'clear' does not exist
  void rows.clear
  // @ts-expect-error Property 'set' does not exist
  void untyped.set
  // @ts-expect-error Property 'clear' does not exist
  void joinedCount.clear

  void [counted.set, counted.update, counted.clear]
  // @ts-expect-error Property 'set' does not exist
  void counted.readOnly.set
  // @ts-expect-error Property 'update' does not exist
  void counted.readOnly.update
  // @ts-expect-error Property 'clear' does not exist
  void counted.readOnly.clear

  yield* counted.set({ count: 1n })
  // @ts-expect-error Type 'number' is not assignable to type 'bigint'
  yield* counted.set({ count: 1 })
  // @ts-expect-error 'null' is not assignable
  yield* counted.set(null)
})

// @ts-expect-error Type 'number' is not assignable to type 'bigint'
StateDescriptors.yson("counted", Count, () => ({ count: 0 }))
// @ts-expect-error '"rows"' is not assignable
StateDescriptors.externalReadOnly("rows", { name: Column.String })
// @ts-expect-error '"counted"' is not assignable
StateDescriptors.internalReadOnly("counted", Counted)
// @ts-expect-error is not assignable to type '"internal"'
StateDescriptors.internalReadOnly("/rows", StateDescriptors.external("/rows"))

Computation.make("a", { inputs: [Hit], states: [Counted], onMessage: (hit) => RuntimeContext.getState(Counted, hit) })
// @ts-expect-error a handler uses a state that is not in `states`
Computation.make("a", { inputs: [Hit], states: [Rows], onMessage: (hit) => RuntimeContext.getState(Counted, hit) })
