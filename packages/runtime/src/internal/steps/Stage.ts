import type * as Clock from "effect/Clock"
import type * as Effect from "effect/Effect"
import type { HandlerError, InputError, StoreError } from "../../Errors.ts"

export type StepError = HandlerError | InputError | StoreError

export interface BudgetLimits {
  /** Of the outputs, changed state and timers. */
  readonly bytes: number
  readonly rows: number
  readonly millis: number
  /** Whether a stop has left no time for another call. */
  readonly mustStop: () => boolean
}

/** While calls take under a millisecond, reading the clock after each would be a good part of their cost. */
const QUICK_CALLS = 3

/** How much one stage may do in one epoch. It is checked between calls, so a batch ends early where it has to. */
export class Budget {
  readonly #clock: Clock.Clock
  readonly #deadline: number
  #bytes: number
  #rows: number
  readonly #mustStop: () => boolean
  #isUsed = false
  #lastMillis: number
  /** How many more calls go by before it reads the clock. */
  #unchecked = 0

  constructor(clock: Clock.Clock, { bytes, rows, millis, mustStop }: BudgetLimits) {
    this.#clock = clock
    this.#mustStop = mustStop
    this.#lastMillis = clock.currentTimeMillisUnsafe()
    this.#deadline = this.#lastMillis + millis
    this.#bytes = bytes
    this.#rows = rows
  }

  get bytesLeft(): number {
    return this.#bytes
  }

  get isOverdue(): boolean {
    return this.#clock.currentTimeMillisUnsafe() >= this.#deadline
  }

  /** It is false until the first call, so every epoch makes progress, however long its state took to load. */
  get isSpent(): boolean {
    return (
      this.#isUsed && (this.#bytes <= 0 || this.#rows <= 0 || this.#lastMillis >= this.#deadline || this.#mustStop())
    )
  }

  spend(bytes: number, rows: number): void {
    this.#isUsed = true
    this.#bytes -= bytes
    this.#rows -= rows
    if (this.#unchecked-- > 0) return
    const nowMillis = this.#clock.currentTimeMillisUnsafe()
    this.#unchecked = nowMillis === this.#lastMillis ? QUICK_CALLS : 0
    this.#lastMillis = nowMillis
  }
}

/** One stage's turn in an epoch. */
export interface Turn {
  readonly nowMillis: number
  readonly budget: Budget
  /** Whether the sources and all earlier stages have nothing more to give for now. */
  readonly isUpstreamIdle: boolean
}

/**
 * Stages stand in one line, and all events pass through them in one order. A stage takes events from its queue, passes
 * on those that a later stage reads, and puts its own outputs in between. So a step with several inputs needs no merge,
 * and the order does not depend on where batches end.
 */
export interface Stage {
  /** Whether it has nothing to do before more events come or the clock moves. */
  readonly isIdle: boolean
  /** Runs one batch. Gives whether it has handled or moved a message, a timer or a visit. */
  run(turn: Turn): Effect.Effect<boolean, StepError>
}
