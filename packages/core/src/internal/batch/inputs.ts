// The objects that handlers are called with. Each knows its encoded input and its batch, and shows neither.
import type * as BatchData from "./data.ts"
import type { Keyed, Message, Timer } from "../../Input.ts"
import type { UnixTime } from "../../UnixTime.ts"
import { refuse, rethrowAt } from "../failures.ts"
import { checkKeySize } from "../sizes.ts"
import type { Bindings } from "./Bindings.ts"

export interface Owner {
  readonly bindings: Bindings
}

export class KeyedInput implements Keyed {
  declare readonly streamId: string
  declare readonly eventTime: UnixTime
  declare readonly systemTime: UnixTime
  readonly #input: BatchData.Input
  readonly #batch: Owner

  constructor(input: BatchData.Input, batch: Owner) {
    this.#input = input
    this.#batch = batch
    this.streamId = input.streamId
    this.eventTime = input.eventTime
    this.systemTime = input.systemTime
  }

  get id(): string {
    return this.#input.id
  }

  get key(): unknown {
    try {
      return this.#batch.bindings.decodeKey(this.#input.key)
    } catch (error) {
      return rethrowAt(`${this.#batch.bindings.place}, key`, error)
    }
  }

  static encodedKey(keyed: Keyed): BatchData.Input["key"] {
    return (keyed as KeyedInput).#input.key
  }

  /** Only the keys of a batch's own inputs are loaded, and only those may be written. */
  static unwrap(keyed: Keyed, batch: Owner): BatchData.Input {
    if (typeof keyed === "object" && keyed !== null && #batch in keyed && keyed.#batch === batch) return keyed.#input
    return refuse(`${batch.bindings.place}: expected the very message or timer that a handler got in this batch`)
  }
}

export class MessageInput extends KeyedInput implements Message<string, unknown, unknown> {
  declare readonly payload: unknown

  constructor(message: BatchData.Message, batch: Owner) {
    super(message, batch)
    const codec = batch.bindings.input(message.streamId)
    try {
      checkKeySize(message.key.plain)
      this.payload = codec.decode(message.row)
    } catch (error) {
      rethrowAt(`${batch.bindings.place}, stream "${message.streamId}"`, error)
    }
  }
}

export class TimerInput extends KeyedInput implements Timer<unknown> {
  declare readonly trigger: UnixTime

  constructor(timer: BatchData.Timer, batch: Owner) {
    super(timer, batch)
    this.trigger = timer.trigger
  }
}
