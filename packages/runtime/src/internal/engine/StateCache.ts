import { type Batch, Cell, type Key, TableSchema } from "@weir/core"
import * as Effect from "effect/Effect"
import type { StoreError } from "../../Errors.ts"
import type * as Store from "../../Store.ts"
import { type Draft, type Durable, retrying } from "./Ledger.ts"
import { rowBytes } from "./rowText.ts"

interface Entry {
  readonly key: Key.Key
  row: Cell.Row | null
  /** What the store holds. */
  stored: Cell.Row | null
  bytes: number
  dirty: boolean
  /** Spares the entry from one round of eviction. */
  used: boolean
}

const ENTRY_BYTES = 256

/** Evicting more than is needed keeps eviction rare. */
const FILL_AFTER_EVICTION = 0.75

/**
 * One state table, as the engine sees it: changes that wait for the commit, and a bounded cache of rows and misses. A
 * row that is set and cleared between two commits never reaches the store.
 */
export class StateCache implements Batch.LoadedState, Durable {
  readonly schema: TableSchema.TableSchema
  pendingBytes = 0
  readonly #store: Store.Service
  readonly #path: string
  readonly #budget: number
  readonly #entries = new Map<Key.Id, Entry>()
  #cleanBytes = 0
  /** May also hold entries that were dropped since, which `#dirtyCount` leaves out. */
  #dirty: Array<Entry> = []
  #dirtyCount = 0
  /** While every row of the table is in memory, a key that is not there needs no lookup. */
  #holdsWholeTable: boolean

  private constructor(
    store: Store.Service,
    path: string,
    table: TableSchema.TableSchema,
    budget: number,
    empty: boolean,
  ) {
    this.schema = TableSchema.valuesOf(table)
    this.#store = store
    this.#path = path
    this.#budget = budget
    this.#holdsWholeTable = empty && budget > 0
  }

  static open(
    store: Store.Service,
    path: string,
    table: TableSchema.TableSchema,
    budget: number,
  ): Effect.Effect<StateCache, StoreError> {
    return Effect.map(
      retrying(store.scan(path, { limit: 1 })),
      (rows) => new StateCache(store, path, table, budget, rows.length === 0),
    )
  }

  /** Makes `get` right for these inputs, with at most one call to the store. */
  load(...lists: Array<ReadonlyArray<Batch.Input>>): Effect.Effect<void, StoreError> {
    if (this.#holdsWholeTable) return Effect.void
    const missing: Array<Entry> = []
    for (const inputs of lists) {
      for (const { key } of inputs) if (!this.#entries.has(key.id)) missing.push(this.#add(key))
    }
    if (missing.length === 0) return Effect.void
    const keys = missing.map((entry) => entry.key.cells)
    return Effect.map(retrying(this.#store.lookup(this.#path, keys)), (rows) => {
      missing.forEach((entry, index) => {
        const row = rows[index]
        entry.row = entry.stored = row === null || Cell.isAllNull(row) ? null : row
        entry.bytes += rowBytes(entry.row)
        this.#cleanBytes += rowBytes(entry.row)
      })
    })
  }

  get(key: Key.Key): Cell.Row | null {
    const entry = this.#entries.get(key.id)
    if (entry === undefined) return null
    entry.used = true
    return entry.row
  }

  /** Ends a batch. */
  apply(changes: ReadonlyArray<Batch.StateChange>): void {
    for (const { key, row } of changes) this.#write(this.#entries.get(key.id) ?? this.#add(key), row)
    if (this.#dirty.length > 2 * this.#dirtyCount + 1024) this.#dirty = this.#dirty.filter((entry) => entry.dirty)
    this.#evict()
  }

  flush(draft: Draft): void {
    const changes: Array<Store.RowChange> = []
    for (const entry of this.#dirty) {
      if (!entry.dirty) continue
      const { key, row, stored } = entry
      if (row === null || stored === null || !Cell.sameRows(row, stored)) {
        changes.push({ key: key.cells, values: row, before: stored })
      }
      entry.dirty = false
      entry.stored = row
      if (row === null) this.#entries.delete(key.id)
      else this.#cleanBytes += entry.bytes
    }
    if (changes.length > 0) draft.tables.set(this.#path, changes)
    this.#dirty = []
    this.#dirtyCount = this.pendingBytes = 0
    this.#evict()
  }

  #add(key: Key.Key): Entry {
    const entry = { key, row: null, stored: null, bytes: ENTRY_BYTES + rowBytes(key.plain), dirty: false, used: false }
    this.#entries.set(key.id, entry)
    this.#cleanBytes += entry.bytes
    return entry
  }

  #write(entry: Entry, row: Cell.Row | null): void {
    if (entry.dirty) this.pendingBytes -= entry.bytes
    else {
      this.#cleanBytes -= entry.bytes
      this.#dirty.push(entry)
      this.#dirtyCount++
    }
    entry.bytes += rowBytes(row) - rowBytes(entry.row)
    entry.row = row
    entry.dirty = row !== null || entry.stored !== null
    if (entry.dirty) this.pendingBytes += entry.bytes
    else {
      this.#entries.delete(entry.key.id)
      this.#dirtyCount--
    }
  }

  /** Oldest first, with a second chance for those that were read since the last round. */
  #evict(): void {
    if (this.#cleanBytes <= this.#budget) return
    while (this.#cleanBytes > this.#budget * FILL_AFTER_EVICTION) {
      for (const entry of this.#entries.values()) {
        if (entry.dirty) continue
        if (entry.used) {
          entry.used = false
          continue
        }
        this.#entries.delete(entry.key.id)
        this.#cleanBytes -= entry.bytes
        if (entry.stored !== null) this.#holdsWholeTable = false
        if (this.#cleanBytes <= this.#budget * FILL_AFTER_EVICTION) break
      }
    }
  }
}
