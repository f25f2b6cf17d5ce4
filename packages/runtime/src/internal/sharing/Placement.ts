import { Key } from "@weir/core"
import type { Plan } from "@weir/spec"
import * as Effect from "effect/Effect"
import { InputError } from "../../Errors.ts"
import type { Envelope } from "../engine/Envelope.ts"
import type { ReplayStage } from "../engine/Replayer.ts"
import type { Seat } from "./Seat.ts"

/**
 * Finds messages whose key belongs to another shard. They are looked at as they are sent, so none is ever committed in
 * an inbox, where no mended code could reach it.
 */
export class Placement {
  /** Once this is set, no handler may run and nothing may be committed. */
  refusal: InputError | undefined
  readonly #seat: Seat

  constructor(seat: Seat) {
    this.#seat = seat
  }

  /** Gives nothing for a computation without a key. */
  watcherOf(step: Plan.Step): ((message: Envelope) => void) | undefined {
    if (step.keys.plainSchema.columns.length === 0) return undefined
    const { shard, membership } = this.#seat
    return (message) => {
      const owner = membership.shardOf(message.key.plain[0])
      if (owner !== shard) this.refusal ??= this.#describe(step, message, owner)
    }
  }

  /** A dead letter passes no inbox, and its mended row may have another key. */
  guardReplay<E>(stage: ReplayStage<E>): ReplayStage<E> {
    const { worker } = stage
    const watch = this.watcherOf(worker.step)
    return {
      worker,
      run: (inputs, nowMillis) => {
        for (const message of inputs.messages) watch?.(message as Envelope)
        return this.refusal === undefined ? stage.run(inputs, nowMillis) : Effect.fail(this.refusal)
      },
    }
  }

  #describe({ id }: Plan.Step, { origin, sourceIndex, streamId, key }: Envelope, owner: number): InputError {
    const { shard, membership } = this.#seat
    const place = origin?.locate(sourceIndex) ?? `A message of "${streamId}"`
    return new InputError({
      message:
        `${place}: the key ${Key.format(key)} of "${id}" belongs to shard ${owner}, but the row is in shard ${shard}, ` +
        `so the key's state would be split. ${membership.placementAdvice}`,
    })
  }
}
