import type * as Effect from "effect/Effect"
import type * as Option from "effect/Option"
import type { IllegalArgument, IllegalState } from "./Errors.ts"

/** Reads one key's state. It shows what earlier inputs wrote, and is valid until its batch ends. */
export interface ReadOnlyStateAccessor<out A> {
  /** None when there is no row, or only a row of nulls. */
  readonly get: Effect.Effect<Option.Option<A>, IllegalState>
  /** The value, or else the state's default: for external state, a row of nulls. It stores nothing. */
  readonly getOrDefault: Effect.Effect<A, IllegalState>
}

/** Reads and writes one key's state. Writes are committed with the outputs of the same input, or not at all. */
export interface StateAccessor<in out A> extends ReadOnlyStateAccessor<A> {
  /** Replaces the value. Columns of the table that it does not name are kept. A row of nulls is deleted. */
  set(value: A): Effect.Effect<void, IllegalArgument | IllegalState>
  /** Deletes the row. The key's timers stay. */
  readonly clear: Effect.Effect<void, IllegalState>
}
