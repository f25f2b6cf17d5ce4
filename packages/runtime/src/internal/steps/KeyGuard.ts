import type { Key } from "@weir/core"
import { type Batch, Plan } from "@weir/core/unstable"
import { InputError } from "../../Errors.ts"
import type * as Store from "../../Store.ts"
import type { DeadLetterWriter } from "../deadLetters/DeadLetterWriter.ts"
import { placeOf } from "../deadLetters/Origin.ts"
import { faultOf, mayFail } from "../state/keyFaults.ts"
import type { Ownership } from "../state/Ownership.ts"

/** Keeps out of a step the messages whose key cannot be computed or stored, or belongs to another shard. */
export class KeyGuard {
  readonly #step: Plan.Step
  readonly #ownership: Ownership
  /** Set where bad rows are set aside. */
  readonly #letters: DeadLetterWriter | undefined
  readonly #storeFault: Store.Service["keyFault"]

  private constructor(
    step: Plan.Step,
    ownership: Ownership,
    letters: DeadLetterWriter | undefined,
    storeFault: Store.Service["keyFault"],
  ) {
    this.#storeFault = storeFault
    this.#step = step
    this.#ownership = ownership
    this.#letters = letters
  }

  /** Gives nothing where every key is welcome. */
  static make(
    step: Plan.Step,
    keys: Key.Layout,
    ownership: Ownership,
    letters: DeadLetterWriter | undefined,
    store: Store.Service,
  ): KeyGuard | undefined {
    // Without dead letters the commit decides, since the handler may store nothing for such a key.
    const storesKeys = step.timers.length > 0 || step.tables.some(Plan.isWritten)
    const storeFault = letters !== undefined && storesKeys ? store.keyFault : undefined
    const isNeeded =
      keys.plainSchema.columns.length > 0 &&
      (ownership.shard !== undefined || mayFail(keys) || storeFault !== undefined)
    return isNeeded ? new KeyGuard(step, ownership, letters, storeFault) : undefined
  }

  admits(key: Key.Key): boolean {
    return faultOf(key) === undefined && this.#ownership.owns(key) && this.#storeFault?.(key.plain) === undefined
  }

  /** Makes a dead letter of a message that is not admitted, or else throws an `InputError`. */
  reject(message: Batch.Message): void {
    const { id } = this.#step
    const fault = faultOf(message.key)
    const problem =
      fault !== undefined
        ? `the key of "${id}" cannot be computed. ${fault}.`
        : this.#ownership.owns(message.key)
          ? `the key of "${id}" cannot be stored. ${this.#storeFault?.(message.key.plain)}.`
          : this.#ownership.explainMisplaced(id, message.key)
    if (this.#letters?.addInput(this.#step, "message", message, problem)) return
    const advice =
      this.#letters === undefined
        ? 'To set such rows aside and go on, give the `badRows: "deadLetter"` option.'
        : "It is too large for a dead letter."
    throw new InputError({
      message: `${placeOf(message) ?? `A message of "${message.streamId}"`}: ${problem} ${advice}`,
    })
  }
}
