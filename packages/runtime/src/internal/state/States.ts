import { type Cell, HandlerTimeout, Key, TableSchema } from "@weir/core"
import { Batch, Plan } from "@weir/core/unstable"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import { StoreError } from "../../Errors.ts"
import type * as Store from "../../Store.ts"
import { retrying } from "../commit/storeCalls.ts"
import { type Joined, JoinerCache, type JoinerOptions } from "./JoinerCache.ts"
import { faultOf } from "./keyFaults.ts"
import type { Ownership } from "./Ownership.ts"
import { RowSize } from "./RowSize.ts"
import type { SortedCache } from "./SortedCache.ts"
import type { StateCache } from "./StateCache.ts"
import type { OpenedTable } from "./tables.ts"

/** What the steps of one pipeline share. */
export interface Tables {
  readonly store: Store.Service
  /** By path. */
  readonly opened: ReadonlyMap<string, OpenedTable>
  /** By path, the tables that this pipeline writes. */
  readonly written: ReadonlyMap<string, StateCache>
  /** By path, those of them that hold a sorted state. They are not among `written`. */
  readonly sorted: ReadonlyMap<string, SortedCache>
  /** The bytes that each state may cache. */
  readonly budget: () => number
  readonly ownership: Ownership
  /** The paths of the tables that source steps write. Their keys are partitions, which tell no shard. */
  readonly byPartition: ReadonlySet<string>
}

/**
 * Reads a table that this session writes in the writer's own cache, so it sees all the earlier rows. What the writer has
 * not committed yet is safe to read, since the reader's results are committed with it or later.
 */
const joinWriter = (writer: StateCache, layout: Key.Layout): Joined => {
  const own = (key: Key.Key): Key.Key => layout.fromPlain(key.plain)
  // No row can have a key that cannot be computed.
  const isPossible = (key: Key.Key): boolean => faultOf(key) === undefined
  return {
    schema: writer.schema,
    rowSize: writer.rowSize,
    load: (keys) =>
      writer.load(
        keys
          .map(own)
          .filter(isPossible)
          .map((key) => ({ key })),
      ),
    has: (key) => writer.has(own(key)) || !isPossible(own(key)),
    slot: (key) => writer.slot(own(key)),
    keep: () => writer.keep(),
  }
}

/** A shard reads its own keys in the writer's cache, which would never hear of the other shards' changes. */
const lookupBesideWriter = (
  { ownership }: Tables,
  local: Joined,
  inStore: JoinerOptions["lookup"],
): JoinerOptions["lookup"] =>
  Effect.fnUntraced(function* (keys, nowMillis) {
    const foreign = keys.filter((key) => !ownership.owns(key))
    const stored = (foreign.length === 0 ? [] : yield* inStore(foreign, nowMillis)).values()
    yield* local.load(keys.filter(ownership.owns), nowMillis)
    return keys.map((key): Cell.Row | null => (ownership.owns(key) ? local.slot(key).row : stored.next().value!))
  })

const openJoined = Effect.fnUntraced(function* (
  tables: Tables,
  table: Plan.Table,
): Effect.fn.Return<Joined, StoreError> {
  const { store, opened, written, budget, ownership, byPartition } = tables
  const { path, ttl = { rows: 0, misses: 0 } } = table
  const layout = Result.getOrThrow(Key.layout(table.key))
  const writer = written.get(path)
  const local = writer && joinWriter(writer, layout)
  const isShared = ownership.shard !== undefined
  if (local !== undefined && !isShared && ttl.rows + ttl.misses === 0) return local
  const inStore: JoinerOptions["lookup"] = (keys) =>
    retrying(
      store.lookup(
        path,
        keys.map(({ plain }) => layout.complete(plain)),
      ),
    )
  const lookup =
    local === undefined || (isShared && byPartition.has(path)) ? inStore : lookupBesideWriter(tables, local, inStore)
  const schema = TableSchema.valuesOf(opened.get(path)!.schema)
  return new JoinerCache({
    schema,
    lookup,
    ttl,
    budget,
    keep: () => local?.keep(),
    rowSize: yield* RowSize.sample(store, path),
  })
})

interface Join {
  readonly state: Joined
  /** Gives nothing for an input that does not join this state. */
  readonly keyOf: (input: Batch.Input) => Key.Key | undefined
}

