import type { Key } from "@weir/core"
import { type Batch, KeyMap } from "@weir/core/unstable"
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import type { HandlerThread } from "./HandlerThread.ts"
import { type Answer, ANSWER_MILLIS, type Answers, type Job, type StateRows, type Task } from "./protocol.ts"

/** An input that is expected, with the watermarks that it is expected to see. */
export interface Expected {
  readonly kind: Batch.Kind
  readonly input: Batch.Input
  readonly watermarks: Batch.Watermarks
  /** For each timer stream: the timers up to this trigger may fire before it. */
  readonly dueThrough: ReadonlyArray<number>
}

/** The calls that one thread makes. */
interface Share {
  /** Unset for the main thread. */
  readonly thread: HandlerThread | undefined
  readonly tasks: Array<Task>
  readonly calls: Array<RemoteCall>
  answered: number
  /** When it should be done with them, counted from the start of the round. */
  busyUntil: number
}

/** One key's calls. */
interface Chain {
  readonly key: Key.Key
  readonly number: number
  readonly share: Share
  /** The state after the last of them that has been answered. */
  rows: StateRows | undefined
}

/** A call that another thread makes. */
export interface RemoteCall {
  readonly chain: Chain
  readonly watermarks: Batch.Watermarks
  /** Once it is answered: the state that it has started from. */
  rows: StateRows
  /** Unset until it has come. */
  answer: Answer | undefined
}

export interface RoundOptions extends Pick<Job, "stepId" | "states" | "maxBytes"> {
  readonly threads: ReadonlyArray<HandlerThread>
  readonly rowsOf: (input: Batch.Input) => StateRows
  /** Whether the calls of one key depend on each other. */
  readonly goesByKey: boolean
  readonly costs: Costs
}

/** What a round has measured, for dividing the next one. */
export interface Costs {
  /** The mean time of a call. */
  readonly callMillis: number
  /** What the main thread spends on each input besides that, wherever its call is made. */
  readonly inputMillis: number
}

/** How much of a round's own measurement goes into `inputMillis`. A commit or a collection may have disturbed it. */
const NEW_WEIGHT = 0.2

const taskOf = ({ kind, input, watermarks, dueThrough }: Expected, chain: number, rows: StateRows): Task => {
  const { row, triggerMillis, name } = input as Partial<Batch.Message & Batch.Timer>
  return [
    chain,
    kind,
    input.id,
    input.streamId,
    input.key.plain,
    input.eventMillis,
    input.systemMillis,
    input.isLate,
    row,
    triggerMillis,
    name,
    rows,
    watermarks.eventMillis,
    watermarks.systemMillis,
    dueThrough,
  ]
}

/** A batch's calls, divided among the threads by key, and the answers that have come back. */
export class Round {
  costs: Costs
  readonly #states: Job["states"]
  readonly #calls = new Map<Batch.Input, RemoteCall>()
  readonly #isCancelled = new Int32Array(new SharedArrayBuffer(4))
  readonly #hasNews = Latch.makeUnsafe(false)
  readonly #inputs: number
  readonly #ownCalls: number
  /** When the main thread would have begun, had it never waited for an answer. */
  #began: number

  constructor(expected: ReadonlyArray<Expected>, options: RoundOptions) {
    const { stepId, states, maxBytes, threads } = options
    this.costs = options.costs
    this.#states = states
    for (const share of this.#divide(expected, options)) {
      const { thread, tasks } = share
      if (thread === undefined || tasks.length === 0) continue
      const { streamIds } = expected[0].watermarks
      const job = {
        stepId,
        states,
        streamIds,
        tasks,
        maxBytes: maxBytes / threads.length,
        isCancelled: this.#isCancelled,
      }
      thread.submit(job, (answers) => this.#receive(share, answers))
    }
    this.#inputs = expected.length
    this.#ownCalls = expected.length - this.#calls.size
    this.#began = performance.now()
  }

  has(input: Batch.Input): boolean {
    return this.#calls.has(input)
  }

  /** If another thread has the input's call and has not answered, gives an Effect that ends when more answers come. */
  awaiting(input: Batch.Input): Effect.Effect<void> | undefined {
    const call = this.#calls.get(input)
    if (call === undefined || call.answer !== undefined) return undefined
    call.chain.share.thread!.poll()
    if (call.answer !== undefined) return undefined
    this.#hasNews.closeUnsafe()
    const since = performance.now()
    return Effect.map(this.#hasNews.await, () => void (this.#began += performance.now() - since))
  }

  take(input: Batch.Input): RemoteCall | undefined {
    const call = this.#calls.get(input)
    if (call !== undefined && this.#calls.delete(input) && this.#calls.size === 0) this.#measure()
    return call
  }

  cancel(): void {
    Atomics.store(this.#isCancelled, 0, 1)
  }

  /**
   * A new key goes to the thread that will be free first. The main thread takes the answers in the order of the inputs,
   * between its own calls, so the others must stay ahead of it by the time that an answer takes to arrive.
   */
  #divide(expected: ReadonlyArray<Expected>, { threads, rowsOf, goesByKey, costs }: RoundOptions): Array<Share> {
    const shares = [undefined, ...threads].map((thread): Share => {
      return { thread, tasks: [], calls: [], answered: 0, busyUntil: thread === undefined ? 0 : 2 * ANSWER_MILLIS }
    })
    const chains = KeyMap.make<Chain>(expected.length)
    expected.forEach((each, number) => {
      const { input, watermarks } = each
      let chain = chains.get(input.key)
      if (chain === undefined) {
        const share = shares.reduce((first, other) => (other.busyUntil < first.busyUntil ? other : first))
        chain = { key: input.key, number, share, rows: undefined }
        if (goesByKey) chains.set(chain)
      }
      const { share } = chain
      shares[0].busyUntil += costs.inputMillis
      share.busyUntil += costs.callMillis
      if (share.thread === undefined) return
      const call = { chain, watermarks, rows: rowsOf(input), answer: undefined }
      share.tasks.push(taskOf(each, chain.number, call.rows))
      share.calls.push(call)
      this.#calls.set(input, call)
    })
    return shares
  }

  #measure(): void {
    const { callMillis, inputMillis } = this.costs
    const measured = (performance.now() - this.#began - this.#ownCalls * callMillis) / this.#inputs
    const change = Math.min(callMillis, Math.max(0, measured)) - inputMillis
    this.costs = { callMillis, inputMillis: inputMillis + NEW_WEIGHT * change }
  }

  #receive(share: Share, { answers, callMillis, isLast }: Answers): void {
    for (const answer of answers) {
      const call = share.calls[share.answered++]
      const { chain, rows: sent } = call
      const left = chain.rows
      if (left !== undefined) call.rows = this.#states.map(({ isWritten }, at) => (isWritten ? left[at] : sent[at]))
      call.answer = answer
      chain.rows = answer?.[0]
    }
    if (isLast) for (const call of share.calls.slice(share.answered)) call.answer = null
    if (answers.length > 0) this.costs = { ...this.costs, callMillis }
    this.#hasNews.openUnsafe()
  }
}
