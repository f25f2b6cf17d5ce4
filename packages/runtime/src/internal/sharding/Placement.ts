import { Key } from "@weir/core"
import { Plan } from "@weir/core/unstable"
import * as Effect from "effect/Effect"
import { InputError } from "../../Errors.ts"
import type { DeadLetterWriter } from "../deadLetters/DeadLetterWriter.ts"
import type { Envelope } from "../steps/Envelope.ts"
import { faultOf, mayFail } from "../state/keyFaults.ts"
import type { ReplayStage } from "../deadLetters/Replayer.ts"
import type { ShardAssignment } from "./ShardAssignment.ts"

const WAY_ON = "To set such rows aside and go on, give --bad-rows dead-letter (the badRows option)."

/**
 * Finds messages whose key has no place here: it belongs to another shard, or cannot be computed. They are looked at as
 * they are sent, so none is ever committed in an inbox, where no mended code could reach it.
 */
export class Placement {
  /** Once this is set, no handler may run and nothing may be committed. */
  refusal: InputError | undefined
  readonly #assignment: ShardAssignment | undefined
  #box: DeadLetterWriter | undefined

  constructor(assignment: ShardAssignment | undefined) {
    this.#assignment = assignment
  }

  /** Only once the inboxes are restored. A stored message stays in its log, and so would be set aside at each start. */
  setAsideIn(box: DeadLetterWriter): void {
    this.#box = box
  }

  /** Makes the function that says whether a message may enter `step`. Gives nothing if every message may. */
  gateOf(step: Plan.Step): ((message: Envelope) => boolean) | undefined {
    const keys = Plan.keysOf(step)
    if (keys.plainSchema.columns.length === 0 || (this.#assignment === undefined && !mayFail(keys))) return undefined
    return (message) => {
      const problem = this.#problemOf(step, message.key)
      if (problem === undefined) return true
      if (this.#box?.addInput(step, "message", message, problem)) return false
      const place = message.origin?.locate(message.sourceIndex) ?? `A message of "${message.streamId}"`
      const advice = this.#box === undefined ? WAY_ON : "It is too large for a dead letter."
      this.refusal ??= new InputError({ message: `${place}: ${problem} ${advice}` })
      return false
    }
  }

  /** A dead letter passes no inbox, and its mended row may have another key. */
  guardReplay<E>(stage: ReplayStage<E>): ReplayStage<E> {
    const { worker } = stage
    const admits = this.gateOf(worker.step)
    if (admits === undefined) return stage
    return {
      worker,
      run: (inputs, nowMillis) => {
        // The replayer gives one letter at a time.
        const isAdmitted = inputs.messages.every((message) => admits(message as Envelope))
        if (this.refusal !== undefined) return Effect.fail(this.refusal)
        return isAdmitted ? stage.run(inputs, nowMillis) : Effect.void
      },
    }
  }

  #problemOf({ id }: Plan.Step, key: Key.Key): string | undefined {
    const fault = faultOf(key)
    if (fault !== undefined) return `the key of "${id}" cannot be computed. ${fault}.`
    if (this.#assignment === undefined) return undefined
    const { shard, membership } = this.#assignment
    const owner = membership.shardOf(key.plain[0])
    if (owner === shard) return undefined
    return (
      `the key ${Key.format(key)} of "${id}" belongs to shard ${owner}, but the row is in shard ${shard}, ` +
      `so the key's state would be split. ${membership.placementAdvice}`
    )
  }
}
