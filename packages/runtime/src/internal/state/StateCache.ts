import { Cell, type Key, TableSchema } from "@weir/core"
import { Batch, KeyMap } from "@weir/core/unstable"
import * as Effect from "effect/Effect"
import type { StoreError } from "../../Errors.ts"
import * as RowChanges from "../../RowChanges.ts"
import type { CheckpointStore } from "../commit/CheckpointStore.ts"
import type { CommitDraft, CommitParticipant } from "../commit/CommitDraft.ts"
import { retrying } from "../commit/storeCalls.ts"
import { ChangePacker } from "../packed/changes.ts"
import { CLEAN, DIRTY, DROPPED, type Entry, USED } from "../packed/Entry.ts"
import { addressOf, MAX_LIVE_BYTES, RowLog } from "../packed/RowLog.ts"
import { KeyFilter } from "./KeyFilter.ts"
import { RowSize } from "./RowSize.ts"
import { isSoleWriter } from "./soleWriter.ts"

/** Dropped entries may take half as much room as the live ones, and this much more. */
const SLACK_BYTES = 64 * 1024

/** Estimated bytes of a clean entry, with its share of the dropped entries and of the index. */
const cachedBytes = (entry: Entry): number => 2 * entry.size + 24

/** Estimated bytes of a dirty entry, including its copy in the commit. */
const changedBytes = (entry: Entry): number => 2 * entry.size + 48

/** Eviction may have to move all dirty entries out of its way. Above this many, it waits until that is worth it. */
const FEW_DIRTY = 4096

/** One key's row during a batch. It remembers its entry, so that the key is looked up only once. */
export interface CacheSlot extends Batch.Slot {
  readonly cache: StateCache
  entry: Entry | undefined
  /** The row as the batch found it. */
  loaded: Cell.Row | null
}

/**
 * One state table, as the engine sees it: changes that wait for the commit, and a bounded cache of rows and misses. Rows
 * are packed outside V8's heap. A batch unpacks those of its keys into slots, and `keep` packs what it has changed. A row
 * that is set and cleared between two commits never reaches the store.
 */
export class StateCache implements Batch.StateSlots, CommitParticipant {
  readonly schema: TableSchema.TableSchema
  readonly rowSize: RowSize
  pendingRows = 0
  readonly #checkpoints: CheckpointStore
  readonly #path: string
  readonly #budget: () => number
  readonly #log = new RowLog()
  #slots: Array<CacheSlot> = []
  #slotsByKey = KeyMap.make<CacheSlot>()
  #layout: Key.Layout | undefined
  #cleanBytes = 0
  #dirtyBytes = 0
  /** The bytes of the clean entries when the last commit began. */
  #flushedBytes = 0
  /** No entry before this is dirty. */
  #flushed = this.#log.end
  /**
   * If the table was empty at the start, and until someone else writes to the store: the keys of the rows that have left
   * memory. No other key needs a lookup.
   */
  #evicted: KeyFilter | undefined
  /** While a commit is on its way, a lookup could give what it replaces, so nothing is evicted. */
  #committing = false
  /** The addresses of the rows that the last commit deleted. Their keys seldom come back, so the misses are not kept. */
  #deleted: Array<number> = []

  private constructor(
    checkpoints: CheckpointStore,
    path: string,
    table: TableSchema.TableSchema,
    budget: () => number,
    rowSize: RowSize,
  ) {
    this.schema = TableSchema.valuesOf(table)
    this.rowSize = rowSize
    this.#checkpoints = checkpoints
    this.#path = path
    this.#budget = budget
    this.#evicted = !rowSize.isKnown && budget() > 0 ? new KeyFilter() : undefined
  }

  static open(
    checkpoints: CheckpointStore,
    path: string,
    table: TableSchema.TableSchema,
    budget: () => number,
  ): Effect.Effect<StateCache, StoreError> {
    return Effect.map(
      RowSize.sample(checkpoints.store, path),
      (rowSize) => new StateCache(checkpoints, path, table, budget, rowSize),
    )
  }

  /** Rows that were only read count too while they cannot be evicted, so that a stalled commit stops the reading. */
  get pendingBytes(): number {
    const excess = this.#committing ? this.#cleanBytes - Math.max(this.#flushedBytes, this.#budget()) : 0
    return this.#dirtyBytes + Math.max(0, excess)
  }