/** All states of one step. */
export class States {
  /** By the name of each state. */
  readonly slots: ReadonlyMap<string, Batch.StateSlots>
  readonly sorted: ReadonlyMap<string, SortedCache>
  readonly #sorted: ReadonlyArray<SortedCache>
  readonly #own: ReadonlyArray<StateCache>
  readonly #joins: ReadonlyArray<Join>

  private constructor(
    own: ReadonlyMap<string, StateCache>,
    sorted: ReadonlyMap<string, SortedCache>,
    joins: ReadonlyMap<string, Join>,
  ) {
    this.sorted = sorted
    this.#sorted = [...sorted.values()]
    this.#own = [...own.values()]
    this.#joins = [...joins.values()]
    this.slots = new Map<string, Batch.StateSlots>([
      ...own,
      ...[...joins].map(([name, { state }]) => [name, state] as const),
    ])
  }

  static open(step: Plan.Step, tables: Tables): Effect.Effect<States, StoreError> {
    return Effect.gen(function* () {
      const own = new Map<string, StateCache>()
      const sorted = new Map<string, SortedCache>()
      const joins = new Map<string, Join>()
      for (const table of step.tables) {
        const { stateName, path } = table
        if (table.sorted !== undefined) sorted.set(stateName, tables.sorted.get(path)!)
        else if (Plan.isWritten(table)) own.set(stateName, tables.written.get(path)!)
        else
          joins.set(stateName, {
            state: yield* openJoined(tables, table),
            keyOf: Batch.joinKey(Plan.setupOf(step), stateName),
          })
      }
      return new States(own, sorted, joins)
    })
  }

  get hasJoins(): boolean {
    return this.#joins.length > 0
  }

  /** How many keys a batch may load, given the size of their rows. */
  get maxKeys(): number {
    return Math.min(...[...this.#own, ...this.#joins.map(({ state }) => state)].map(({ rowSize }) => rowSize.maxKeys))
  }

  /** Loads the state of these inputs, with at most one call to the store for each table. */
  readonly load = Effect.fnUntraced(
    { self: this },
    function* (inputs: ReadonlyArray<Batch.Input>, nowMillis: number): Effect.fn.Return<void, StoreError> {
      for (const { state, keyOf } of this.#joins) {
        yield* state.load(
          inputs.map(keyOf).filter((key) => key !== undefined),
          nowMillis,
        )
      }
      for (const cache of this.#own) yield* cache.load(inputs)
      for (const cache of this.#sorted) yield* cache.expect(inputs)
    },
  )

  /** Whether an input can be handled in this batch, though it was not among those that were loaded. */
  has(input: Batch.Input): boolean {
    for (const cache of this.#own) if (!cache.has(input.key)) return false
    for (const { state, keyOf } of this.#joins) {
      const key = keyOf(input)
      if (key !== undefined && !state.has(key)) return false
    }
    return true
  }

  /** Whether an input's call cannot ask the store for anything, sorted state included. */
  hasAll(input: Batch.Input): boolean {
    for (const cache of this.#sorted) if (!cache.has(input.key)) return false
    return this.has(input)
  }

  /** Brings these keys' own state into the cache, for batches to come. */
  prefetch(keys: ReadonlyArray<Key.Key>): Effect.Effect<void, StoreError> {
    const inputs = keys.map((key) => ({ key }))
    return Effect.forEach(this.#own, (cache) => Effect.map(cache.load(inputs), () => cache.keep()), { discard: true })
  }

  /** After each call: throws a `StoreError` if a read that its handler waited for has gone wrong. */
  check({ cause, unansweredReads, bindings }: Batch.Call): void {
    for (const cache of this.#sorted) cache.check()
    if (cause === undefined || unansweredReads === 0 || !(Cause.squash(cause) instanceof HandlerTimeout)) return
    const message = `${bindings.place}: the store has not answered a read within the handler's timeout.`
    throw new StoreError({ reason: "Unavailable", message })
  }

  /** Takes the rows that calls have changed into the caches. What was loaded may be evicted from then on. */
  keep(): void {
    for (const cache of this.#own) cache.keep()
    for (const { state } of this.#joins) state.keep()
  }
}
