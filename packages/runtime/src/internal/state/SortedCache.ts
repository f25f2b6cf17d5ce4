import { Cell, Key, TableSchema } from "@weir/core"
import { Batch, KeyMap, type Plan, Sorted } from "@weir/core/unstable"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { StoreError } from "../../Errors.ts"
import * as RowChanges from "../../RowChanges.ts"
import * as ListSerials from "../../unstable/ListSerials.ts"
import type { CheckpointStore } from "../commit/CheckpointStore.ts"
import type { CommitDraft, CommitParticipant } from "../commit/CommitDraft.ts"
import { recordNames } from "../commit/recordNames.ts"
import { decoding, retrying } from "../commit/storeCalls.ts"
import { ChangePacker } from "../packed/changes.ts"
import { type EntryTable, readAt, readFirstPages, readRest, readThrough } from "./entryReads.ts"
import { type CachedEntry, type EntriesOwner, KEY_BYTES, KeyEntries } from "./KeyEntries.ts"
import { KeyFilter } from "./KeyFilter.ts"
import { RowSize } from "./RowSize.ts"
import { isSoleWriter } from "./soleWriter.ts"

const SCAN_ROWS = 1000

/** Estimated bytes of a change beside its row, including its copy in the commit. */
const CHANGE_BYTES = 128

/** Entries are objects, and V8 lets its heap grow to about twice what is live. */
const HEAP_FACTOR = 2

/** The share of the cache that one key may take by being read whole. */
const LARGE_SHARE = 1 / 4

const hashOf = ({ hashCode }: Key.Key, position: Cell.Row): number => hashCode ^ KeyMap.hashCodeOf(position)

/** For a table that has come without the engine's records, as a copy does. */
const lastSerialIn = Effect.fnUntraced(function* (
  { store, path }: EntryTable,
  keyWidth: number,
): Effect.fn.Return<number, StoreError> {
  for (let last = 0, after: Cell.Row | undefined; ;) {
    const rows = yield* retrying(store.scan(path, { after, limit: SCAN_ROWS }))
    for (const row of rows) last = Math.max(last, Number(row[keyWidth - 1]))
    if (rows.length < SCAN_ROWS) return last
    after = rows[rows.length - 1].slice(0, keyWidth)
  }
})

/**
 * The table of a sorted state, as the engine sees it: changes that wait for the commit, and a bounded cache of keys'
 * entries. Nothing is read until a handler asks, so a batch that only appends makes no call to the store.
 */
export class SortedCache implements Batch.SortedSlots, EntriesOwner, CommitParticipant {
  readonly schema: TableSchema.TableSchema
  readonly order: EntriesOwner["order"]
  readonly serial: Batch.Slot = { key: Key.none, row: [0] }
  readonly #checkpoints: CheckpointStore
  readonly #table: EntryTable
  readonly #isList: boolean
  readonly #budget: () => number
  readonly #byKey = KeyMap.make<KeyEntries>()
  /** The oldest first. */
  readonly #keys = new Set<KeyEntries>()
  /**
   * If the table was empty at the start, and until someone else writes to the store: the keys and the entries that have
   * left memory. No others need a read.
   */
  #evicted: { readonly keys: KeyFilter; readonly entries: KeyFilter } | undefined
  #bytes = 0
  /** The bytes in memory when the last commit began. */
  #flushedBytes = 0
  #dirty: Array<CachedEntry> = []
  #dirtyBytes = 0
  /** The entries that the last commit removed. */
  #removed: Array<CachedEntry> = []
  /** While a commit is on its way, a read could give what it replaces, so nothing is evicted. */
  #committing = false
  /** The inputs of the batch, until the first read has loaded all their keys. */
  #expected: ReadonlyArray<{ readonly key: Key.Key }> = []
  /** The inputs of the batch that no read has looked ahead at. */
  #coming: ReadonlyArray<Batch.Input> = []
  #failure: StoreError | undefined

