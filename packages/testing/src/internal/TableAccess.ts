import { type Cell, type IllegalArgument, Key, type StateDescriptors, TableSchema } from "@weir/core"
import { type Plan, StateCodec } from "@weir/core/unstable"
import type { Store, StoreError } from "@weir/runtime"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Result from "effect/Result"
import { checked, keyFrom, type KeyValues, keyValues } from "./arguments.ts"

type Failure = StoreError | IllegalArgument

/** A state's table, read and written from outside the pipeline with the descriptor's types. */
export interface TableAccess<A> {
  readonly get: (key: KeyValues) => Effect.Effect<Option.Option<A>, Failure>
  readonly put: (key: KeyValues, value: Option.Option<A>) => Effect.Effect<void, Failure>
  readonly entries: Effect.Effect<Array<{ readonly key: KeyValues; readonly value: A }>, Failure>
}

const ROWS_AT_ONCE = 10_000

export const tableAccess = Effect.fnUntraced(function* <D extends StateDescriptors.Any>(
  store: Store.Service,
  { path, key: keySchema }: Plan.Table,
  descriptor: D,
): Effect.fn.Return<TableAccess<StateDescriptors.Value<D>>, Failure> {
  const schema = Option.getOrThrow(yield* store.tableSchema(path))
  const codec = yield* checked(() => StateCodec.make(descriptor, TableSchema.valuesOf(schema)))
  const layout = Result.getOrThrow(Key.layout(keySchema))
  const width = keySchema.columns.length
  const decode = (row: Cell.Row | null): Option.Option<StateDescriptors.Value<D>> =>
    codec.isPresent(row) && row.some((cell) => cell !== null) ? Option.some(codec.decode(row)) : Option.none()

  const find = Effect.fnUntraced(function* (values: KeyValues) {
    const key = yield* checked(() => keyFrom(keySchema, values).cells)
    return { key, row: (yield* store.lookup(path, [key]))[0] }
  })

  return {
    get: (values) => Effect.flatMap(find(values), ({ row }) => checked(() => decode(row))),
    put: Effect.fnUntraced(function* (values, value) {
      const { key, row } = yield* find(values)
      yield* store.write(path, [
        { key, values: Option.isNone(value) ? null : yield* checked(() => codec.encode(value.value, row)) },
      ])
    }),
    entries: Effect.gen(function* () {
      const rows: Array<Cell.Row> = []
      for (let more = true; more;) {
        const page = yield* store.scan(path, { after: rows.at(-1)?.slice(0, width), limit: ROWS_AT_ONCE })
        rows.push(...page)
        more = page.length === ROWS_AT_ONCE
      }
      // The order of the hash would be no use to a test.
      const order = Key.order(layout.plainSchema)
      const keyed = rows.map((row) => ({ key: layout.fromCells(row.slice(0, width)), row: row.slice(width) }))
      keyed.sort((left, right) => order(left.key.plain, right.key.plain))
      return yield* checked(() =>
        keyed.flatMap(({ key, row }) => Option.toArray(decode(row)).map((value) => ({ key: keyValues(key), value }))),
      )
    }),
  }
})
