import { type Batch, Cell, type Key, KeyMap, TableSchema } from "@weir/core"
import * as Effect from "effect/Effect"
import type { StoreError } from "../../Errors.ts"
import type * as Store from "../../Store.ts"
import { KeyFilter } from "./KeyFilter.ts"
import { type Draft, type Durable, retrying } from "./Ledger.ts"
import { rowBytes } from "./rowText.ts"

interface Entry {
  readonly key: Key.Key
  row: Cell.Row | null
  /** What the store holds. */
  stored: Cell.Row | null
  bytes: number
  status: "clean" | "dirty" | "dropped"
  /** Whether it is in the list of clean entries, whatever its status now. */
  listed: boolean
  /** Spares the entry from one round of eviction. */
  used: boolean
}

const ENTRY_BYTES = 192

/** How many stale entries a list may hold beyond its live ones, before it is swept. */
const SLACK = 1024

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
  readonly #budget: () => number
  readonly #entries = KeyMap.make<Entry>()
  /** The entries that can be evicted, oldest first. Some may have become dirty or been dropped since. */
  #clean: Array<Entry> = []
  #cleanCount = 0
  #cleanBytes = 0
  /** May also hold entries that were dropped since, which `#dirtyCount` leaves out. */
  #dirty: Array<Entry> = []
  #dirtyCount = 0
  /** If the table was empty at the start: the keys of the rows that have left memory. No other key needs a lookup. */
  readonly #evicted: KeyFilter | undefined
  /** While a commit is on its way, a lookup could give what it replaces, so nothing is evicted. */
  #committing = false
  /** Rows that the last commit deleted. Their keys seldom come back, so the misses are not kept. */
  readonly #deleted: Array<Entry> = []

  private constructor(
    store: Store.Service,
    path: string,
    table: TableSchema.TableSchema,
    budget: () => number,
    empty: boolean,
  ) {
    this.schema = TableSchema.valuesOf(table)
    this.#store = store
    this.#path = path
    this.#budget = budget
    this.#evicted = empty && budget() > 0 ? new KeyFilter() : undefined
  }

  static open(
    store: Store.Service,
    path: string,
    table: TableSchema.TableSchema,
    budget: () => number,
  ): Effect.Effect<StateCache, StoreError> {
    return Effect.map(
      retrying(store.scan(path, { limit: 1 })),
      (rows) => new StateCache(store, path, table, budget, rows.length === 0),
    )
  }

  get pendingRows(): number {
    return this.#dirtyCount
  }

  /** Makes `get` right for these inputs, with at most one call to the store. */
  load(...lists: Array<ReadonlyArray<{ readonly key: Key.Key }>>): Effect.Effect<void, StoreError> {
    this.#evict()
    if (this.#evicted?.isEmpty) return Effect.void
    const missing: Array<Entry> = []
    for (const inputs of lists) {
      for (const { key } of inputs) {
        if (this.#mayBeStored(key) && this.#entries.get(key) === undefined) missing.push(this.#add(key))
      }
    }
    if (missing.length === 0) return Effect.void
    const keys = missing.map((entry) => entry.key.cells)
    return Effect.map(retrying(this.#store.lookup(this.#path, keys)), (rows) => {
      missing.forEach((entry, index) => {
        const row = rows[index]
        entry.row = entry.stored = row === null || Cell.isAllNull(row) ? null : row
        entry.bytes += rowBytes(entry.row)
        this.#markClean(entry)
      })
    })
  }

  get(key: Key.Key): Cell.Row | null {
    const entry = this.#entries.get(key)
    if (entry === undefined) return null
    entry.used = true
    return entry.row
  }

  apply(changes: ReadonlyArray<Batch.StateChange>): void {
    for (const { key, row } of changes) this.#write(this.#entries.get(key) ?? this.#add(key), row)
    if (this.#dirty.length > 2 * this.#dirtyCount + SLACK) {
      this.#dirty = this.#dirty.filter((entry) => entry.status === "dirty")
    }
  }

  flush(draft: Draft): void {
    this.#evict()
    const changes: Array<Store.RowChange> = []
    for (const entry of this.#dirty) {
      if (entry.status !== "dirty") continue
      const { key, row, stored } = entry
      if (row === null || stored === null ? row !== stored : !Cell.sameRows(row, stored)) {
        changes.push({ key: key.cells, values: row, before: stored })
      }
      entry.stored = row
      this.#markClean(entry)
      if (row === null) this.#deleted.push(entry)
    }
    if (changes.length > 0) draft.tables.set(this.#path, changes)
    this.#dirty = []
    this.#dirtyCount = this.pendingBytes = 0
    this.#committing = true
  }

  committed(): void {
    this.#committing = false
  }

  #mayBeStored(key: Key.Key): boolean {
    return this.#evicted?.mayHave(key) ?? true
  }

  /** The caller gives the entry its status. */
  #add(key: Key.Key): Entry {
    const bytes = ENTRY_BYTES + rowBytes(key.plain)
    const entry: Entry = { key, row: null, stored: null, bytes, status: "dropped", listed: false, used: false }
    this.#entries.set(entry)
    return entry
  }

  #markClean(entry: Entry): void {
    entry.status = "clean"
    this.#cleanBytes += entry.bytes
    this.#cleanCount++
    if (!entry.listed) this.#clean.push(entry)
    entry.listed = true
  }

  #drop(entry: Entry): void {
    if (entry.status === "clean") {
      this.#cleanBytes -= entry.bytes
      this.#cleanCount--
    }
    entry.status = "dropped"
    this.#entries.delete(entry.key)
  }

  #write(entry: Entry, row: Cell.Row | null): void {
    if (entry.status === "clean") {
      this.#cleanBytes -= entry.bytes
      this.#cleanCount--
    }
    if (entry.status === "dirty") this.pendingBytes -= entry.bytes
    else {
      this.#dirty.push(entry)
      this.#dirtyCount++
    }
    entry.bytes += rowBytes(row) - rowBytes(entry.row)
    entry.row = row
    entry.status = "dirty"
    if (row === null && entry.stored === null && (!this.#committing || !this.#mayBeStored(entry.key))) {
      this.#drop(entry)
      this.#dirtyCount--
    } else this.pendingBytes += entry.bytes
  }

  /** Only between batches. Oldest first, with a second chance for those that were read since the last round. */
  #evict(): void {
    if (this.#committing) return
    for (const entry of this.#deleted.splice(0)) if (entry.status === "clean" && entry.row === null) this.#drop(entry)
    const overfull = this.#cleanBytes > this.#budget()
    if (!overfull && this.#clean.length <= 2 * this.#cleanCount + SLACK) return
    const target = overfull ? this.#budget() * FILL_AFTER_EVICTION : Infinity
    const kept: Array<Entry> = []
    const spared: Array<Entry> = []
    for (const entry of this.#clean) {
      if (entry.status !== "clean") entry.listed = false
      else if (this.#cleanBytes <= target) kept.push(entry)
      else if (entry.used) {
        entry.used = false
        spared.push(entry)
      } else {
        this.#drop(entry)
        if (entry.stored !== null) this.#evicted?.add(entry.key)
      }
    }
    this.#clean = kept.concat(spared)
    this.#evict()
  }
}
