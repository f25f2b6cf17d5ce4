import type * as Effect from "effect/Effect"
import type * as Option from "effect/Option"
import type { IllegalArgument, IllegalState, UnsupportedOperation } from "./Errors.ts"

/** Reads one key's state. It shows what earlier inputs wrote, and is valid while its handler runs. */
export interface ReadOnlyStateAccessor<out A> {
  /** None when there is no row, or only a row of nulls. */
  readonly get: Effect.Effect<Option.Option<A>, IllegalState>
  /** The value, or else the state's default: for a row, one of nulls. It stores nothing. */
  readonly getOrDefault: Effect.Effect<A, IllegalState | UnsupportedOperation>
  /** As `getOrDefault`, with a default of the caller's. */
  getOrElse<B = A>(makeDefault: () => B): Effect.Effect<A | B, IllegalState>
}

/** Reads and writes one key's state. Writes are committed with the outputs of the same input, or not at all. */
export interface StateAccessor<in out A> extends ReadOnlyStateAccessor<A> {
  /** Replaces the value. Columns of the table that it does not name are kept. A row of nulls is deleted. */
  set(value: A): Effect.Effect<void, IllegalArgument | IllegalState>
  /** Sets what `change` makes of `getOrDefault`, and gives that. */
  update(change: (value: A) => A): Effect.Effect<A, IllegalArgument | IllegalState | UnsupportedOperation>
  /** Deletes the row. The key's timers stay. */
  readonly clear: Effect.Effect<void, IllegalState>
}

/**
 * Internal state is change-tracked: within one handler call every read gives the same object, and changes made to it in
 * place are stored when the handler ends. A default is stored only if it was changed, so one that is an object must be
 * a valid value of the state, or reading it is `IllegalState`.
 */
export interface InternalStateAccessor<in out A> extends StateAccessor<A> {
  /** A view of the same object whose reads start no tracking, which saves encoding it again. */
  readonly readOnly: ReadOnlyStateAccessor<A>
}

/** Some entries of a list or a map. `from` and `through` include their bounds, and `after` and `before` do not. */
export interface Range<in out Index> {
  readonly from?: Index | undefined
  readonly after?: Index | undefined
  readonly through?: Index | undefined
  readonly before?: Index | undefined
  /** Begins with the last entry. */
  readonly reverse?: boolean | undefined
  readonly limit?: number | undefined
}

/** One key's list. Each item is a row of the table, so no operation touches more of them than it gives or removes. */
export interface ListAccessor<in out A, in out Index = never> {
  /** Adds an item after all that sort the same. It reads nothing. */
  append(item: A): Effect.Effect<void, IllegalArgument | IllegalState>
  /** By default, all items. */
  read(range?: Range<Index>): Effect.Effect<ReadonlyArray<A>, IllegalArgument | IllegalState>
  removeRange(range: Range<Index>): Effect.Effect<void, IllegalArgument | IllegalState>
  readonly clear: Effect.Effect<void, IllegalArgument | IllegalState>
}

/** One key's map, sorted by its own keys. Each entry is a row of the table. */
export interface MapAccessor<in out K, in out A> {
  get(key: K): Effect.Effect<Option.Option<A>, IllegalArgument | IllegalState>
  set(key: K, value: A): Effect.Effect<void, IllegalArgument | IllegalState>
  remove(key: K): Effect.Effect<void, IllegalArgument | IllegalState>
  /** By default, all entries. */
  entries(range?: Range<K>): Effect.Effect<ReadonlyArray<readonly [K, A]>, IllegalArgument | IllegalState>
  removeRange(range: Range<K>): Effect.Effect<void, IllegalArgument | IllegalState>
  readonly clear: Effect.Effect<void, IllegalArgument | IllegalState>
}
