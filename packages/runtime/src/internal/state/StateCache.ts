import { Cell, type Key, TableSchema } from "@weir/core"
import { type Batch, KeyMap } from "@weir/core/unstable"
import * as Effect from "effect/Effect"
import type { StoreError } from "../../Errors.ts"
import * as RowChanges from "../../RowChanges.ts"
import type * as Store from "../../Store.ts"
import { packEntries } from "../packed/changes.ts"
import { CLEAN, DIRTY, DROPPED, type Entry, USED } from "../packed/Entry.ts"
import { MAX_LIVE_BYTES, RowLog } from "../packed/RowLog.ts"
import { KeyFilter } from "./KeyFilter.ts"
import { type CommitDraft, type CommitParticipant, retrying } from "../commit/CheckpointStore.ts"

/** Dropped entries may take half as much room as the live ones, and this much more. */
const SLACK_BYTES = 64 * 1024

/** With its share of dropped entries, of segments that wait to be collected, and of the index. */
const cachedBytes = (entry: Entry): number => 2 * entry.size + 24

/** With what a commit makes of it. */
const changedBytes = (entry: Entry): number => 2 * entry.size + 48

/** Eviction may have to move all dirty entries out of its way. Above this many, it waits until that is worth it. */
const FEW_DIRTY = 4096

/**
 * One state table, as the engine sees it: changes that wait for the commit, and a bounded cache of rows and misses. A
 * row that is set and cleared between two commits never reaches the store.
 */
export class StateCache implements Batch.LoadedState, CommitParticipant {
  readonly schema: TableSchema.TableSchema
  pendingRows = 0
  readonly #store: Store.Service
  readonly #path: string
  readonly #budget: () => number
  readonly #log = new RowLog()
  #layout: Key.Layout | undefined
  #cleanBytes = 0
  #dirtyBytes = 0
  /** Of the clean entries, when the last commit began. */
  #flushedBytes = 0
  /** No entry before this is dirty. */
  #flushed = this.#log.end
  /** If the table was empty at the start: the keys of the rows that have left memory. No other key needs a lookup. */
  readonly #evicted: KeyFilter | undefined
  /** While a commit is on its way, a lookup could give what it replaces, so nothing is evicted. */
  #committing = false
  /** Rows that the last commit deleted. Their keys seldom come back, so the misses are not kept. */
  #deleted: Array<Entry> = []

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
      retrying(store.scan(path, { limit: 1, inAnyOrder: true })),
      (rows) => new StateCache(store, path, table, budget, rows.length === 0),
    )
  }

  /** Rows that were only read count too while they cannot be evicted, so that a stalled commit stops the reading. */
  get pendingBytes(): number {
    const excess = this.#committing ? this.#cleanBytes - Math.max(this.#flushedBytes, this.#budget()) : 0
    return this.#dirtyBytes + Math.max(0, excess)
  }

  /** Makes `get` right for these inputs, with at most one call to the store. */
  load(...lists: Array<ReadonlyArray<{ readonly key: Key.Key }>>): Effect.Effect<void, StoreError> {
    this.#makeRoom()
    if (this.#evicted?.isEmpty) return Effect.void
    const asked = KeyMap.make<{ readonly key: Key.Key }>()
    const missing: Array<Key.Key> = []
    for (const inputs of lists) {
      for (const input of inputs) {
        const { key } = input
        if (!this.#mayBeStored(key) || this.#log.find(key) !== undefined || asked.get(key) !== undefined) continue
        asked.set(input)
        missing.push(key)
      }
    }
    if (missing.length === 0) return Effect.void
    const keys = missing.map((key) => key.cells)
    return Effect.map(retrying(this.#store.lookup(this.#path, keys)), (rows) =>
      rows.forEach((row, index) => {
        const entry = this.#log.add(missing[index], row === null || Cell.isAllNull(row) ? null : row, CLEAN)
        this.#cleanBytes += cachedBytes(entry)
      }),
    )
  }

  get(key: Key.Key): Cell.Row | null {
    const entry = this.#log.find(key)
    if (entry === undefined) return null
    if (entry.status === CLEAN) entry.status = USED
    return entry.rowFrom(entry.rowAt)
  }

  apply(changes: ReadonlyArray<Batch.StateChange>): void {
    this.#layout ??= changes[0]?.key.layout
    for (const { key, row } of changes) this.#write(key, row)
  }

  flush(draft: CommitDraft): void {
    this.#makeRoom()
    const changes: Array<Entry> = []
    this.#log.forEachFrom(this.#flushed, (entry) => {
      if (entry.status !== DIRTY) return
      if (entry.isChange) changes.push(entry)
      if (!entry.hasRow) this.#deleted.push(entry)
      entry.status = CLEAN
      this.#cleanBytes += cachedBytes(entry)
    })
    if (changes.length > 0)
      draft.tables.set(this.#path, RowChanges.fromPacked(packEntries(changes, this.#layout!.schema)))
    this.#flushed = this.#log.end
    this.#flushedBytes = this.#cleanBytes
    this.pendingRows = this.#dirtyBytes = 0
    this.#committing = true
  }

  committed(): void {
    this.#committing = false
  }

  #mayBeStored(key: Key.Key): boolean {
    return this.#evicted?.mayHave(key.hashCode) ?? true
  }

  #write(key: Key.Key, row: Cell.Row | null): void {
    const old = this.#log.find(key)
    if (old?.status === DIRTY) {
      this.#dirtyBytes -= changedBytes(old)
      this.pendingRows--
    } else if (old !== undefined) this.#cleanBytes -= cachedBytes(old)
    const entry = old === undefined ? this.#log.add(key, row, DIRTY) : this.#log.change(old, row)
    if (row === null && !entry.replacesRow && (!this.#committing || !this.#mayBeStored(key))) {
      return this.#log.drop(entry)
    }
    this.#dirtyBytes += changedBytes(entry)
    this.pendingRows++
  }

  #evict(entry: Entry): void {
    this.#cleanBytes -= cachedBytes(entry)
    if (entry.hasRow) this.#evicted?.add(entry.hashCode)
    this.#log.drop(entry)
  }

  /** Only between batches. It evicts the oldest first, with a second chance for those that were read meanwhile. */
  #makeRoom(): void {
    const log = this.#log
    let most = Infinity
    if (!this.#committing) {
      for (const entry of this.#deleted) if (entry.status !== DROPPED) this.#evict(entry)
      this.#deleted = []
      const budget = Math.min(this.#budget(), MAX_LIVE_BYTES)
      if (this.#cleanBytes > budget + (this.pendingRows > FEW_DIRTY ? this.#dirtyBytes : 0)) most = budget
    }
    while (this.#cleanBytes > most || log.bytes > 1.5 * log.liveBytes + SLACK_BYTES) {
      const entry = log.shift()
      const { status } = entry
      if (status === DROPPED) continue
      const isOver = this.#cleanBytes > most
      if (status === DIRTY) this.#dirtyBytes += changedBytes(log.renew(entry, DIRTY)) - changedBytes(entry)
      else if (isOver && status === CLEAN) this.#evict(entry)
      else this.#cleanBytes += cachedBytes(log.renew(entry, isOver ? CLEAN : status)) - cachedBytes(entry)
    }
  }
}
