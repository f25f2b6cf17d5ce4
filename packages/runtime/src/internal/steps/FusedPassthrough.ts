import type { Batch, Plan } from "@weir/core/unstable"
import type * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type { Message } from "./events.ts"
import type { FusedReader } from "./OutputStream.ts"
import type { StepOutputs } from "./StepOutputs.ts"

/** Whether a step needs no stage: it runs no code, has nothing to merge, and each output follows its one input. */
export const isFusable = ({ code, source, inputs, outputs, dependencies, timers, visitors }: Plan.Step): boolean =>
  code === undefined &&
  source === undefined &&
  inputs.size === 1 &&
  timers.length + visitors.length === 0 &&
  [...outputs.keys()].every((id) => dependencies.get(id)!.some((parent) => inputs.has(parent)))

/** A passthrough that hands each row on as it is sent, with no key, queue or batch of its own. */
export class FusedPassthrough implements FusedReader {
  readonly step: Plan.Step
  /** How many messages it has had since it was loaded. */
  taken = 0
  readonly #outputs: StepOutputs
  readonly #clock: Clock.Clock

  constructor(step: Plan.Step, outputs: StepOutputs, clock: Clock.Clock) {
    this.step = step
    this.#outputs = outputs
    this.#clock = clock
  }

  replay(_: Batch.Kind, input: Batch.Input): Effect.Effect<void> {
    return Effect.sync(() => this.take(input as Batch.Message))
  }

  take(message: Batch.Message): void {
    const copies: Array<Message> = []
    try {
      this.#outputs.addCopies(message, this.#clock.currentTimeMillisUnsafe(), copies)
    } catch (error) {
      throw this.#outputs.errorFor(message, error)
    }
    this.taken++
    this.#outputs.send(copies)
  }

  advance(level: number, systemMillis: number): void {
    for (const id of this.step.outputs.keys()) this.#outputs.get(id).stream.advance(level, systemMillis)
  }
}