  private constructor(
    checkpoints: CheckpointStore,
    table: EntryTable,
    layout: Sorted.Layout,
    schema: TableSchema.TableSchema,
    budget: () => number,
    rowSize: RowSize,
  ) {
    this.schema = TableSchema.valuesOf(schema)

    this.order = table.order
    this.#checkpoints = checkpoints
    this.#table = table
    this.#isList = layout.isList
    this.#budget = budget
    this.#evicted = !rowSize.isKnown && budget() > 0 ? { keys: new KeyFilter(), entries: new KeyFilter() } : undefined
  }

  static readonly open = Effect.fnUntraced(function* (
    checkpoints: CheckpointStore,
    { path, key, sorted }: Plan.Table,
    schema: TableSchema.TableSchema,
    budget: () => number,
    wasEdited: boolean,
  ): Effect.fn.Return<SortedCache, StoreError> {
    const { store } = checkpoints
    const { layout } = sorted!
    const table = { store, path, width: layout.position.columns.length, order: Sorted.orderOf(layout.position) }
    const cache = new SortedCache(checkpoints, table, layout, schema, budget, yield* RowSize.sample(store, path))
    if (!layout.isList) return cache
    const name = recordNames.serial(path)
    const stored = yield* decoding(name, () => checkpoints.read(name, Schema.Number))
    // Rows from outside may have numbers that the counter has yet to reach.
    const found = stored === undefined || wasEdited ? yield* lastSerialIn(table, key.columns.length) : 0
    cache.serial.row = [Math.max(stored ?? 0, found, yield* retrying(ListSerials.highest(store, path)))]
    return cache
  })

  get pendingRows(): number {
    return this.#dirty.length
  }

