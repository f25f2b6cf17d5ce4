// The oracle. It makes the committed calls again, over plain maps and lists, and checks that every input occurs once.
// It takes the order of the calls, their times and their watermarks from the engine, and nothing else.
import { Cell, type TableSchema } from "@weir/core"
import { Batch, type Plan } from "@weir/core/unstable"
import type { Interceptor } from "@weir/runtime/unstable"
import type { Yson } from "@weir/yson"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import { START_MILLIS } from "../startTime.ts"
import { changesOf, resultText, type StateRow } from "./calls.ts"
import { difference } from "./difference.ts"
import { EntryLog, type EntryWrite } from "./EntryLog.ts"
import { Finding, notExactlyOnce } from "./Finding.ts"
import { runAttempt } from "./hosting.ts"
import { type Handled, isHandled, type Read } from "./Journal.ts"
import type { Loop } from "./Loop.ts"
import { letterLine, LETTERS_PART, type Outcome, TIMERS_PART } from "./Outcome.ts"
import type { Partition } from "./Scenario.ts"
import { SortedTables } from "./SortedTables.ts"
import { hasBadTime, Streams } from "./Streams.ts"
import type { Subject } from "./Subject.ts"
import { Tables } from "./Tables.ts"
import { inputText } from "./text.ts"
import { Timers } from "./Timers.ts"
import type { World } from "./World.ts"

/** The start of a run, and about a year later with every smaller unit changed too. */
const PROBED_TIMES = [START_MILLIS, START_MILLIS + Duration.toMillis({ days: 400, hours: 1, minutes: 1, seconds: 7 })]

const asMap = ({ columns }: TableSchema.TableSchema, row: Cell.Row): Yson.Dictionary =>
  new Map(columns.map(({ name, type }, index) => [name, Cell.toYson(type)(row[index])]))

const checking = <A>(run: () => A): Effect.Effect<A, Finding> =>
  Effect.suspend(() => {
    try {
      return Effect.succeed(run())
    } catch (error) {
      return error instanceof Finding ? Effect.fail(error) : Effect.die(error)
    }
  })

const outsideState = ({ step, inputs: [first, ...others] }: Handled, lines: string): Finding => {
  const inputs = `the ${inputText(step, first)}${others.length > 0 ? ` and ${others.length} more` : ""}`
  const message =
    `"${step.id}" keeps state outside Weir, or reads something that changes, such as Date.now() or Math.random().\n` +
    `Given ${inputs} again, with the same state, Clock and Random, it does something else:\n${lines}`
  return new Finding({ reason: "OutsideState", message })
}

/** Only the last attempt at a call is replayed, so the replay neither retries nor splits a list. */
const forOneAttempt = (code: Interceptor.StepCode): Interceptor.StepCode => {
  const { computation, setup } = code.bindings
  const failurePolicy = { timeout: computation.failurePolicy?.timeout }
  return { ...code, bindings: Result.getOrThrow(Batch.bind({ ...computation, failurePolicy }, setup)) }
}

/** A call that was made again. Its changes to state have not been applied. */
interface Repeated {
  readonly call: Batch.Call
  readonly entryLog: EntryLog
  readonly changes: ReadonlyArray<StateRow>
  readonly writes: ReadonlyArray<EntryWrite>
  readonly result: ReadonlyArray<string>
}

export class Replay {
  readonly #world: World
  readonly #loop: Loop
  readonly #hanging: Set<string>
  readonly #codes: ReadonlyMap<string, Interceptor.StepCode>
  readonly #attemptCodes: ReadonlyMap<string, Interceptor.StepCode>
  readonly #streams: Streams
  readonly #tables: Tables
  readonly #sorted: SortedTables
  readonly #timers = new Timers()
  readonly #positions = new Map<Partition, number>()
  readonly #visits = new Set<string>()
  readonly #letters: Array<string> = []

  /** `codes` has each step's code, by its id. */
  constructor(subject: Subject, world: World, loop: Loop, codes: ReadonlyMap<string, Interceptor.StepCode>) {
    this.#world = world
    this.#loop = loop
    this.#hanging = subject.hanging
    this.#codes = codes
    this.#attemptCodes = new Map([...codes].map(([id, code]) => [id, forOneAttempt(code)]))
    this.#streams = new Streams(subject.plan)
    this.#tables = new Tables(subject.tables)
    this.#sorted = new SortedTables(subject.tables)
  }

