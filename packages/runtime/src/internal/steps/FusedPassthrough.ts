import type { Batch, Plan } from "@weir/core/unstable"
import type * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { type Message, watermarkAt } from "./events.ts"
import type { FusedReader, OutputStream } from "./OutputStream.ts"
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
  /** What it has handled since it was loaded. */
  readonly counts = { messages: 0, lateMessages: 0 }
  readonly #outputs: StepOutputs
  readonly #clock: Clock.Clock
  readonly #input: OutputStream

  constructor(step: Plan.Step, input: OutputStream, outputs: StepOutputs, clock: Clock.Clock) {
    this.#input = input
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
    this.counts.messages++
    if (message.eventMillis < watermarkAt(this.#input.level)) this.counts.lateMessages++
    this.#outputs.send(copies)
  }

  advance(level: number, systemMillis: number): void {
    for (const id of this.step.outputs.keys()) this.#outputs.get(id).stream.advance(level, systemMillis)
  }
}
