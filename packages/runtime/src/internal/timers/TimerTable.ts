import type { Cell } from "@weir/core"
import { EVENT_TIME_AT, HEAD_BYTES, KEY_SIZE_AT } from "../../unstable/TimerBytes.ts"
import { type SortedMap, sortedMap } from "../memory/sortedMap.ts"
import { FREE, HashIndex } from "../packed/HashIndex.ts"
import { copyBytes, maxBytesOf, Memory, writeUtf8 } from "../packed/rows.ts"
import type { TimerList } from "../packed/timers.ts"
import { Bucket, type Records } from "./Bucket.ts"
import { keyText, type ParsedKey, parseKey, readPlainKey, writePlainKey } from "./timerKeys.ts"

/** A key's text, or the cells that `keyText` would make it of. */
export type QueueKey = string | Cell.Row

// A record is a timer as a commit packs it, with no payload and with its key padded to whole words. These words stand
// before its offset.
const HASH_AT = -4
const FLAGS_AT = -8
const NUMBER_AT = -12
const BYTES_AT = -16
const LEAD_BYTES = 16

/** The store has the record, or will once the commit under way is done. */
export const STORED = 1
/** The next commit has to write it. */
export const DIRTY = 2
const GONE = 4

const MIN_BYTES = 1024

/** Differs between processes, so that nobody can prepare keys that collide. */
const SEED = crypto.getRandomValues(new Int32Array(1))[0]

const RECENT_BUCKETS = 32

/** Neighbouring seconds get different places. */
const recentIndex = (trigger: number): number => (trigger / 1000) & (RECENT_BUCKETS - 1)

/**
 * The entries that a queue has in memory, by trigger and key. Many wait for long, so they are records outside V8's heap.
 * A record is known by its offset, which holds until the next `find`, `findOrAdd` or `shrink`.
 */
export class TimerTable<A> implements Records {
  /** The bucket with the earliest trigger. */
  firstBucket: Bucket | undefined
  #memory = new Memory(MIN_BYTES)
  /** The offset of the next record. A key that is looked for is written there first. */
  #next = LEAD_BYTES
  #liveBytes = 0
  #index = new HashIndex()
  /** By the number of each record: what the queue's owner keeps with it. */
  #values: Array<A | undefined> = []
  /** The offsets of the dirty records, and of some that are gone. */
  #dirty: Array<number> = []
  readonly #buckets: SortedMap<number, Bucket> = sortedMap((left, right) => left - right)
  /** Entries that follow each other tend to have one of a few triggers, so this saves most searches of the tree. */
  readonly #recent = Array.from<Bucket | undefined>({ length: RECENT_BUCKETS })

  /** By trigger. */
  get buckets(): Iterable<Bucket> {
    return this.#buckets.values()
  }

  trigger(at: number): number {
    return this.#memory.view.getFloat64(at, true)
  }

  eventTime(at: number): number {
    return this.#memory.view.getFloat64(at + EVENT_TIME_AT, true)
  }

  setEventTime(at: number, eventTime: number): void {
    this.#memory.view.setFloat64(at + EVENT_TIME_AT, eventTime, true)
  }

  key(at: number): string {
    return this.#memory.bytes.toString("utf8", at + HEAD_BYTES, at + HEAD_BYTES + this.#word(at + KEY_SIZE_AT))
  }

