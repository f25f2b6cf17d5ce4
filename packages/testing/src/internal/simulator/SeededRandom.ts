import { createHash } from "node:crypto"
import type * as Random from "effect/Random"

const ROLL_BYTES = 6
const ROLLS_IN_A_BLOCK = 112

/** Random choices that depend on a label alone. Effect's own seeded generator is too slow to make for each input. */
export class SeededRandom implements Random.Random {
  readonly #label: string
  #block: Buffer | undefined
  #rolls = 0

  constructor(label: string) {
    this.#label = label
  }

  nextDoubleUnsafe(): number {
    const offset = (this.#rolls % ROLLS_IN_A_BLOCK) * ROLL_BYTES
    if (offset === 0) {
      const hash = createHash("shake128", { outputLength: ROLLS_IN_A_BLOCK * ROLL_BYTES })
      this.#block = hash.update(`${this.#rolls} ${this.#label}`).digest()
    }
    this.#rolls++
    return this.#block!.readUIntLE(offset, ROLL_BYTES) / 2 ** (8 * ROLL_BYTES)
  }

  nextIntUnsafe(): number {
    return Math.floor((2 * this.nextDoubleUnsafe() - 1) * Number.MAX_SAFE_INTEGER)
  }

  chance(probability: number): boolean {
    return probability > 0 && this.nextDoubleUnsafe() < probability
  }

  /** From 0 to `max`, inclusive. */
  upTo(max: number): number {
    return Math.floor(this.nextDoubleUnsafe() * (max + 1))
  }

  pick<const A>(choices: ReadonlyArray<A>): A {
    return choices[this.upTo(choices.length - 1)]
  }
}
