// Random operations on two connections, checked against plain maps.
import { expect } from "@effect/vitest"
import { Cell, TableSchema } from "@weir/core"
import type { Store, StoreError } from "@weir/runtime"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Random from "effect/Random"
import { column, commitOf, expectFailure, page, PATH, range, SHARD, type Test, timer } from "./support.ts"

const SCHEMA = TableSchema.sorted(
  [column("hash", "uint64"), column("id", "string")],
  [column("count", "int64"), column("note", "string")],
)

/** In key order, so the model knows a key by its position. */
const KEYS: ReadonlyArray<Cell.Row> = [null, 7, 2n ** 53n + 1n, 2n ** 64n - 1n].flatMap((hash) =>
  [null, "", "a", "a\0", "😀", "\uDCFF"].map((id) => [hash, id]),
)
const TIMERS = range(6).flatMap((trigger) => ["a", "\uFFFD", "😀"].map((key) => timer(trigger, key)))
const VALUES: ReadonlyArray<Cell.Row | null> = [null, null, [null, null], [1, null], [1, ""], [2, "\0"], [3, "\uDC80"]]

interface Owner {
  readonly store: Store.Service
  readonly lease: Store.Lease
}

interface Model {
  readonly rows: Map<number, Cell.Row | null>
  /** The rows as the owner last saw them. */
  seen: Map<number, Cell.Row | null>
  /** Event times, by position in `TIMERS`. */
  readonly timers: Map<number, number>
  readonly marks: Map<string, string>
  pages: Array<Store.Page>
  commitId: Option.Option<string>
  owner: Owner
  deposed: Owner | undefined
}

const upTo = (most: number): Effect.Effect<number> => Random.nextIntBetween(0, most)

const somePositions = Effect.fnUntraced(function* (list: ReadonlyArray<unknown>): Effect.fn.Return<Array<number>> {
  return (yield* Random.shuffle(range(list.length))).slice(0, yield* upTo(6))
})

const someValues = Effect.map(upTo(VALUES.length - 1), (index) => VALUES[index])

const asState = (values: Cell.Row | null | undefined): Cell.Row => values ?? [null, null]

const takeOver = Effect.fnUntraced(function* (model: Model, store: Store.Service): Effect.fn.Return<void, StoreError> {
  model.deposed = model.owner
  model.owner = { store, lease: yield* store.acquire(SHARD) }
  model.seen = new Map(model.rows)
})

const editRows = Effect.fnUntraced(function* (model: Model, store: Store.Service): Effect.fn.Return<void, StoreError> {
  const rows: Array<Store.RowWrite> = []
  for (const position of [...(yield* somePositions(KEYS)), ...(yield* somePositions(KEYS))]) {
    const values = yield* someValues
    rows.push({ key: KEYS[position], values })
    model.rows.set(position, values)
  }
  yield* store.write(PATH, rows)
})

const commitSome = Effect.fnUntraced(function* (model: Model, step: number): Effect.fn.Return<void, StoreError> {
  const changed = yield* somePositions(KEYS)
  const values = yield* Effect.forEach(changed, () => someValues)
  const [fired, set] = [yield* somePositions(TIMERS), yield* somePositions(TIMERS)]
  const eventTime = yield* upTo(9)
  const trimThrough = Math.max(0, step - (yield* upTo(40)))
  const [markName, mark] = [`mark ${yield* upTo(3)}`, (yield* Random.nextBoolean) ? `at ${step}` : null]
  const before = (at: number): Cell.Row | null => {
    const row = asState(model.seen.get(at))
    return Cell.isAllNull(row) ? null : row
  }
  const commit = commitOf({
    id: `commit ${step}`,
    tables: { [PATH]: changed.map((at, index) => ({ key: KEYS[at], before: before(at), values: values[index] })) },
    timers: { queue: { fired: fired.map((at) => TIMERS[at]), set: set.map((at) => ({ ...TIMERS[at], eventTime })) } },
    logs: { log: { trimThrough, append: [page(step + 1)] } },
    marks: { [markName]: mark },
  })

  if (model.deposed !== undefined && (yield* upTo(9)) === 0) {
    return yield* expectFailure(model.deposed.store.commit(model.deposed.lease, commit), "Fenced")
  }
  const attempt = model.owner.store.commit(model.owner.lease, commit)
  if (changed.some((at) => !Cell.sameRows(asState(model.seen.get(at)), asState(model.rows.get(at))))) {
    model.seen = new Map(model.rows)
    return yield* expectFailure(attempt, "Conflict")
  }
  yield* attempt
  for (const rows of [model.rows, model.seen]) changed.forEach((at, index) => rows.set(at, values[index]))
  for (const at of fired) model.timers.delete(at)
  for (const at of set) model.timers.set(at, Math.min(eventTime, model.timers.get(at) ?? Infinity))
  model.pages = [...model.pages, page(step + 1)].filter(({ last }) => last > trimThrough)
  if (mark === null) model.marks.delete(markName)
  else model.marks.set(markName, mark)
  model.commitId = Option.some(commit.id)
})

const compare = Effect.fnUntraced(function* (model: Model, store: Store.Service): Effect.fn.Return<void, StoreError> {
  const limit = yield* upTo(20)
  expect(yield* store.lookup(PATH, KEYS)).toStrictEqual(KEYS.map((_, at) => model.rows.get(at) ?? null))

  const start = yield* upTo(KEYS.length)
  const rows = KEYS.flatMap((key, at) => {
    const values = model.rows.get(at)
    return at >= start && values ? [[...key, ...values]] : []
  })
  expect(yield* store.scan(PATH, { after: KEYS[start - 1], limit })).toStrictEqual(rows.slice(0, limit))

  const from = yield* upTo(6)
  const timers = TIMERS.flatMap(({ trigger, key }, at) =>
    trigger >= from && model.timers.has(at) ? [timer(trigger, key, model.timers.get(at))] : [],
  )
  expect(yield* store.readTimers(SHARD, "queue", { from, limit })).toEqual(timers.slice(0, limit))
  expect(yield* store.countTimers(SHARD, "queue", Infinity)).toBe(model.timers.size)

  const after = (model.pages[0]?.last ?? 1) - 1 + (yield* upTo(3))
  const pages = model.pages.filter(({ last }) => last > after)
  expect(yield* store.readLog(SHARD, "log", { after, limit })).toEqual(pages.slice(0, limit))
  expect(yield* store.readCheckpoint(SHARD)).toEqual({ commitId: model.commitId, marks: model.marks })
})

const STEPS = 200

const run = Effect.fnUntraced(function* (
  stores: readonly [Store.Service, Store.Service],
): Effect.fn.Return<void, StoreError> {
  yield* stores[0].createTable(PATH, SCHEMA)
  const model: Model = {
    rows: new Map(),
    seen: new Map(),
    timers: new Map(),
    marks: new Map(),
    pages: [],
    commitId: Option.none(),
    owner: { store: stores[0], lease: yield* stores[0].acquire(SHARD) },
    deposed: undefined,
  }
  for (let step = 0; step < STEPS; step++) {
    const [choice, store] = [yield* upTo(9), yield* Random.choice(stores)]
    yield* choice === 0 ? takeOver(model, store) : choice === 1 ? editRows(model, store) : commitSome(model, step)
    yield* compare(model, yield* Random.choice(stores))
  }
})

export const modelTests = (test: Test): void => {
  for (const seed of [1, 2, 3]) {
    test(`the store agrees with a simple model (seed ${seed})`, function* (connect) {
      yield* Random.withSeed(run([yield* connect, yield* connect]), seed)
    })
  }
}
