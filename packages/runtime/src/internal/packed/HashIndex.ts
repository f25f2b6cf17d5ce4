export const FREE = -1

/**
 * Numbers by hash code, with linear probing. A slot is a hash code and its number side by side, to be read at once.
 * Unlike core's `KeyMap` it holds no objects for the collector to visit, and leaves comparing keys to its caller.
 */
export class HashIndex {
  #slots: Int32Array
  #size = 0

  constructor(expectedSize = 0) {
    this.#slots = new Int32Array(2 ** Math.ceil(Math.log2(3 * expectedSize + 32))).fill(FREE)
  }

  /** The first slot from `slot` on that is free or has the hash code. */
  probe(hashCode: number, slot: number = 2 * hashCode): number {
    const slots = this.#slots
    const mask = slots.length - 1
    for (slot &= mask; slots[slot] !== hashCode && slots[slot] !== FREE;) slot = (slot + 2) & mask
    return slot
  }

  probeAfter(hashCode: number, slot: number): number {
    return this.probe(hashCode, slot + 2)
  }

  /** `FREE` for a free slot. */
  valueAt(slot: number): number {
    return this.#slots[slot + 1]
  }

  add(hashCode: number, value: number): void {
    this.#put(hashCode, value)
    if (++this.#size * 3 <= this.#slots.length) return
    const old = this.#slots
    this.#slots = new Int32Array(2 * old.length).fill(FREE)
    for (let slot = 0; slot < old.length; slot += 2) if (old[slot] !== FREE) this.#put(old[slot], old[slot + 1])
  }

  replace(hashCode: number, value: number, next: number): void {
    this.#slots[this.#slotOf(hashCode, value) + 1] = next
  }

  delete(hashCode: number, value: number): void {
    const slots = this.#slots
    const mask = slots.length - 1
    let hole = this.#slotOf(hashCode, value)
    // Later slots of the same run move up, unless that would put them before their own first slot.
    for (let slot = (hole + 2) & mask; slots[slot] !== FREE; slot = (slot + 2) & mask) {
      if (((slot - 2 * slots[slot]) & mask) < ((slot - hole) & mask)) continue
      slots[hole] = slots[slot]
      slots[hole + 1] = slots[slot + 1]
      hole = slot
    }
    slots[hole] = slots[hole + 1] = FREE
    this.#size--
  }

  #put(hashCode: number, value: number): void {
    const slot = this.probe(FREE, 2 * hashCode)
    this.#slots[slot] = hashCode
    this.#slots[slot + 1] = value
  }

  /** The value must be there. */
  #slotOf(hashCode: number, value: number): number {
    let slot = this.probe(hashCode)
    while (this.valueAt(slot) !== value) slot = this.probeAfter(hashCode, slot)
    return slot
  }
}
