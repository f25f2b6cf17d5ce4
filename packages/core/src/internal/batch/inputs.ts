// The objects that handlers are called with. Each knows its encoded input and its call, and shows neither.
import { UnsupportedOperation } from "../../Errors.ts"
import type { Keyed } from "../../Input.ts"
import type { Key } from "../../Key.ts"
import type { UnixTime } from "../../UnixTime.ts"
import { refuse, rethrowAt } from "../failures.ts"
import { checkKeySize } from "../sizes.ts"
import type { Bindings } from "./Bindings.ts"
import type * as Data from "./data.ts"

/** The call that an input was given to. */
export interface Owner {
  readonly bindings: Bindings
}

const payloadOf = ({ streamId, key, row }: Data.Message, bindings: Bindings): unknown => {
  const codec = bindings.input(streamId)
  try {
    checkKeySize(key.plain)
    return codec.decode(row)
  } catch (error) {
    return rethrowAt(`${bindings.place}, stream "${streamId}"`, error)
  }
}

/** One class serves messages, timers and visits, since V8 is slow to make subclasses of one with private fields. */
export class KeyedInput implements Keyed {
  declare readonly streamId: string
  declare readonly eventTime: UnixTime
  declare readonly systemTime: UnixTime
  /** Only a message has this. */
  declare readonly payload?: unknown
  /** Only a timer has these three. */
  declare readonly trigger?: UnixTime
  declare readonly triggerMillis?: number
  declare readonly name?: string | undefined
  readonly #input: Data.Input
  /** A host may give its input another key for the next computation. */
  readonly #key: Key
  readonly #owner: Owner

  constructor(kind: Data.Kind, input: Data.Input, owner: Owner) {
    this.#input = input
    this.#key = input.key
    this.#owner = owner
    this.streamId = input.streamId
    this.eventTime = Math.floor(input.eventMillis / 1000) as UnixTime
    this.systemTime = Math.floor(input.systemMillis / 1000) as UnixTime
    if (kind === "message") this.payload = payloadOf(input as Data.Message, owner.bindings)
    if (kind !== "timer") return
    const { triggerMillis, name } = input as Data.Timer
    this.trigger = Math.floor(triggerMillis / 1000) as UnixTime
    this.triggerMillis = triggerMillis
    this.name = name
  }

  get id(): string {
    return this.#input.id
  }

  get eventMillis(): number {
    const { bindings } = this.#owner
    const millis = bindings.exactMillis(this.#input)
    if (millis !== undefined) return millis
    throw new UnsupportedOperation({
      message: `${bindings.place}: Flow gives whole seconds, so read eventTime, not eventMillis`,
    })
  }

  get key(): unknown {
    try {
      return this.#owner.bindings.decodeKey(this.#key)
    } catch (error) {
      return rethrowAt(`${this.#owner.bindings.place}, key`, error)
    }
  }

  static ownerOf(keyed: Keyed): Owner {
    return (keyed as KeyedInput).#owner
  }

  static isLate(keyed: Keyed): boolean | undefined {
    return #input in keyed ? keyed.#input.isLate : undefined
  }

  /** A call may reach only the keys of its own inputs, or its result would depend on what else is in the batch. */
  static unwrap(keyed: Keyed, owner: Owner): Data.Input {
    if (typeof keyed === "object" && keyed !== null && #owner in keyed && keyed.#owner === owner) return keyed.#input
    return refuse(`${owner.bindings.place}: expected the very message or timer that the handler was called with`)
  }
}
