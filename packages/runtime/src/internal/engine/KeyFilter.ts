import type { Key } from "@weir/core"

/** 8 MB. With 5 million keys, about one absent key in forty passes for present. */
const BITS = 2 ** 26

const secondBit = (hashCode: number): number => Math.imul(hashCode, 0x9e3779b1) >>> 6

/** A Bloom filter. It may say that it has a key which was never added, but never the reverse. */
export class KeyFilter {
  #words: Int32Array | undefined

  get isEmpty(): boolean {
    return this.#words === undefined
  }

  add({ hashCode }: Key.Key): void {
    const words = (this.#words ??= new Int32Array(BITS / 32))
    const first = hashCode % BITS
    const second = secondBit(hashCode)
    words[first >>> 5] |= 1 << first
    words[second >>> 5] |= 1 << second
  }

  mayHave({ hashCode }: Key.Key): boolean {
    const words = this.#words
    if (words === undefined) return false
    const first = hashCode % BITS
    const second = secondBit(hashCode)
    return (words[first >>> 5] & (1 << first)) !== 0 && (words[second >>> 5] & (1 << second)) !== 0
  }
}
