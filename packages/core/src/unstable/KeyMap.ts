/**
 * A hash table of values by their key. It is several times faster than a `Map` by string, because no string is built
 * for a key of several columns. It has no iteration order, so nothing can come to depend on the hash.
 */
import type { Key } from "../Key.ts"

export { hashCodeOf } from "../internal/hashCode.ts"

/** Each value carries its own key. All keys must have one layout. */
export interface KeyMap<A extends { readonly key: Key }> {
  readonly size: number
  get(key: Key): A | undefined
  /** Replaces the value with an equal key, if there is one. */
  set(value: A): void
  delete(key: Key): void
}

const FREE = -1

const sameKeys = (left: Key, right: Key): boolean => {
  const cells = left.plain
  const others = right.plain
  for (let index = 0; index < cells.length; index++) {
    // As in a sorted table, -0 equals 0 and NaN equals NaN.
    if (cells[index] !== others[index] && !Object.is(cells[index], others[index])) return false
  }
  return true
}

/** Open addressing with linear probing, at most half full. */
class Table<A extends { readonly key: Key }> implements KeyMap<A> {
  #hashes: Array<number> = []
  #values: Array<A | undefined> = []
  size = 0

  constructor(expectedSize: number) {
    this.#resize(2 ** Math.ceil(Math.log2(2 * expectedSize + 4)))
  }

  get(key: Key): A | undefined {
    return this.#values[this.#find(key)]
  }

  set(value: A): void {
    const slot = this.#find(value.key)
    this.#values[slot] = value
    if (this.#hashes[slot] !== FREE) return
    this.#hashes[slot] = value.key.hashCode
    if (++this.size * 2 > this.#hashes.length) this.#resize(this.#hashes.length * 4)
  }

  delete(key: Key): void {
    const hashes = this.#hashes
    const mask = hashes.length - 1
    let hole = this.#find(key)
    if (hashes[hole] === FREE) return
    // Later entries of the same run move up, unless that would put them before their own first slot.
    for (let slot = (hole + 1) & mask; hashes[slot] !== FREE; slot = (slot + 1) & mask) {
      if (((slot - hashes[slot]) & mask) < ((slot - hole) & mask)) continue
      hashes[hole] = hashes[slot]
      this.#values[hole] = this.#values[slot]
      hole = slot
    }
    hashes[hole] = FREE
    this.#values[hole] = undefined
    this.size--
  }

  /** The key's slot, or the free one where it would go. */
  #find(key: Key): number {
    const hashes = this.#hashes
    const mask = hashes.length - 1
    const hash = key.hashCode
    let slot = hash & mask
    while (hashes[slot] !== FREE && (hashes[slot] !== hash || !sameKeys(this.#values[slot]!.key, key))) {
      slot = (slot + 1) & mask
    }
    return slot
  }

  #resize(length: number): void {
    // oxlint-disable-next-line unicorn/no-new-array -- Array.from is many times slower.
    const [hashes, values] = [new Array<number>(length).fill(FREE), new Array<A | undefined>(length)]
    for (let old = 0; old < this.#hashes.length; old++) {
      const hash = this.#hashes[old]
      if (hash === FREE) continue
      let slot = hash & (length - 1)
      while (hashes[slot] !== FREE) slot = (slot + 1) & (length - 1)
      hashes[slot] = hash
      values[slot] = this.#values[old]
    }
    this.#hashes = hashes
    this.#values = values
  }
}

/** For keys of one layout. */
export const make = <A extends { readonly key: Key }>(expectedSize = 0): KeyMap<A> => new Table<A>(expectedSize)