  run(): Effect.Effect<void, Finding> {
    return Effect.gen({ self: this }, function* () {
      for (const [index, entry] of this.#world.history.entries.entries()) {
        this.#streams.entry = index
        if (!isHandled(entry)) {
          yield* checking(() => this.#read(entry))
          continue
        }
        const states = yield* checking(() => this.#begin(entry))
        const { call, entryLog, changes, writes, result } = yield* this.#call(entry, states, entry.shownWatermarks)
        const wrong = entryLog.firstWrongRead
        if (wrong !== undefined) return yield* notExactlyOnce(`"${entry.step.id}" is shown ${wrong}.`)
        const lines = difference(["at first", entry.result], ["the second time", result], { inOrder: true })
        if (lines !== undefined) return yield* outsideState(entry, lines)
        if (entry.readings.has("clockWatermark") && (yield* this.#showsClock(entry))) entry.readings.add("clock")
        if (!this.#apply(entry, call)) continue
        this.#tables.apply(changes)
        for (const { slot, row } of writes) slot.row = row
      }
    })
  }

  /** For a complete run: compares what it has left with the replay. */
  compare(observed: Outcome): Effect.Effect<void, Finding> {
    return checking(() => {
      for (const partition of this.#world.scenario.partitions) this.#checkPosition(partition, partition.rows.length)
      this.#streams.checkDrained()
      for (const [id, rows] of this.#world.published) this.#streams.checkPublished(id, rows)
      const check = (part: string, lines: ReadonlyArray<string>): void => {
        const found = difference(["in the run", observed.get(part)!], ["in the replay", lines], { inOrder: false })
        if (found !== undefined)
          throw notExactlyOnce(`${part} is not that of a replay of what was committed:\n${found}`)
      }
      for (const [part, lines] of [...this.#tables.parts, ...this.#sorted.parts]) check(part, lines)
      check(TIMERS_PART, this.#timers.lines)
      check(LETTERS_PART, this.#letters)
      this.#timers.checkFired()
    })
  }

  #checkPosition(partition: Partition, position: number): void {
    const right = this.#positions.get(partition) ?? 0
    if (position < right) throw notExactlyOnce(`Row ${position + 1} of ${partition.name} is committed twice.`)
    if (position > right) throw notExactlyOnce(`Row ${right + 1} of ${partition.name} is lost.`)
  }

  #read(read: Read): void {
    this.#checkPosition(read.partition, read.from)
    this.#positions.set(read.partition, read.to)
    this.#streams.read(read)
  }

  /** Checks all that the call was given, and gives its state. */
  #begin(entry: Handled): Map<string, Batch.StateSlots> {
    const { step, kind, inputs } = entry
    for (const input of inputs) {
      if (kind === "message") this.#streams.take(entry, input as Batch.Message)
      if (kind !== "visit") continue
      const name = `${step.id} ${input.id}`
      if (this.#visits.has(name)) throw notExactlyOnce(`The ${inputText(step, input)} comes twice in one pass.`)
      this.#visits.add(name)
    }
    this.#timers.check(entry)
    if (entry.sawWatermarks && !entry.shownWatermarks.looksLike(entry.watermarks)) {
      throw notExactlyOnce(`"${step.id}" is shown the wrong watermarks for the ${inputText(step, inputs[0])}.`)
    }
    return this.#tables.slotsFor(entry)
  }

  #call(
    entry: Handled,
    states: ReadonlyMap<string, Batch.StateSlots>,
    watermarks: Batch.Watermarks,
  ): Effect.Effect<Repeated> {
    return Effect.gen({ self: this }, function* () {
      const { step, kind, inputs, label, startedAt } = entry
      const { bindings, services } = this.#attemptCodes.get(step.id)!
      const entryLog = new EntryLog(entry.entryLog)
      const start = (call: Batch.Call) =>
        runAttempt(call, { label, readings: new Set(), entryLog }, this.#loop, this.#hanging)
      const call = new Batch.Call(
        new Batch.Scope(bindings, states, { keepsDeadLetters: true, sorted: this.#sorted.slotsOf(step), start }),
        kind,
        inputs,
        watermarks,
      )
      if (startedAt > this.#loop.now) yield* this.#loop.sleep(startedAt - this.#loop.now)
      // Concurrent calls overlap, so the clock may have to go back.
      this.#loop.now = startedAt
      const calls = [call]
      const lane = Batch.runLane({ next: () => calls.pop(), done: () => undefined })
      yield* Effect.provideContext(
        Effect.provideService(lane, Batch.ChecksCopies, true),
        services,
      ) as Effect.Effect<void>
      const [changes, writes] = [changesOf(call, entry.shownStates), entryLog.writesOf(call)]
      for (const { slot, replaced } of writes.toReversed()) slot.row = replaced
      return { call, entryLog, changes, writes, result: resultText(step, call, changes, writes) }
    })
  }

  /** Most handlers only compare a watermark with their rows' times. This finds those whose result changes with the clock. */
  #showsClock(entry: Handled): Effect.Effect<boolean> {
    return Effect.gen({ self: this }, function* () {
      const { streamIds, eventMillis, systemMillis } = entry.shownWatermarks
      for (const clock of PROBED_TIMES) {
        const moved = eventMillis.map((millis) => (millis >= START_MILLIS ? clock : millis))
        const watermarks = new Batch.Watermarks(streamIds, moved, systemMillis)
        const { result } = yield* this.#call(entry, this.#tables.slotsFor(entry), watermarks)
        if (result.join("\n") !== entry.result.join("\n")) return true
      }
      return false
    })
  }

  /** Sends the call's messages and sets its timers. Gives `false` if a source refuses them. */
  #apply(entry: Handled, { kind, parents, cause, aside, groups }: Batch.Call): boolean {
    const { step, endedAt } = entry
    if (aside !== undefined) this.#setAside(step, kind, parents[0], aside.reason)
    if (cause !== undefined) {
      this.#setAside(step, kind, parents[0], Batch.describeCause(cause))
      const letter = Batch.deadLetterGroup(this.#codes.get(step.id)!.bindings, { kind, parents, cause })
      for (const message of letter?.messages ?? []) this.#streams.send(entry, message)
    }
    if (groups.some(({ messages }) => messages.some((message) => hasBadTime(step, message, endedAt)))) {
      this.#setAside(step, "row", parents[0], "")
      return false
    }
    for (const { messages, timers } of groups) {
      for (const message of messages) this.#streams.send(entry, message)
      for (const change of timers) this.#timers.change(step, change)
    }
    return true
  }

  #setAside(step: Plan.Step, kind: Batch.Kind | "row", input: Batch.Input, error: string): void {
    const { streamId, key, row, triggerMillis = null } = input as Batch.Input & Partial<Batch.Message & Batch.Timer>
    const payload = row ? asMap(step.inputs.get(streamId)!, row) : null
    const letter = { computationId: step.id, kind, streamId, payload, triggerMillis, error }
    this.#letters.push(letterLine({ ...letter, key: asMap(key.layout.plainSchema, key.plain) }))
  }
}
