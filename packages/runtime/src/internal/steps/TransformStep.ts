import { type Cell, Key } from "@weir/core"
import { Batch, KeyMap, type Plan } from "@weir/core/unstable"
import * as Effect from "effect/Effect"
import type { StoreError } from "../../Errors.ts"
import type { States } from "../state/States.ts"
import { DueTimer } from "../timers/TimerQueue.ts"
import { bytesOf, rowsOf } from "../state/callSizes.ts"
import type { Expected } from "../threads/Round.ts"
import type { ThreadedCalls } from "../threads/ThreadedCalls.ts"
import { EarlyCalls } from "./EarlyCalls.ts"
import type { EventQueue } from "./EventQueue.ts"
import { type Event, justBefore, Message } from "./events.ts"
import { failThrown, type HandlerRunner } from "./HandlerRunner.ts"
import type { KeyGuard } from "./KeyGuard.ts"
import { prepare, preview, type PreviewOptions } from "./preview.ts"
import { kindOf, Schedule, type ScheduleParts } from "./Schedule.ts"
import type { Stage, StepError, Turn } from "./Stage.ts"
import type { Levels } from "./StepClock.ts"
import { NO_MESSAGES, type StepOutputs } from "./StepOutputs.ts"

export interface TransformParts extends ScheduleParts {
  readonly step: Plan.Step
  readonly keys: Key.Layout
  readonly states: States
  readonly outputs: StepOutputs
  /** Unset for a passthrough. */
  readonly runner: HandlerRunner | undefined
  readonly guard: KeyGuard | undefined
  /** Set if other threads make some of its calls. */
  readonly threads: ThreadedCalls | undefined
}

/** A batch that has loaded nothing moves changed rows into the state cache this often, while the CPU still has them at hand. */
const CALLS_BETWEEN_KEEPS = 64

/**
 * A step that reads streams. A batch handles inputs one by one. At the first whose state is not in memory, it loads that
 * of all the coming inputs with one call to the store.
 */
export class TransformStep implements Stage, Batch.Lane {
  readonly parts: TransformParts
  /** What it has handled since it was loaded. */
  readonly counts = { messages: 0, lateMessages: 0, timers: 0, visits: 0 }
  readonly #schedule: Schedule
  readonly #keyOf: ReadonlyArray<(row: Cell.Row) => Key.Key>
  readonly #early: EarlyCalls | undefined
  /** Whether it always loads first, since it needs to know its coming inputs. */
  readonly #looksAhead: boolean
  #turn!: Turn
  #isLoaded = false
  #calls = 0
  /** How many more messages the batch may take, and how many event-time timers and visits. */
  #messagesLeft = 0
  #othersLeft = 0
  /** What the next input has to wait for: its state, or a call that is made ahead of its turn. */
  #awaited: Effect.Effect<void, StoreError> | undefined
  /** The events that have left the inbox for the call under way. They are passed on before its outputs. */
  #taken: Array<Event> = []
  /** Whether there are any, counting the messages that no later stage reads, which need not be kept. */
  #hasTaken = false

  constructor(parts: TransformParts) {
    const { step, keys, runner } = parts
    const { concurrency = 1, failurePolicy } = step.code ?? {}
    this.parts = parts
    this.#schedule = new Schedule(parts)
    this.#keyOf = [...step.inputs.values()].map((schema) => Key.extractor(keys, schema))
    this.#early = concurrency > 1 ? new EarlyCalls(runner!, concurrency, Boolean(failurePolicy?.deadLetter)) : undefined
    this.#looksAhead = concurrency > 1 || parts.threads !== undefined || runner?.takesLists === true
  }

  get step(): Plan.Step {
    return this.parts.step
  }

  get isIdle(): boolean {
    return this.#schedule.isIdle
  }

