import { Batch, type Plan } from "@weir/core/unstable"
import * as Cause from "effect/Cause"
import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { HandlerDefect, HandlerError, InputError, StoreError } from "../../Errors.ts"
import type * as Store from "../../Store.ts"
import type { DeadLetterWriter } from "../deadLetters/DeadLetterWriter.ts"
import { placeOf } from "../deadLetters/Origin.ts"
import type { States } from "../state/States.ts"
import type { StepError } from "./Stage.ts"
import { storableKeysCheck } from "./storableKeys.ts"

/** For test tools: hooks around one step's handlers. */
export interface StepInterceptor {
  /** Goes around each run of calls. */
  readonly batch?: (calls: Effect.Effect<void>) => Effect.Effect<void>
  /** Runs in place of `call.start()`, for each attempt. */
  readonly start?: (call: Batch.Call) => Effect.Effect<unknown, unknown, unknown>
  /** Stands between the handlers and the table of a sorted state. */
  readonly sorted?: (table: Plan.Table, slots: Batch.SortedSlots) => Batch.SortedSlots
  /** Hears of each call that uses up its inputs, with the step's watermarks, which an early call has only guessed. */
  readonly ended?: (call: Batch.Call, watermarks: Batch.Watermarks) => void
}

/** A step's code, ready to be called. It lasts for the run. */
export interface StepCode {
  readonly bindings: Batch.Bindings
  /** The services of the step's resources. */
  readonly services: Context.Context<never>
  readonly interceptor: StepInterceptor | undefined
}

/** The code between two calls is plain functions, for speed, and throws its errors. This makes them failures again. */
export const failThrown = <A>(effect: Effect.Effect<A, StepError>): Effect.Effect<A, StepError> =>
  Effect.catchDefect(effect, (defect) =>
    defect instanceof HandlerError || defect instanceof InputError || defect instanceof StoreError
      ? Effect.fail(defect as StepError)
      : Effect.die(defect),
  )

/** Runs a step's handlers through the batch function, and applies its failure policy. */
export class HandlerRunner {
  readonly scope: Batch.Scope
  readonly #step: Plan.Step
  readonly #code: StepCode
  readonly #states: States
  readonly #letters: DeadLetterWriter

  constructor(step: Plan.Step, code: StepCode, states: States, letters: DeadLetterWriter, store: Store.Service) {
    this.#step = step
    this.#code = code
    this.#states = states
    const sorted = new Map<string, Batch.SortedSlots>()
    for (const table of step.tables) {
      const slots = states.sorted.get(table.stateName)
      if (slots !== undefined) sorted.set(table.stateName, code.interceptor?.sorted?.(table, slots) ?? slots)
    }
    const options = {
      keepsDeadLetters: true,
      sorted,
      verify: storableKeysCheck(step, store),
      start: code.interceptor?.start,
    }
    this.scope = new Batch.Scope(code.bindings, states.slots, options)
    this.#letters = letters
  }

  get takesLists(): boolean {
    return this.takesList("message") || this.takesList("timer") || this.takesList("visit")
  }

  takesList(kind: Batch.Kind): boolean {
    return this.#code.bindings.handler(kind).takesList
  }

  call(kind: Batch.Kind, inputs: ReadonlyArray<Batch.Input>, watermarks: Batch.Watermarks): Batch.Call {
    return new Batch.Call(this.scope, kind, inputs, watermarks)
  }

  /** Gives calls their services. The plan has checked that the run provides all the others. */
  run(calls: Effect.Effect<void, never, unknown>): Effect.Effect<void> {
    const running = Effect.provideContext(calls, this.#code.services) as Effect.Effect<void>
    return this.#code.interceptor?.batch?.(running) ?? running
  }

  /**
   * Gives the outputs of a call that now takes effect. The input of one that has failed becomes a dead letter, with a row
   * for the policy's stream if there is one. Without such a policy this throws a `HandlerError`.
   */
  accept(call: Batch.Call, watermarks: Batch.Watermarks): ReadonlyArray<Batch.Group> {
    const { kind, parents, cause } = call
    this.#states.check(call)
    if (cause === undefined) {
      if (call.aside !== undefined) this.#letters.addSetAside(this.#step, parents[0], call.aside)
      this.#code.interceptor?.ended?.(call, watermarks)
      return call.groups
    }
    const failure = { kind, parents, cause }
    const mayBeSetAside = Boolean(this.#step.code!.failurePolicy?.deadLetter)
    if (!mayBeSetAside || !this.#letters.addInput(this.#step, kind, parents[0], Batch.describeCause(cause))) {
      throw this.#errorFor(failure)
    }
    this.#code.interceptor?.ended?.(call, watermarks)
    const letter = Batch.deadLetterGroup(this.#code.bindings, failure)
    return letter === undefined ? [] : [letter]
  }

  /** Takes back a call whose outputs are refused. Its input is not handled again. */
  reject(call: Batch.Call): void {
    this.#code.interceptor?.ended?.(call, call.watermarks)
    call.undo()
  }

  #errorFor(failure: Batch.Failure<unknown>): HandlerError {
    const { parents, cause } = failure
    const [input] = parents
    const { id: computationId, source } = this.#step
    const thrown = Cause.squash(cause)
    const reason = Cause.hasFails(cause)
      ? thrown
      : new HandlerDefect({ message: Batch.describeCause(cause), cause: thrown })
    const message = Batch.explain(failure, { computationId, showKey: source === undefined, origin: placeOf(input) })
    return new HandlerError({ reason, computationId, streamId: input.streamId, message })
  }
}
