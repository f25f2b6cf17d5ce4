/** 8 MB. With 5 million keys, about one absent key in forty passes for present. */
const WORDS = 2 ** 21

/** Three bits of one word, so that a key costs one read of memory. */
const bitsOf = (hashCode: number): number => {
  const mixed = Math.imul(hashCode, 0x9e3779b1)
  return (1 << (mixed >>> 27)) | (1 << (mixed >>> 22)) | (1 << (mixed >>> 17))
}

/** A Bloom filter of keys' hash codes. It may say that it has one which was never added, but never the reverse. */
export class KeyFilter {
  #words: Int32Array | undefined

  get isEmpty(): boolean {
    return this.#words === undefined
  }

  add(hashCode: number): void {
    this.#words ??= new Int32Array(WORDS)
    this.#words[hashCode % WORDS] |= bitsOf(hashCode)
  }

  mayHave(hashCode: number): boolean {
    return this.#words !== undefined && (~this.#words[hashCode % WORDS] & bitsOf(hashCode)) === 0
  }
}
