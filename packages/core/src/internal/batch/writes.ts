// Finds a write or an output that a handler has made and never run. Each call lists those that have not run yet, which
// costs next to nothing. Only a stack trace tells whether one was forgotten, and that is dear, so few calls take them.
import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import * as Effectable from "effect/Effectable"
import * as Fiber from "effect/Fiber"
import * as Pipeable from "effect/Pipeable"
import { placeOfDrop } from "./callSites.ts"
import { illegalState } from "./effects.ts"

/** The part of a call that its writes are listed in. */
export interface WriteOwner {
  /** The last one that may not have run. */
  unrun: Write | undefined
  writesMade: number
  readonly isTraced: boolean
}

interface Trace {
  stack?: string
  isPiped: boolean
}

export interface Write {
  effect: Effect.Effect<unknown, unknown, unknown>
  /** Unset once it has run. */
  owner: WriteOwner | undefined
  earlier: Write | undefined
  /** The method that has made it. */
  name: string
  /** Its stream or its state. */
  subject: string
  ordinal: number
  trace: Trace | undefined
}

const start = (self: Write): Write["effect"] => {
  const { owner } = self
  if (owner !== undefined && owner.unrun === self) owner.unrun = self.earlier
  self.owner = undefined
  return self.effect
}

function WriteEffect(this: Write, owner: WriteOwner, name: string, subject: string, effect: Write["effect"]): void {
  this.effect = effect
  this.owner = owner
  this.earlier = owner.unrun
  this.name = name
  this.subject = subject
  this.ordinal = owner.writesMade++
  this.trace = undefined
}

WriteEffect.prototype = {
  ...Effectable.Prototype<Write & Effect.Effect<unknown, unknown, unknown>>({
    label: "Weir",
    evaluate() {
      return start(this)
    },
  }),
  [Symbol.iterator](this: Write) {
    return start(this)[Symbol.iterator]()
  },
  pipe(this: Write) {
    if (this.trace !== undefined) this.trace.isPiped = true
    return Pipeable.pipeArguments(this, arguments)
  },
}

const Listed = WriteEffect as unknown as new (...parts: Parameters<typeof WriteEffect>) => Write

const STACK_FRAMES = 8

const takeTrace = (): Trace => {
  const trace = { isPiped: false }
  const limit = Error.stackTraceLimit
  Error.stackTraceLimit = STACK_FRAMES
  Error.captureStackTrace(trace, mustRun)
  Error.stackTraceLimit = limit
  return trace
}

/** Lists `effect` with its call until it runs. The method `name`, which the user's code calls, must call this itself. */
export const mustRun = <A, E, R>(
  owner: WriteOwner | undefined,
  name: string,
  subject: string,
  effect: Effect.Effect<A, E, R>,
): Effect.Effect<A, E, R> => {
  if (owner === undefined) return effect
  const write = new Listed(owner, name, subject, effect)
  owner.unrun = write
  if (owner.isTraced) write.trace = takeTrace()
  return write as unknown as Effect.Effect<A, E, R>
}

/** The call that serves as `service` to the code that is running now, if there is one. */
export const runningCall = <I, S>(service: Context.Service<I, S>): WriteOwner | undefined => {
  const context = Fiber.getCurrent()?.context
  const found = (context && Context.getOrUndefined(context, service)) as WriteOwner | undefined
  return found?.writesMade === undefined ? undefined : found
}

/** So many calls are traced at the start, and after each new kind of unrun write, so that few have to be made again. */
const TRACED_CALLS = 200

/** A batch handler's writes have any ordinal, so the later ones count as one. */
const MAX_ORDINAL = 16

const kindOf = ({ name, subject, ordinal }: Write): string => `${name} ${Math.min(ordinal, MAX_ORDINAL)} ${subject}`

/** Judges the unrun writes of one computation's calls. */
export class WriteCheck {
  #callsToTrace = TRACED_CALLS
  /** The kinds of write that the code has been seen to leave unrun on purpose. */
  readonly #conditional = new Set<string>()
  /** By stack trace, where its Effect was dropped. */
  readonly #drops = new Map<string, string | undefined>()

  /** Whether the next call takes stack traces. */
  takeTurn(): boolean {
    return this.#callsToTrace > 0 && this.#callsToTrace-- > 0
  }

  /** Throws `IllegalState` for a forgotten write. Gives `false` if the call must be made again, traced, to tell. */
  passes(call: WriteOwner): boolean {
    for (let write = call.unrun; write !== undefined; write = write.earlier) {
      if (write.owner === undefined) continue
      if (write.trace !== undefined) this.#judge(write, write.trace)
      const kind = kindOf(write)
      if (this.#conditional.has(kind)) continue
      this.#callsToTrace = TRACED_CALLS
      if (write.trace === undefined) return false
      this.#conditional.add(kind)
    }
    call.unrun = undefined
    return true
  }

  #judge({ name }: Write, { stack = "", isPiped }: Trace): void {
    if (!this.#drops.has(stack)) this.#drops.set(stack, placeOfDrop(stack, name, isPiped))
    const place = this.#drops.get(stack)
    if (place === undefined) return
    // The call may be retried, and so may the next ones.
    this.#callsToTrace = TRACED_CALLS
    illegalState(
      `${place}: the Effect of \`${name}\` is made here and never run, so it would do nothing. ` +
        "Put `yield*` before it, also after `return`, and use `for … of` in place of `forEach`",
    )
  }
}