  /** Throws if the key is not a timer's. */
  parsedKey(at: number): ParsedKey {
    const plain = readPlainKey(this.#memory, at + HEAD_BYTES, this.#word(at + KEY_SIZE_AT))
    return plain === undefined ? parseKey(this.key(at)) : { plain, name: undefined }
  }

  value(at: number): A | undefined {
    return this.#values[this.#word(at + NUMBER_AT)]
  }

  setValue(at: number, value: A | undefined): void {
    this.#values[this.#word(at + NUMBER_AT)] = value
  }

  /** Roughly the memory that it takes, with its value. */
  bytes(at: number): number {
    return this.#word(at + BYTES_AT)
  }

  has(at: number, flag: number): boolean {
    return (this.#word(at + FLAGS_AT) & flag) !== 0
  }

  isGone(at: number): boolean {
    return this.has(at, GONE)
  }

  mark(at: number, flag: typeof STORED | typeof DIRTY): void {
    this.#setWord(at + FLAGS_AT, this.#word(at + FLAGS_AT) | flag)
    if (flag === DIRTY) this.#dirty.push(at)
  }

  /** Visits the dirty records, which count as stored from then on. */
  takeDirty(visit: (at: number) => void): void {
    for (const at of this.#dirty) {
      if (this.isGone(at)) continue
      this.#setWord(at + FLAGS_AT, STORED)
      visit(at)
    }
    this.#dirty = []
  }

  copyTo(list: TimerList, at: number, payload?: string): void {
    list.add(this.#memory, at, payload)
  }

  /** The order of their UTF-8 bytes. Keys hold no NUL, so the padding puts a key before those that it starts. */
  compareKeys(left: number, right: number): number {
    const { view } = this.#memory
    const [leftSize, rightSize] = [this.#word(left + KEY_SIZE_AT), this.#word(right + KEY_SIZE_AT)]
    for (let at = HEAD_BYTES, end = at + Math.min(leftSize, rightSize); at < end; at += 4) {
      const [one, other] = [view.getUint32(left + at), view.getUint32(right + at)]
      if (one !== other) return one < other ? -1 : 1
    }
    return leftSize - rightSize
  }

  /** Gives `undefined` if it has no such record. */
  find(trigger: number, key: QueueKey): number | undefined {
    const at = this.#probe(trigger, key)
    return at === FREE || this.isGone(at) ? undefined : at
  }

  /** A record that it has to add has `Infinity` for its event time. `extraBytes` is the memory of its value. */
  findOrAdd(trigger: number, key: QueueKey, extraBytes: number): number {
    const known = this.#probe(trigger, key)
    if (known !== FREE && !this.isGone(known)) return known
    const at = this.#next
    const size = this.#sizeOf(at)
    this.#next += size
    this.#liveBytes += size
    this.setEventTime(at, Infinity)
    this.#setWord(at + FLAGS_AT, 0)
    this.#setWord(at + NUMBER_AT, this.#values.push(undefined) - 1)
    this.#setWord(at + BYTES_AT, size + extraBytes)
    if (known === FREE) this.#index.add(this.#word(at + HASH_AT), at)
    else this.#index.replace(this.#word(at + HASH_AT), known, at)
    this.#bucketFor(trigger).add(at)
    return at
  }

  delete(at: number): void {
    const trigger = this.trigger(at)
    const bucket = this.#bucketFor(trigger)
    this.#setWord(at + FLAGS_AT, GONE)
    this.setValue(at, undefined)
    this.#liveBytes -= this.#sizeOf(at)
    if (--bucket.size > 0) return
    this.#buckets.delete(trigger)
    this.#recent[recentIndex(trigger)] = undefined
    if (bucket === this.firstBucket) this.firstBucket = this.#buckets.get(this.#buckets.minKey() ?? Infinity)
  }

  /** Gives memory back, if most of it is no longer needed. */
  shrink(): void {
    if (this.#memory.bytes.length > 8 * (this.#liveBytes + MIN_BYTES)) this.#compact(0)
  }

  #word(at: number): number {
    return this.#memory.view.getInt32(at, true)
  }

  #setWord(at: number, word: number): void {
    this.#memory.view.setInt32(at, word, true)
  }

  #sizeOf(at: number): number {
    return LEAD_BYTES + HEAD_BYTES + ((this.#word(at + KEY_SIZE_AT) + 3) & ~3)
  }

  /** Writes the trigger and the key at `#next`, and gives an equal record, which may be gone, or else `FREE`. */
  #probe(trigger: number, key: QueueKey): number {
    this.#writeKey(key)
    const at = this.#next
    this.#memory.view.setFloat64(at, trigger, true)
    let hash = SEED ^ this.#word(at) ^ this.#word(at + 4)
    for (let word = at + HEAD_BYTES, end = word + this.#word(at + KEY_SIZE_AT); word < end; word += 4) {
      hash = Math.imul(hash ^ this.#word(word), 0x9e3779b1)
      hash ^= hash >>> 15
    }
    hash = Math.imul(hash, 0x9e3779b1)
    hash = (hash ^ (hash >>> 15)) >>> 2
    this.#setWord(at + HASH_AT, hash)
    const index = this.#index
    for (let slot = index.probe(hash); ; slot = index.probeAfter(hash, slot)) {
      const other = index.valueAt(slot)
      if (other === FREE || (this.trigger(other) === trigger && this.compareKeys(other, at) === 0)) return other
    }
  }

  #writeKey(key: QueueKey): void {
    // Both bounds leave room for the padding.
    const room = HEAD_BYTES + 4 + (typeof key === "string" ? 3 * key.length : 2 * maxBytesOf(key))
    if (this.#next + room > this.#memory.bytes.length) this.#compact(room)
    const start = this.#next + HEAD_BYTES
    const size = typeof key === "string" ? writeUtf8(this.#memory, start, key) : writePlainKey(this.#memory, start, key)
    if (size === undefined) return this.#writeKey(keyText(key as Cell.Row))
    this.#setWord(this.#next + KEY_SIZE_AT, size)
    this.#setWord(start + size, 0)
  }

  /** Closes the gaps that deleted records have left, and makes room for at least half as many records again. */
  #compact(room: number): void {
    const values: Array<A | undefined> = []
    let next = LEAD_BYTES
    // Each record first notes its new offset at `NUMBER_AT`, where its bucket reads it. It gets a number when it moves.
    for (let at = LEAD_BYTES; at < this.#next; at += this.#sizeOf(at)) {
      if (this.isGone(at)) continue
      values.push(this.value(at))
      this.#setWord(at + NUMBER_AT, next)
      next += this.#sizeOf(at)
    }
    for (const bucket of this.buckets) bucket.move(this, (at) => this.#word(at + NUMBER_AT))

    // The memory stays if its size is about right, since V8 collects its whole heap for every 64 MB of new buffers.
    const least = this.#liveBytes + (this.#liveBytes >> 1) + room + MIN_BYTES
    const { length } = this.#memory.bytes
    const memory = length >= least && length <= 2 * least ? this.#memory : new Memory(least + (least >> 2))
    this.#index = new HashIndex(1.5 * values.length)
    this.#dirty = []
    for (let at = LEAD_BYTES, size = 0, number = 0; at < this.#next; at += size) {
      size = this.#sizeOf(at)
      if (this.isGone(at)) continue
      const to = this.#word(at + NUMBER_AT)
      this.#setWord(at + NUMBER_AT, number++)
      this.#index.add(this.#word(at + HASH_AT), to)
      if (this.has(at, DIRTY)) this.#dirty.push(to)
      copyBytes(this.#memory, at - LEAD_BYTES, at - LEAD_BYTES + size, memory, to - LEAD_BYTES)
    }
    this.#memory = memory
    this.#next = next
    this.#values = values
  }

  #bucketFor(trigger: number): Bucket {
    const index = recentIndex(trigger)
    if (this.#recent[index]?.trigger === trigger) return this.#recent[index]
    let bucket = this.#buckets.get(trigger)
    if (bucket === undefined) {
      this.#buckets.set(trigger, (bucket = new Bucket(trigger)))
      if (trigger < (this.firstBucket?.trigger ?? Infinity)) this.firstBucket = bucket
    }
    return (this.#recent[index] = bucket)
  }
}
