import type { Group, Input, OutputMessage, OutputTimer } from "./data.ts"
import type * as Cell from "../../Cell.ts"
import { illegalState } from "./effects.ts"
import type { Slot } from "./StateSlots.ts"

interface Undo {
  readonly slot: Slot
  readonly row: Cell.Row | null
  readonly earlier: Undo | undefined
}

const NOTHING: ReadonlyArray<never> = []

/** One call of a handler: what it has given out, and how to take back what it has written. */
export class Invocation implements Group {
  readonly parents: ReadonlyArray<Input>
  messages: ReadonlyArray<OutputMessage> = NOTHING
  timers: ReadonlyArray<OutputTimer> = NOTHING
  #undo: Undo | undefined

  constructor(parents: ReadonlyArray<Input>) {
    this.parents = parents
  }

  addMessage(message: OutputMessage): void {
    if (this.messages === NOTHING) this.messages = [message]
    else (this.messages as Array<OutputMessage>).push(message)
  }

  addTimer(timer: OutputTimer): void {
    if (this.timers === NOTHING) this.timers = [timer]
    else (this.timers as Array<OutputTimer>).push(timer)
  }

  write(slot: Slot, row: Cell.Row | null): void {
    this.#undo = { slot, row: slot.row, earlier: this.#undo }
    slot.row = row
  }

  undo(): void {
    for (let entry = this.#undo; entry !== undefined; entry = entry.earlier) entry.slot.row = entry.row
  }
}

/** Handlers run one after another in a lane, whose services act on the current one. */
export class Lane {
  current: Invocation | undefined

  get running(): Invocation {
    return this.current ?? illegalState("State and output can be used only while the handler that got them is running")
  }
}