  run(turn: Turn): Effect.Effect<boolean, StepError> {
    return this.parts.next.isFull ? Effect.succeed(false) : failThrown(this.#runBatch(turn))
  }

  // With `Effect.gen` on each call, V8 would keep every batch until its next full collection.
  readonly #runBatch = Effect.fnUntraced({ self: this }, function* (turn: Turn): Effect.fn.Return<boolean, StoreError> {
    const { states, runner } = this.parts
    const before = this.#progress
    this.#turn = turn
    this.#messagesLeft = this.#othersLeft = this.#batchRows
    this.#isLoaded = false
    yield* this.#schedule.begin(turn.nowMillis, this.#batchRows)
    yield* this.#looksAhead ? this.#load() : states.load([], turn.nowMillis)

    if (runner === undefined) this.#passThrough()
    else yield* runner.run(Batch.runLane(this))
    while (this.#awaited !== undefined) {
      yield* this.#awaited
      yield* runner!.run(Batch.runLane(this))
    }
    states.keep()
    return this.#progress > before
  })

  /** Loads the state of the rest of the batch. */
  readonly #load = Effect.fnUntraced({ self: this }, function* (): Effect.fn.Return<void, StoreError> {
    const { states, guard, threads } = this.parts
    const inputs: Array<Batch.Input> = []
    let messages = 0
    this.#preview((input) => {
      if (input instanceof Message) messages++
      if (guard === undefined || guard.admits(input.key)) inputs.push(input)
    })
    this.#messagesLeft = Math.min(this.#messagesLeft, messages)
    this.#isLoaded = true
    yield* states.load(inputs, this.#turn.nowMillis)
    threads?.begin(inputs, () => this.#expected(undefined), this.#turn.budget.bytesLeft)
  })

  /** Gives the batch function its next call. */
  next(): Batch.Call | undefined {
    const { runner, clock, threads } = this.parts
    this.#awaited = undefined
    for (let input = this.#peek(); input !== undefined; input = this.#peek()) {
      const kind = kindOf(input)
      const { watermarks } = clock
      if (runner!.takesList(kind)) return runner!.call(kind, this.#takeList(input), watermarks)
      if ((this.#awaited = threads?.awaiting(input)) !== undefined) return undefined
      if (this.#early === undefined) {
        this.#take(input)
        return threads?.take(kind, input, watermarks) ?? runner!.call(kind, [input], watermarks)
      }
      const call = this.#early.take(input, watermarks)
      if (call === undefined) return void (this.#awaited = Effect.suspend(() => this.#runAhead(input)))
      this.#take(input)
      this.done(call)
    }
    return undefined
  }

  /** Makes a call take effect: it sets the timers and sends the outputs. Its state is in the slots already. */
  done(call: Batch.Call): void {
    const { runner, outputs, clock } = this.parts
    let messages: ReadonlyArray<Message> = NO_MESSAGES
    for (const group of runner!.accept(call, clock.watermarks)) {
      for (const change of group.timers) this.#schedule.changeTimer(change)
      try {
        messages = outputs.withGroup(messages, group, this.#turn.nowMillis)
      } catch (error) {
        throw outputs.errorFor(group.parents[0], error)
      }
    }
    this.#send(messages)
    this.#turn.budget.spend(bytesOf(call), rowsOf(call))
    if (!this.#isLoaded && ++this.#calls % CALLS_BETWEEN_KEEPS === 0) this.parts.states.keep()
  }

  /** For a step in a loop, whose batches are single rows: brings the state of these messages into the cache. */
  prefetch(queue: EventQueue): Effect.Effect<void, StoreError> {
    const { position, clock, states, guard } = this.parts
    const keys: Array<Key.Key> = []
    const most = this.#batchRows
    for (let at = 0; at < queue.size && keys.length < most; at++) {
      const event = queue.at(at)
      if (!(event instanceof Message) || event.route.readers[position] === undefined) continue
      const key = this.#keyOf[clock.streamIds.indexOf(event.streamId)](event.row)
      if (guard === undefined || guard.admits(key)) keys.push(key)
    }
    return states.prefetch(keys)
  }

  /** Hands a dead letter to its handler again, outside the schedule. */
  replay(kind: Batch.Kind, input: Batch.Input, turn: Turn): Effect.Effect<void, StepError> {
    return Effect.gen({ self: this }, function* () {
      const { states, runner, guard, clock, outputs } = this.parts
      this.#turn = turn
      this.#early?.clear()
      yield* this.#schedule.begin(turn.nowMillis, 0)
      if (kind === "message" && guard?.admits(input.key) === false) return guard.reject(input as Batch.Message)
      if (runner === undefined) return outputs.send(this.#copiesOf(input as Batch.Message))
      const calls = [runner.call(kind, [input], clock.watermarks)]
      yield* states.load([input], turn.nowMillis)
      yield* runner.run(Batch.runLane({ next: () => calls.pop(), done: (call) => this.done(call) }))
      states.keep()
    }).pipe(failThrown)
  }

  get #progress(): number {
    const { messages, timers, visits } = this.counts
    return messages + timers + visits + this.#schedule.passed
  }

  get #batchRows(): number {
    return Math.min(this.step.batchRows, this.parts.states.maxKeys)
  }

  #preview(visit: PreviewOptions["visit"]): void {
    const [rows, bytes] = [this.#batchRows, this.step.batchBytes]
    preview(this.parts, { rows, bytes, nowMillis: this.#turn.nowMillis, keyOf: this.#keyOf, visit })
  }

  /** The next input, if it belongs to this batch and its state is in memory. */
  #peek(): Batch.Input | undefined {
    const { states, guard, clock } = this.parts
    while (true) {
      const input = this.#schedule.peek()
      if (input === undefined || (this.#turn.budget.isSpent && !this.#early?.has(input))) return undefined
      const isMessage = input instanceof Message
      if ((isMessage ? this.#messagesLeft : this.#othersLeft) <= 0) return undefined
      if (isMessage && !this.#isLoaded) prepare(input, clock.streamIds, this.#keyOf, clock.levels)
      if (!isMessage || guard === undefined || guard.admits(input.key)) {
        if (this.#isLoaded) return isMessage || states.has(input) ? input : undefined
        return states.hasAll(input) ? input : void (this.#awaited = this.#load())
      }
      guard.reject(input)
      this.#take(input)
      this.#send([])
    }
  }

  #take(input: Batch.Input): Batch.Input {
    const { counts } = this
    this.#schedule.take(input)
    if (input instanceof Message) {
      this.#messagesLeft--
      this.#hasTaken = true
      if (input.route.last > this.parts.position) this.#taken.push(input)
      counts.messages++
      if (input.isLate) counts.lateMessages++
    } else if (input instanceof DueTimer) {
      if (input.queue.stream.timeType === "event_time") this.#othersLeft--
      counts.timers++
    } else {
      this.#othersLeft--
      counts.visits++
    }
    return input
  }

  /** The inputs for a batch handler: as many of one kind as can be handled with no other input in between. */
  #takeList(first: Batch.Input): Array<Batch.Input> {
    const { step, position, inbox, states, guard } = this.parts
    const list = [this.#take(first)]
    this.#early?.clear()
    if (!(first instanceof Message)) {
      // The call for a timer may move or cancel its key's next one, so a list has each key only once.
      const byKey = KeyMap.make<Batch.Input>()
      byKey.set(first)
      while (this.#othersLeft > 0) {
        const input = first instanceof DueTimer ? this.#schedule.peekTimer() : this.#schedule.peekVisit()
        if (input === undefined || !states.has(input)) break
        if (input instanceof DueTimer && byKey.get(input.key) !== undefined) break
        byKey.set(input)
        list.push(this.#take(input))
      }
      return list
    }
    // A timer that this very call sets may be due at the next watermark.
    const endsAtWatermark = step.timers.some(({ timeType }) => timeType === "event_time")
    for (let event = inbox.first; event !== undefined && this.#messagesLeft > 0; event = inbox.first) {
      const isOwn = event.route.readers[position] !== undefined
      if (isOwn && (event instanceof Message ? guard?.admits(event.key) === false : endsAtWatermark)) break
      if (isOwn && event instanceof Message) list.push(this.#take(event))
      else this.#taken.push(inbox.shift())
    }
    return list
  }

  #send(messages: ReadonlyArray<Message>): void {
    const { clock, outputs } = this.parts
    if (this.#hasTaken) {
      this.#hasTaken = false
      // Timers downstream must fire before these outputs, but none of the outputs may become late by that.
      if (clock.awaitsRow) {
        clock.advanceOutputs(justBefore(messages.reduce((time, each) => Math.min(time, each.eventMillis), Infinity)))
      }
    }
    if (this.#taken.length > 0) {
      for (const event of this.#taken) this.#schedule.passOn(event)
      this.#taken = []
    }
    outputs.send(messages)
  }

  #passThrough(): void {
    for (let input = this.#peek(); input !== undefined; input = this.#peek()) {
      this.#take(input)
      this.#send(input instanceof Message ? this.#copiesOf(input) : [])
    }
  }

  #copiesOf(message: Batch.Message): Array<Message> {
    const { outputs } = this.parts
    const copies: Array<Message> = []
    try {
      outputs.addCopies(message, this.#turn.nowMillis, copies)
    } catch (error) {
      throw outputs.errorFor(message, error)
    }
    return copies
  }

  /** Starts early calls for `first`, which is certain to come next, and for the inputs that are expected after it. */
  #runAhead(first: Batch.Input): Effect.Effect<void> {
    return this.#early!.run(this.#expected(first), this.#turn.budget)
  }

  /** The coming inputs whose state is loaded, up to the first that a batch handler takes. */
  #expected(first: Batch.Input | undefined): Array<Expected> {
    const { clock, timers, states, runner, guard } = this.parts
    const dueAt = (levels: Levels): Array<number> => timers.queues.map((_, index) => clock.dueThrough(index, levels))
    let [watermarks, dueThrough] = [clock.watermarks, dueAt(clock.levels)]
    const expected: Array<Expected> = first ? [{ kind: kindOf(first), input: first, watermarks, dueThrough }] : []
    let [messagesLeft, seenVersion, isOpen] = [this.#messagesLeft, 0, true]
    this.#preview((input, levels, version) => {
      const kind = kindOf(input)
      const isLoaded = kind === "message" ? messagesLeft-- > 0 : states.has(input)
      const isPastWatermark =
        this.#early?.staysWithinWatermark === true &&
        (version > 0 || (input as Partial<DueTimer>).triggerMillis !== (first as Partial<DueTimer>).triggerMillis)
      isOpen &&= isLoaded && !runner!.takesList(kind) && !isPastWatermark
      if (!isOpen || input === first || guard?.admits(input.key) === false) return
      if (version > seenVersion)
        [watermarks, dueThrough, seenVersion] = [clock.watermarksAt(levels), dueAt(levels), version]
      expected.push({ kind, input, watermarks, dueThrough })
    })
    return expected
  }
}
