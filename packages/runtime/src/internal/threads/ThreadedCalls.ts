import { Batch, Plan } from "@weir/core/unstable"
import * as Effect from "effect/Effect"
import { NAMES_STATE } from "../timers/StepTimers.ts"
import type { HandlerThread } from "./HandlerThread.ts"
import { applyUpdates } from "./metrics.ts"
import type { Answer, Job } from "./protocol.ts"
import { type Costs, type Expected, Round } from "./Round.ts"

/** A quicker call costs the main thread less to make than to send away and take back. */
const MIN_CALL_MILLIS = 0.01

/** After a round of such calls, the main thread does this many batches alone, and then measures again. */
const BATCHES_ALONE = 200

/** Before any call has been timed. */
const FIRST_COSTS: Costs = { callMillis: 1, inputMillis: 0 }

/**
 * Whether a call's whole state can go to another thread with its input. A sorted state is read while the call runs, and
 * a step that joins its own table must see its own writes there. With `concurrency`, calls overlap on the main thread.
 */
export const canUseThreads = ({ code, tables }: Plan.Step): boolean =>
  code?.concurrency === 1 &&
  tables.every(({ sorted }) => sorted === undefined) &&
  new Set(tables.map(({ path }) => path)).size === tables.length

/** A call that does again what another thread's call has done, without running the handler. */
class AnsweredCall extends Batch.Call {
  declare answer: NonNullable<Answer>
  declare slots: ReadonlyArray<Batch.Slot | undefined>

  override start(): Effect.Effect<unknown, unknown, unknown> {
    const [, , , , metrics] = this.answer
    if (metrics === undefined) return this.#repeat()
    return Effect.withFiber(({ context }) => (applyUpdates(metrics, context) ? this.#repeat() : super.start()))
  }

  #repeat(): Effect.Effect<void> {
    const { parents, slots } = this
    const [rows, messages, timers] = this.answer
    const [{ key }] = parents
    slots.forEach((slot, at) => {
      if (slot !== undefined && !Batch.isSameState(slot.row, rows[at])) this.write(slot, rows[at])
    })
    for (const [streamId, row, eventMillis] of messages)
      this.keepMessage(parents, { streamId, row, eventMillis, distribute: true, idSuffix: undefined })
    for (const [name, streamId, triggerMillis, eventMillis] of timers)
      this.keepTimer(parents, { streamId, key, triggerMillis, eventMillis, name } as Batch.OutputTimer)
    return Effect.void
  }
}

/**
 * Has other threads make a share of a step's calls, without changing its results. A call depends only on its input, its
 * state and the watermarks. So when the schedule reaches an input, another thread's answer counts if it started from the
 * same three. Otherwise the main thread makes the call itself.
 */
export class ThreadedCalls {
  readonly #step: Plan.Step
  readonly #scope: Batch.Scope
  readonly #threads: ReadonlyArray<HandlerThread>
  readonly #states: Job["states"]
  readonly #slotsOf: ReadonlyArray<(input: Batch.Input) => Batch.Slot | undefined>
  #round: Round | undefined
  #costs = FIRST_COSTS
  #batchesAlone = 0

  constructor(step: Plan.Step, scope: Batch.Scope, threads: ReadonlyArray<HandlerThread>) {
    this.#step = step
    this.#scope = scope
    this.#threads = threads
    // The index of named timers is the engine's own, and no handler reaches it.
    this.#states = step.tables
      .filter(({ stateName }) => stateName !== NAMES_STATE)
      .map((table) => {
        const name = table.stateName
        return { name, schema: scope.states.get(name)!.schema, isWritten: Plan.isWritten(table) }
      })
    this.#slotsOf = this.#states.map(({ name, isWritten }) => (input) => {
      const key = isWritten ? input.key : scope.bindings.joinKey(name)(input)
      return key && scope.states.get(name)!.slot(key)
    })
  }

  /** Once a batch has loaded its state: sends calls away, unless an earlier batch has left some of these to be taken. */
  begin(inputs: ReadonlyArray<Batch.Input>, expect: () => ReadonlyArray<Expected>, maxBytes: number): void {
    const last = this.#round
    if (last !== undefined) {
      if (inputs.length === 0 || inputs.some((input) => last.has(input))) return
      last.cancel()
      this.#round = undefined
      this.#costs = last.costs
      if (last.costs.callMillis < MIN_CALL_MILLIS) this.#batchesAlone = BATCHES_ALONE
    }
    if (inputs.length < 2) return
    if (this.#batchesAlone > 0) return void this.#batchesAlone--
    const { id: stepId, code } = this.#step
    const states = this.#states
    this.#round = new Round(expect(), {
      stepId,
      states,
      maxBytes,
      threads: this.#threads.filter(({ isAlive }) => isAlive),
      rowsOf: (input) => this.#slotsOf.map((slotOf) => slotOf(input)?.row ?? null),
      goesByKey: !code!.isPure,
      costs: { ...this.#costs, callMillis: Math.max(MIN_CALL_MILLIS, this.#costs.callMillis) },
    })
  }

  /** Gives what to wait for, if the input's answer is still to come. */
  awaiting(input: Batch.Input): Effect.Effect<void> | undefined {
    return this.#round?.awaiting(input)
  }

  /** Gives a call that needs no handler, if there is an answer for the input and it is still right. */
  take(kind: Batch.Kind, input: Batch.Input, watermarks: Batch.Watermarks): Batch.Call | undefined {
    const remote = this.#round?.take(input)
    if (!remote?.answer) return undefined
    const call = new AnsweredCall(this.#scope, kind, [input], watermarks)
    call.answer = remote.answer
    call.watermarksSeen = remote.answer[3]
    call.slots = this.#slotsOf.map((slotOf) => slotOf(input))
    const hasSameState = call.slots.every((slot, at) => Batch.isSameState(slot?.row ?? null, remote.rows[at]))
    return hasSameState && call.holdsUnder(remote.watermarks) ? call : undefined
  }
}
