import type { Cell, Key } from "@weir/core"
import { type Batch, Sorted } from "@weir/core/unstable"
import type * as Effect from "effect/Effect"
import { rowBytes } from "../commit/rowBytes.ts"
import { EntryList } from "./EntryList.ts"

/** What a key's entries need of their table. */
export interface EntriesOwner {
  readonly order: (left: Sorted.Bound, right: Sorted.Bound) => number
  readonly serial: Batch.Slot
  /** Makes the entries of this range known, and gives them. */
  fetch(entries: KeyEntries, range: Sorted.Range): Effect.Effect<Array<CachedEntry>>
  /** Hears of each change, before the entry has its new row. */
  noteChange(entry: CachedEntry, growth: number): void
  noteBytes(bytes: number): void
}

const ENTRY_BYTES = 96

/** Estimated bytes of a key that has no entries. */
export const KEY_BYTES = 400

/** One row of a sorted state. Setting `row` also puts it into its key's order, or takes it out. */
export class CachedEntry implements Batch.EntrySlot {
  declare readonly entries: KeyEntries
  declare readonly position: Cell.Row
  /** What the store has, or will have once the commit under way is done. */
  declare stored: Cell.Row | null
  /** Whether the next commit has to look at it. */
  declare isDirty: boolean
  declare private current: Cell.Row | null

  constructor(entries: KeyEntries, position: Cell.Row, stored: Cell.Row | null) {
    this.entries = entries
    this.position = position
    this.stored = this.current = stored
    this.isDirty = false
  }

  get key(): Key.Key {
    return this.entries.key
  }

  get row(): Cell.Row | null {
    return this.current
  }

  set row(row: Cell.Row | null) {
    this.entries.change(this, row)
    this.current = row
  }

  bytesWith(row: Cell.Row | null): number {
    return row === null ? 0 : ENTRY_BYTES + rowBytes(this.position) + rowBytes(row)
  }
}

/** One key's entries, as far as they are in memory. Those always count over what the store says. */
export class KeyEntries implements Batch.Entries {
  readonly key: Key.Key
  /** Whether memory has all of them. */
  isComplete: boolean
  /** Set once they have proved too many for the cache. Each read then asks the store for its own range. */
  isLarge = false
  /** Whether a batch has used them since they were last passed over for eviction. */
  isUsed = false
  /** While they are not complete: the store has no entry before this that memory lacks. */
  floor: Sorted.Bound | undefined
  bytes = 0
  readonly #owner: EntriesOwner
  #present: EntryList<CachedEntry>
  /** The removed entries that the store may still have. They stand apart, so that no read has to pass them. */
  #removed: EntryList<CachedEntry> | undefined

  constructor(owner: EntriesOwner, key: Key.Key, isComplete: boolean) {
    this.#owner = owner
    this.key = key
    this.isComplete = isComplete
    this.#present = new EntryList(owner.order)
  }

  get serial(): Batch.Slot {
    return this.#owner.serial
  }

  get isEmpty(): boolean {
    return this.#present.isEmpty && this.#removed === undefined
  }

  read(range: Sorted.Range): Array<CachedEntry> | Effect.Effect<Array<CachedEntry>> {
    return this.isComplete ? this.inMemory(range) : this.#owner.fetch(this, range)
  }

  load(position: Cell.Row): Effect.Effect<void> | undefined {
    if (this.isComplete || this.#find(position) !== undefined) return undefined
    return this.#owner.fetch(this, { from: position, to: [...position, Sorted.AFTER], limit: 1 })
  }

  slot(position: Cell.Row): CachedEntry {
    return this.#find(position) ?? new CachedEntry(this, position, null)
  }

  inMemory(range: Sorted.Range): Array<CachedEntry> {
    return this.#present.read(range)
  }

  /** Takes in a row from the store, unless memory knows better. */
  restore(position: Cell.Row, row: Cell.Row): void {
    if (this.isComplete || this.#find(position) !== undefined) return
    const entry = new CachedEntry(this, position, row)
    this.#present.add(entry)
    this.#count(entry.bytesWith(row))
  }

  change(entry: CachedEntry, row: Cell.Row | null): void {
    const { position, row: old } = entry
    const growth =
      row !== null && old !== null ? rowBytes(row) - rowBytes(old) : entry.bytesWith(row) - entry.bytesWith(old)
    this.#owner.noteChange(entry, growth)
    this.#count(growth)
    if (row !== null && old === null) {
      this.#removed?.delete(position)
      this.#present.add(entry)
    } else if (row === null && old !== null) {
      this.#present.delete(position)
      if (entry.stored === null && this.isComplete) return
      this.#removed ??= new EntryList(this.#owner.order)
      this.#removed.add(entry)
    }
  }

  /** Only while no commit is under way: forgets a removed entry that the store no longer has. */
  forget(entry: CachedEntry): void {
    if (entry.isDirty || this.#removed?.get(entry.position) !== entry) return
    this.#removed.delete(entry.position)
    if (this.#removed.isEmpty) this.#removed = undefined
  }

  /** Only while no commit is under way: drops all that the store has too. Gives whether anything is left. */
  evict(): boolean {
    const dirty = this.#present.read({}).filter(({ isDirty }) => isDirty)
    this.#present = new EntryList(this.#owner.order)
    for (const entry of dirty) this.#present.add(entry)
    if (this.#removed?.isEmpty) this.#removed = undefined
    this.#count(dirty.reduce((bytes, entry) => bytes + entry.bytesWith(entry.row), 0) - this.bytes)
    this.isComplete = false
    this.floor = undefined
    return !this.isEmpty
  }

  #find(position: Cell.Row): CachedEntry | undefined {
    return this.#present.get(position) ?? this.#removed?.get(position)
  }

  #count(bytes: number): void {
    this.bytes += bytes
    this.#owner.noteBytes(bytes)
  }
}
