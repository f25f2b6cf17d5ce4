import type { Batch } from "@weir/core/unstable"

/** The timers that one key's calls have set while they ran ahead of the schedule. */
export class EarlyTimers {
  readonly #streamIds: ReadonlyArray<string>
  /** For each timer stream, the earliest trigger. */
  readonly #triggers: Array<number> = []
  /** Whether a named timer was set or cancelled, which may have removed one that is expected. */
  #hasMoved = false

  constructor(streamIds: ReadonlyArray<string>) {
    this.#streamIds = streamIds
  }

  note(call: Batch.Call): void {
    for (const { timers } of call.groups) {
      for (const change of timers) {
        if (change.name !== undefined) this.#hasMoved = true
        if (change.triggerMillis === undefined) continue
        const index = this.#streamIds.indexOf(change.streamId)
        this.#triggers[index] = Math.min(change.triggerMillis, this.#triggers[index] ?? Infinity)
      }
    }
  }

  /** Whether an input is still certain to be the key's next one. Timers up to `dueThrough` would fire before it. */
  isStillNext(kind: Batch.Kind, dueThrough: ReadonlyArray<number>): boolean {
    return !(this.#hasMoved && kind === "timer") && !this.#triggers.some((trigger, at) => trigger <= dueThrough[at])
  }
}
