// In a handler thread: makes a job's calls through the batch function, on state that came with the job.
import type { Key } from "@weir/core"
import { Batch, Plan } from "@weir/core/unstable"
import * as Effect from "effect/Effect"
import * as Metric from "effect/Metric"
import { EarlyTimers } from "../timers/EarlyTimers.ts"
import { bytesOf } from "../state/callSizes.ts"
import { MetricRecorder, type MetricUpdate } from "./metrics.ts"
import { type Answer, ANSWER_MILLIS, type Answers, type Job, type StateRows, type Task } from "./protocol.ts"

/** One key's tasks so far. */
interface Chain {
  readonly key: Key.Key
  readonly timers: EarlyTimers
  rows: StateRows | undefined
  /** Set once a task has no answer, since the state of the later ones is then unknown. */
  isClosed: boolean
}

const answerOf = (
  { messages, timers, watermarksSeen }: Batch.Call,
  rows: StateRows,
  metrics: ReadonlyArray<MetricUpdate> | undefined,
): Answer => [
  rows,
  messages.map(({ streamId, row, eventMillis }) => [streamId, row, eventMillis]),
  timers.map((timer) =>
    timer.triggerMillis === undefined
      ? [timer.name]
      : [timer.name, timer.streamId, timer.triggerMillis, timer.eventMillis],
  ),
  watermarksSeen,
  metrics,
]

class JobLane implements Batch.Lane {
  readonly metrics = new MetricRecorder()
  readonly #job: Job
  readonly #send: (answers: Answers) => void
  readonly #keys: Key.Layout
  readonly #scope: Batch.Scope
  readonly #chains = new Map<number, Chain>()
  readonly #began = performance.now()
  /** Those of the call under way, which can reach only its own key. */
  #slots: ReadonlyArray<Batch.Slot> = []
  #chain!: Chain
  #nextTask = 0
  #calls = 0
  #bytes = 0
  #answers: Array<Answer> = []
  #sentAt = this.#began

  constructor(job: Job, step: Plan.Step, bindings: Batch.Bindings, send: (answers: Answers) => void) {
    const states = job.states.map(({ name, schema }, at) => [name, { schema, slot: () => this.#slots[at] }] as const)
    this.#job = job
    this.#send = send
    this.#keys = Plan.keysOf(step)
    this.#scope = new Batch.Scope(bindings, new Map(states), { keepsDeadLetters: true, triesOnce: true })
  }

  next(): Batch.Call | undefined {
    const { tasks, maxBytes, isCancelled } = this.#job
    while (this.#nextTask < tasks.length && this.#bytes < maxBytes && Atomics.load(isCancelled, 0) === 0) {
      const call = this.#callFor(tasks[this.#nextTask++])
      if (call !== undefined) return call
      this.#answers.push(null)
    }
    return undefined
  }

  done(call: Batch.Call): void {
    const chain = this.#chain
    chain.rows = this.#slots.map(({ row }) => row)
    chain.timers.note(call)
    const { updates, wasRead } = this.metrics.take()
    // An answer has no room for a typed error, a dead letter, or outputs that name other parents than the call's.
    chain.isClosed = call.cause !== undefined || call.aside !== undefined || call.laterGroups.length > 0
    // Only the main thread has the values of metrics, so it repeats a call that has asked for one.
    chain.isClosed ||= wasRead
    this.#answers.push(chain.isClosed ? null : answerOf(call, chain.rows, updates))
    this.#calls++
    this.#bytes += bytesOf(call)
    if (performance.now() - this.#sentAt >= ANSWER_MILLIS) this.flush(false)
  }

  flush(isLast: boolean): void {
    this.#sentAt = performance.now()
    const callMillis = (this.#sentAt - this.#began) / Math.max(1, this.#calls)
    this.#send({ type: "answers", jobId: this.#job.id, answers: this.#answers, callMillis, isLast })
    this.#answers = []
  }

  #callFor(task: Task): Batch.Call | undefined {
    const [number, kind, id, streamId, plain, eventMillis, systemMillis, isLate, ...rest] = task
    const [row, triggerMillis, name, given, eventWatermarks, systemWatermarks, dueThrough] = rest
    const chain = this.#chainOf(number, plain)
    if ((chain.isClosed ||= !chain.timers.isStillNext(kind, dueThrough))) return undefined
    const { key, rows = given } = (this.#chain = chain)
    this.#slots = this.#job.states.map(({ isWritten }, at) => ({ key, row: isWritten ? rows[at] : given[at] }))
    const input = { id, streamId, key, eventMillis, systemMillis, isLate, row, triggerMillis, name }
    const watermarks = new Batch.Watermarks(this.#job.streamIds, eventWatermarks, systemWatermarks)
    return new Batch.Call(this.#scope, kind, [input], watermarks)
  }

  #chainOf(number: number, plain: Key.Key["plain"]): Chain {
    let chain = this.#chains.get(number)
    if (chain === undefined) {
      const timers = new EarlyTimers(this.#scope.bindings.setup.timerStreams)
      this.#chains.set(number, (chain = { key: this.#keys.fromPlain(plain), timers, rows: undefined, isClosed: false }))
    }
    return chain
  }
}

/** The last answers are sent however it ends, since the main thread waits for them. */
export const runJob = (
  job: Job,
  step: Plan.Step,
  bindings: Batch.Bindings,
  send: (answers: Answers) => void,
): Effect.Effect<void, never, unknown> => {
  const lane = new JobLane(job, step, bindings, send)
  return Effect.ensuring(
    Effect.provideService(Batch.runLane(lane), Metric.MetricRegistry, lane.metrics),
    Effect.sync(() => lane.flush(true)),
  )
}
