import { Cell, type Key, type TableSchema } from "@weir/core"
import { type Batch, KeyMap } from "@weir/core/unstable"
import * as Effect from "effect/Effect"
import type { StoreError } from "../../Errors.ts"
import type { RowSize } from "./RowSize.ts"
import { faultOf } from "./keyFaults.ts"
import { rowBytes } from "../commit/rowBytes.ts"

/** A table that a step only reads. */
export interface Joined extends Batch.StateSlots {
  readonly rowSize: RowSize
  /** Makes `slot` right for these keys, with at most one call to the store. */
  load(keys: ReadonlyArray<Key.Key>, nowMillis: number): Effect.Effect<void, StoreError>
  has(key: Key.Key): boolean
  /** Ends the batch. */
  keep(): void
}

interface Entry extends Batch.Slot {
  readonly loaded: number
  /** In milliseconds of the wall clock. A hit does not renew it. */
  expires: number
  bytes: number
}

export interface JoinerOptions {
  readonly schema: TableSchema.TableSchema
  readonly rowSize: RowSize
  readonly lookup: (
    keys: ReadonlyArray<Key.Key>,
    nowMillis: number,
  ) => Effect.Effect<ReadonlyArray<Cell.Row | null>, StoreError>
  readonly ttl: { readonly rows: number; readonly misses: number }
  readonly budget: () => number
  /** Ends the batch of whatever `lookup` reads through. */
  readonly keep: () => void
}

const ENTRY_BYTES = 160

/** Entries of one TTL, in the order of loading and so of expiry. */
class ExpiryQueue {
  #entries: Array<Entry> = []
  #first = 0

  get oldest(): Entry | undefined {
    return this.#entries[this.#first]
  }

  push(entry: Entry): void {
    this.#entries.push(entry)
  }

  shift(): Entry {
    const entry = this.#entries[this.#first++]
    if (this.#first * 4 >= this.#entries.length) {
      this.#entries = this.#entries.slice(this.#first)
      this.#first = 0
    }
    return entry
  }
}

/** A table that another computation or program writes: its rows and misses, each for a limited time. */
export class JoinerCache implements Joined {
  readonly schema: TableSchema.TableSchema
  readonly rowSize: RowSize
  readonly #options: JoinerOptions
  readonly #cached = KeyMap.make<Entry>()
  /** Apart, since misses that have expired would otherwise pile up behind a row that lives longer. */
  readonly #rows = new ExpiryQueue()
  readonly #misses = new ExpiryQueue()
  #bytes = 0
  /** The rows of the batch, which stay whatever expires or is evicted. */
  #batch = KeyMap.make<Entry>()
  #nowMillis = 0

  constructor(options: JoinerOptions) {
    this.schema = options.schema
    this.rowSize = options.rowSize
    this.#options = options
  }

  load(keys: ReadonlyArray<Key.Key>, nowMillis: number): Effect.Effect<void, StoreError> {
    const { lookup, ttl } = this.#options
    const missing: Array<Entry> = []
    this.#nowMillis = nowMillis
    for (const key of keys) {
      let entry = this.#find(key)
      if (entry === undefined) {
        entry = { key, row: null, loaded: nowMillis, expires: 0, bytes: 0 }
        // No row can have a key that cannot be computed.
        if (faultOf(key) === undefined) missing.push(entry)
      }
      this.#batch.set(entry)
    }
    if (missing.length === 0) return Effect.void
    return Effect.map(
      lookup(
        missing.map((entry) => entry.key),
        nowMillis,
      ),
      (rows) => {
        this.rowSize.note(rows)
        missing.forEach((entry, index) => {
          const row = rows[index]
          entry.row = row === null || Cell.isAllNull(row) ? null : row
          entry.expires = nowMillis + (entry.row === null ? ttl.misses : ttl.rows)
          if (entry.expires > nowMillis) this.#remember(entry)
        })
        this.#evict(nowMillis)
      },
    )
  }

  has(key: Key.Key): boolean {
    return this.#find(key) !== undefined
  }

  slot(key: Key.Key): Batch.Slot {
    return this.#find(key) ?? { key, row: null }
  }

  keep(): void {
    this.#batch = KeyMap.make(this.#batch.size)
    this.#options.keep()
  }

  #find(key: Key.Key): Entry | undefined {
    const loaded = this.#batch.get(key)
    if (loaded !== undefined) return loaded
    const cached = this.#cached.get(key)
    return cached !== undefined && cached.expires > this.#nowMillis ? cached : undefined
  }

  #remember(entry: Entry): void {
    entry.bytes = ENTRY_BYTES + rowBytes(entry.key.plain) + rowBytes(entry.row)
    this.#bytes += entry.bytes
    this.#cached.set(entry)
    ;(entry.row === null ? this.#misses : this.#rows).push(entry)
  }

  /** Drops all that has expired, and then the oldest, until the rest fits. */
  #evict(nowMillis: number): void {
    const [rows, misses] = [this.#rows, this.#misses]
    for (const queue of [rows, misses])
      while ((queue.oldest?.expires ?? Infinity) <= nowMillis) this.#drop(queue.shift())
    while (this.#bytes > this.#options.budget() && this.#bytes > 0) {
      const isMissOlder = (misses.oldest?.loaded ?? Infinity) <= (rows.oldest?.loaded ?? Infinity)
      this.#drop((isMissOlder ? misses : rows).shift())
    }
  }

  #drop(entry: Entry): void {
    this.#bytes -= entry.bytes
    if (this.#cached.get(entry.key) === entry) this.#cached.delete(entry.key)
  }
}
