// The accessors of list and map state, which type the cells of a sorted state.
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type * as Cell from "../../Cell.ts"
import { IllegalArgument, type IllegalState } from "../../Errors.ts"
import type { ListAccessor, MapAccessor, Range } from "../../StateAccessor.ts"
import * as Sorted from "../../unstable/Sorted.ts"
import type { Collection } from "../collectionStates.ts"
import { at, expected } from "../failures.ts"
import { requireKnown } from "../plan/options.ts"
import type { CallLog } from "./CallLog.ts"
import { watchCopy } from "./copies.ts"
import { immediate } from "./effects.ts"
import type { SortedState } from "./SortedState.ts"
import { mustRun } from "./writes.ts"

type Failure = IllegalArgument | IllegalState

const rangeOf = ({ index }: Collection, given: Range<unknown>): Sorted.Range => {
  const { from, after, through, before, reverse, limit } = given
  const bounds = index === undefined ? [] : ["from", "after", "through", "before"]
  requireKnown("option", Object.keys(given), [...bounds, "reverse", "limit"])
  if (limit !== undefined && !(Number.isInteger(limit) && limit >= 0)) expected("a whole number in `limit`", limit)
  if (from !== undefined && after !== undefined) expected("only one of `from` and `after`", given)
  if (through !== undefined && before !== undefined) expected("only one of `through` and `before`", given)
  const bound = (value: unknown, ...rest: Sorted.Bound): Sorted.Bound | undefined =>
    value === undefined ? undefined : [index!.encode(value), ...rest]
  return {
    from: bound(from) ?? bound(after, Sorted.AFTER),
    to: bound(before) ?? bound(through, Sorted.AFTER),
    reverse,
    limit,
  }
}

/** Gives a `ListAccessor` or a `MapAccessor`. `place` starts the messages of its errors. */
export const collectionAccessor = (
  call: CallLog,
  name: string,
  state: SortedState,
  collection: Collection,
  isList: boolean,
  place: () => string,
): ListAccessor<unknown, unknown> | MapAccessor<unknown, unknown> => {
  const { index, indexOf, rows } = collection
  const checked = <A>(run: () => A): Effect.Effect<A, Failure> =>
    immediate(() => {
      try {
        return run()
      } catch (error) {
        if (!(error instanceof IllegalArgument)) throw error
        throw new IllegalArgument({ message: `${place()}: ${error.message}` })
      }
    })
  const copyOf = (values: Cell.Row): unknown => {
    const value = rows.decode(values)
    const since = call.lastWrite
    call.copyChecks?.push(
      watchCopy({ place, encode: () => rows.encode(value), isWritten: () => call.hasWritten(since) }),
    )
    return value
  }
  const waiting = <A>(start: () => Effect.Effect<A, Failure>): Effect.Effect<A, Failure> =>
    Effect.flatten(checked(start))
  const read = <A>(range: Range<unknown> = {}, decode: (entry: Sorted.Entry) => A): Effect.Effect<Array<A>, Failure> =>
    Effect.flatMap(
      waiting(() => state.read(rangeOf(collection, range))),
      (entries) => checked(() => entries.map(decode)),
    )
  const removeRange = (range: Range<unknown>): Effect.Effect<void, Failure> =>
    range.limit === undefined
      ? waiting(() => state.remove(rangeOf(collection, range)))
      : Effect.asVoid(read(range, ({ position }) => state.put(position, null)))
  const shared = {
    removeRange: (range: Range<unknown>) => mustRun(call, "removeRange", name, removeRange(range)),
    get clear() {
      return mustRun(call, "clear", name, removeRange({}))
    },
  }
  if (isList) {
    const append = (row: unknown): void => {
      const values = rows.encode(row)
      state.append(index === undefined ? [] : [index.encode(indexOf!(row))], values)
    }
    return Object.assign(shared, {
      append: (row) =>
        mustRun(
          call,
          "append",
          name,
          checked(() => append(row)),
        ),
      read: (range) => read(range, ({ values }) => copyOf(values)),
    } satisfies Partial<ListAccessor<unknown, unknown>>)
  }
  const atKey = <A>(key: unknown, use: (position: Cell.Row, values: Cell.Row | null) => A): Effect.Effect<A, Failure> =>
    waiting(() => {
      const position = [at("the entry's key", () => index!.encode(key))]
      return Effect.flatMap(state.get(position), (values) => checked(() => use(position, values)))
    })
  return Object.assign(shared, {
    get: (key) => atKey(key, (_, values) => (values === null ? Option.none() : Option.some(copyOf(values)))),
    set: (key, row) =>
      mustRun(
        call,
        "set",
        name,
        atKey(key, (position) => state.put(position, rows.encode(row))),
      ),
    remove: (key) =>
      mustRun(
        call,
        "remove",
        name,
        atKey(key, (position) => state.put(position, null)),
      ),
    entries: (range) => read(range, ({ position, values }) => [index!.decode(position[0]), copyOf(values)] as const),
  } satisfies Partial<MapAccessor<unknown, unknown>>)
}