  /** Reads the rows of those keys that are not cached, with at most one call to the store. */
  load(inputs: ReadonlyArray<{ readonly key: Key.Key }>): Effect.Effect<void, StoreError> {
    if (this.#evicted === undefined) return this.#load(inputs)
    return Effect.flatMap(isSoleWriter(this.#checkpoints), (isSole) => {
      if (!isSole) this.#evicted = undefined
      return this.#load(inputs)
    })
  }

  #load(inputs: ReadonlyArray<{ readonly key: Key.Key }>): Effect.Effect<void, StoreError> {
    if (this.#slots.length === 0) this.#makeRoom()
    if (this.#evicted?.isEmpty) return Effect.void
    const missing: Array<CacheSlot> = []
    for (const { key } of inputs) {
      if (!this.#mayBeStored(key) || this.#slotsByKey.get(key) !== undefined) continue
      const slot = this.#open(key)
      if (slot.entry === undefined) missing.push(slot)
    }
    if (missing.length === 0) return Effect.void
    const keys = missing.map(({ key }) => key.cells)
    return Effect.map(retrying(this.#checkpoints.store.lookup(this.#path, keys)), (rows) => {
      this.rowSize.note(rows)
      missing.forEach((slot, index) => {
        const row = rows[index]
        slot.row = slot.loaded = row === null || Cell.isAllNull(row) ? null : row
        slot.entry = this.#log.add(slot.key, slot.row, CLEAN)
        this.#cleanBytes += cachedBytes(slot.entry)
      })
    })
  }

  /** Whether the key's row, or its absence, is known without a call to the store. */
  has(key: Key.Key): boolean {
    return !this.#mayBeStored(key) || this.#slotsByKey.get(key) !== undefined || this.#log.find(key) !== undefined
  }

  slot(key: Key.Key): CacheSlot {
    return this.#slotsByKey.get(key) ?? this.#open(key)
  }

  /** Ends a batch: takes in the rows that it has changed, and drops its slots. */
  keep(): void {
    if (this.#slots.length === 0) return
    let rows = 0
    let bytes = 0
    for (const slot of this.#slots) {
      const { row, loaded } = slot
      if (Batch.isSameState(row, loaded)) continue
      const { size } = this.#write(slot)
      if (row === null) continue
      rows++
      bytes += size
    }
    this.rowSize.noteTotal(rows, bytes)
    this.#slotsByKey = KeyMap.make(this.#slots.length)
    this.#slots = []
  }

  flush(draft: CommitDraft): void {
    this.#makeRoom()
    const changes = new ChangePacker(this.pendingRows, this.#dirtyBytes / 2)
    this.#log.forEachFrom(this.#flushed, (entry) => {
      if (entry.status !== DIRTY) return
      if (entry.isChange) changes.add(entry)
      if (!entry.hasRow) this.#deleted.push(addressOf(entry))
      entry.status = CLEAN
      this.#cleanBytes += cachedBytes(entry)
    })
    if (changes.length > 0) {
      draft.tables.set(this.#path, RowChanges.fromPacked(changes.finish(this.#layout!.schema)))
    }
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

  #open(key: Key.Key): CacheSlot {
    const entry = this.#log.find(key)
    if (entry?.status === CLEAN) entry.status = USED
    const row = entry === undefined ? null : entry.rowFrom(entry.rowAt)
    const slot = { key, row, cache: this, entry, loaded: row }
    this.#slotsByKey.set(slot)
    this.#slots.push(slot)
    return slot
  }

  #write({ key, row, entry: old }: CacheSlot): Entry {
    this.#layout ??= key.layout
    if (old?.status === DIRTY) {
      this.#dirtyBytes -= changedBytes(old)
      this.pendingRows--
    } else if (old !== undefined) this.#cleanBytes -= cachedBytes(old)
    const entry = old === undefined ? this.#log.add(key, row, DIRTY) : this.#log.change(old, row)
    if (row === null && !entry.replacesRow && (!this.#committing || !this.#mayBeStored(key))) this.#log.drop(entry)
    else {
      this.#dirtyBytes += changedBytes(entry)
      this.pendingRows++
    }
    return entry
  }

  #evict(entry: Entry): void {
    this.#cleanBytes -= cachedBytes(entry)
    if (entry.hasRow) this.#evicted?.add(entry.hashCode)
    this.#log.drop(entry)
  }

  /** Only while no slot is open. It evicts the oldest first, with a second chance for those that were read meanwhile. */
  #makeRoom(): void {
    const log = this.#log
    let most = Infinity
    if (!this.#committing) {
      for (const address of this.#deleted) {
        const entry = log.at(address, this.#flushed)
        if (entry !== undefined && entry.status !== DROPPED) this.#evict(entry)
      }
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