  /** Rows that were only read count too while they cannot be evicted, so that a stalled commit stops the reading. */
  get pendingBytes(): number {
    const excess = this.#committing ? this.#bytes - Math.max(this.#flushedBytes, this.#budget()) : 0
    return HEAP_FACTOR * Math.max(this.#dirtyBytes, excess)
  }

  /** Notes the inputs that are to come. No call may be under way. */
  expect(inputs: ReadonlyArray<Batch.Input>): Effect.Effect<void, StoreError> {
    this.#makeRoom()
    this.#expected = this.#coming = inputs
    if (this.#evicted === undefined) return Effect.void
    return Effect.map(isSoleWriter(this.#checkpoints), (isSole) => {
      if (!isSole) this.#evicted = undefined
    })
  }

  /** Whether no read of this key's entries has to ask the store. */
  has(key: Key.Key): boolean {
    return this.#evicted?.keys.mayHave(key.hashCode) === false || this.#byKey.get(key)?.isComplete === true
  }

  entriesOf(key: Key.Key): KeyEntries {
    let entries = this.#byKey.get(key)
    if (entries === undefined) {
      entries = new KeyEntries(this, key, this.#evicted?.keys.mayHave(key.hashCode) === false)
      this.#byKey.set(entries)
      this.#keys.add(entries)
      this.#bytes += KEY_BYTES
    } else entries.isUsed = true
    return entries
  }

  fetch(entries: KeyEntries, range: Sorted.Range): Effect.Effect<Array<CachedEntry>> {
    const reading = this.#read(entries, () => readThrough(this.#table, entries, range))
    return Effect.map(reading, () => entries.inMemory(range))
  }

  fetchAt(entries: KeyEntries, position: Cell.Row, ahead: Batch.ReadAhead | undefined): Effect.Effect<void> {
    return this.#read(entries, () => {
      const others = ahead?.(this.#takeInputs(entries.key), (range) => entries.inMemory(range)) ?? []
      return readAt(this.#table, entries, [position, ...others])
    })
  }

  mayStore(key: Key.Key, position: Cell.Row): boolean {
    return this.#evicted?.entries.mayHave(hashOf(key, position)) !== false
  }

  /** After each call: throws a `StoreError` if the store has failed a read. */
  check(): void {
    if (this.#failure !== undefined) throw this.#failure
  }

  noteChange(entry: CachedEntry, growth: number): void {
    this.#dirtyBytes += growth
    if (entry.isDirty) return
    this.#dirtyBytes += CHANGE_BYTES + entry.bytesWith(entry.row)
    this.#dirty.push(entry)
    entry.isDirty = true
  }

  noteBytes(bytes: number): void {
    this.#bytes += bytes
  }

  flush(draft: CommitDraft): void {
    this.#makeRoom()
    const changes = new ChangePacker(this.#dirty.length, this.#dirtyBytes / 4)
    for (const entry of this.#dirty) {
      const { key, position, row, stored } = entry
      entry.stored = row
      entry.isDirty = false
      if (row === null) this.#removed.push(entry)
      if (Batch.isSameState(row, stored)) continue
      changes.addRows(key.cells.concat(position), stored && Cell.isAllNull(stored) ? null : stored, row)
    }
    if (changes.length > 0) draft.tables.set(this.#table.path, RowChanges.fromPacked(changes.finish(undefined)))
    if (this.#isList) draft.lazyMarks.set(recordNames.serial(this.#table.path), this.serial.row![0])
    this.#dirty = []
    this.#dirtyBytes = 0
    this.#flushedBytes = this.#bytes
    this.#committing = true
  }

  committed(): void {
    this.#committing = false
  }

  /** These entries, and those of the batch's other keys that nothing has been read of. */
  #unread(entries: KeyEntries): Array<KeyEntries> {
    const all = new Set([entries, ...this.#expected.map(({ key }) => this.entriesOf(key))])
    this.#expected = []
    return [...all].filter(({ isUnread, isLarge }) => isUnread && !isLarge)
  }

  /** Gives each input only once, so that a wrong guess of what it will read is not repeated. */
  #takeInputs({ plain }: Key.Key): Array<Batch.Input> {
    const isOwn = ({ key }: Batch.Input): boolean => Cell.sameRows(key.plain, plain)
    const own = this.#coming.filter(isOwn)
    if (own.length > 0) this.#coming = this.#coming.filter((input) => !isOwn(input))
    return own
  }

  /**
   * Reads the whole key if it is small, and then runs `readPart`. A handler cannot recover from the store's failure, so
   * it gets a defect, and `check` reports the cause.
   */
  #read(entries: KeyEntries, readPart: () => Effect.Effect<void, StoreError>): Effect.Effect<void> {
    return Effect.gen({ self: this }, function* () {
      if (entries.isUnread && !entries.isLarge) yield* readFirstPages(this.#table, this.#unread(entries))
      yield* readRest(this.#table, entries, LARGE_SHARE * this.#budget())
      if (!entries.isComplete) yield* readPart()
    }).pipe(Effect.catch((error) => Effect.die((this.#failure = error))))
  }

  #evict(entries: KeyEntries): void {
    const { key, isEmpty, isComplete, bytes } = entries
    if (!(isEmpty && isComplete)) this.#evicted?.keys.add(key.hashCode)
    entries.isLarge ||= bytes > LARGE_SHARE * this.#budget() && this.#budget() > 0
    entries.evict((position) => this.#evicted?.entries.add(hashOf(key, position)))
    // A large key is remembered for one more round, so that its next read does not try to load it whole.
    if (entries.isEmpty && (isEmpty || !entries.isLarge)) this.#drop(entries)
  }

  #drop(entries: KeyEntries): void {
    if (!this.#keys.delete(entries)) return
    this.#byKey.delete(entries.key)
    this.#bytes -= KEY_BYTES
  }

  /** Only between batches. It evicts the oldest keys first, with a second chance for those that were used meanwhile. */
  #makeRoom(): void {
    if (this.#committing) return
    for (const entry of this.#removed) {
      entry.entries.forget(entry)
      // A key whose last entry has gone seldom comes back.
      if (entry.entries.isEmpty && entry.entries.isComplete) this.#drop(entry.entries)
    }
    this.#removed = []
    // Dirty entries cannot be evicted, and a pass that frees little would come again with each batch.
    const most = this.#budget() + this.#dirtyBytes
    if (this.#bytes <= most + this.#dirty.length * KEY_BYTES) return
    let left = 2 * this.#keys.size
    for (const entries of this.#keys) {
      if (left-- === 0 || this.#bytes <= 0.9 * most) return
      if (!entries.isUsed) this.#evict(entries)
      entries.isUsed = false
      if (this.#keys.delete(entries)) this.#keys.add(entries)
    }
  }
}
