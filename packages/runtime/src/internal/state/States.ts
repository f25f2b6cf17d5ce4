import { Key, TableSchema } from "@weir/core"
import { Batch, Plan } from "@weir/core/unstable"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import type { StoreError } from "../../Errors.ts"
import type * as Store from "../../Store.ts"
import { owns, type ShardAssignment } from "../sharding/ShardAssignment.ts"
import { JoinerCache, type JoinerOptions } from "./JoinerCache.ts"
import { retrying } from "../commit/CheckpointStore.ts"
import type { StateCache } from "./StateCache.ts"
import type { OpenedTable } from "./tables.ts"

/** What the computations of one pipeline share. */
export interface Tables {
  readonly store: Store.Service
  /** By path. */
  readonly opened: ReadonlyMap<string, OpenedTable>
  /** By path, the tables that this pipeline writes. */
  readonly written: ReadonlyMap<string, StateCache>
  /** The bytes that each state may cache. */
  readonly budget: () => number
  readonly assignment: ShardAssignment | undefined
  /** The paths of the tables that source computations write. Their keys are partitions, which tell no shard. */
  readonly byPartition: ReadonlySet<string>
}

const lookupIn = ({ store, written, assignment, byPartition }: Tables, table: Plan.Table): JoinerOptions["lookup"] => {
  const { path } = table
  const inStore: JoinerOptions["lookup"] = (keys) =>
    retrying(
      store.lookup(
        path,
        keys.map((key) => key.cells),
      ),
    )
  const writer = written.get(path)
  if (writer === undefined) return inStore
  // What the writer has not committed yet is safe to read, since the reader's results are committed with it or later.
  const layout = Result.getOrThrow(Key.layout(table.key))
  const inWriter: JoinerOptions["lookup"] = (keys) => {
    const inputs = keys.map((key) => ({ key }))
    return Effect.map(writer.load(inputs), () => keys.map((key) => writer.get(key)))
  }
  return (joined) => {
    const keys = joined.map((key) => layout.fromPlain(key.plain))
    if (assignment === undefined) return inWriter(keys)
    if (byPartition.has(path)) return inStore(keys)
    // The writer's cache would never hear of another shard's changes.
    const isOwn = keys.map((key) => owns(assignment, key))
    const foreign = keys.filter((_, index) => !isOwn[index])
    return Effect.gen(function* () {
      const stored = (foreign.length === 0 ? [] : yield* inStore(foreign)).values()
      const cached = (yield* inWriter(keys.filter((_, index) => isOwn[index]))).values()
      return isOwn.map((own) => (own ? cached : stored).next().value ?? null)
    })
  }
}

/** All states of one computation. */
export class States {
  readonly loaded: ReadonlyMap<string, Batch.LoadedState>
  readonly #own = new Map<string, StateCache>()
  readonly #joined = new Map<string, JoinerCache>()

  constructor(step: Plan.Step, tables: Tables) {
    for (const table of step.tables) {
      const { stateName, path, ttl = { rows: 0, misses: 0 } } = table
      if (Plan.isWritten(table)) this.#own.set(stateName, tables.written.get(path)!)
      else {
        const schema = TableSchema.valuesOf(tables.opened.get(path)!.schema)
        const keyOf = Batch.joinKey(Plan.setupOf(step), stateName)
        this.#joined.set(
          stateName,
          new JoinerCache({ schema, keyOf, lookup: lookupIn(tables, table), ttl, budget: tables.budget }),
        )
      }
    }
    this.loaded = new Map<string, Batch.LoadedState>([...this.#own, ...this.#joined])
  }

  readonly load = Effect.fnUntraced(
    { self: this },
    function* (
      lists: ReadonlyArray<ReadonlyArray<Batch.Input>>,
      nowMillis: number,
    ): Effect.fn.Return<void, StoreError> {
      // Joiners go first: one may read through a cache of this very computation, and evict from it.
      for (const joiner of this.#joined.values()) yield* joiner.load(lists, nowMillis)
      for (const cache of this.#own.values()) yield* cache.load(...lists)
    },
  )

  apply(response: Batch.Response<unknown> | undefined): void {
    for (const [name, cache] of this.#own) cache.apply(response?.changes.get(name) ?? [])
  }
}
