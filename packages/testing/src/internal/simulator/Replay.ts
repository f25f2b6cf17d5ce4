// The oracle. It runs the handlers again on the committed batches, over plain maps and lists, and checks that every
// input occurs once. It takes the batches' bounds, times and watermarks from the engine, and nothing else.
import { Cell, type TableSchema } from "@weir/core"
import { Batch, type Plan } from "@weir/core/unstable"
import type { Interceptor } from "@weir/runtime/unstable"
import type { Yson } from "@weir/yson"
import * as Effect from "effect/Effect"
import { difference } from "./difference.ts"
import { Finding, notExactlyOnce } from "./Finding.ts"
import { inputsOf, runBatch } from "./hosting.ts"
import type { Handled, Read } from "./Journal.ts"
import type { Loop } from "./Loop.ts"
import { letterLine, LETTERS_PART, type Outcome, outputPart, TIMERS_PART } from "./Outcome.ts"
import type { Partition } from "./Scenario.ts"
import { hasBadTime, Streams } from "./Streams.ts"
import type { Subject } from "./Subject.ts"
import { Tables } from "./Tables.ts"
import { inputText, responseText } from "./text.ts"
import { Timers } from "./Timers.ts"
import type { World } from "./World.ts"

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

const outsideState = ({ step, request }: Handled, lines: string): Finding => {
  const [first, ...others] = inputsOf(request)
  const inputs = `the ${inputText(step, first)}${others.length > 0 ? ` and ${others.length} more` : ""}`
  const message =
    `"${step.id}" keeps state outside Weir, or reads something that changes, such as Date.now() or Math.random().\n` +
    `Given ${inputs} again, with the same state, Clock and Random, it does something else:\n${lines}`
  return new Finding({ reason: "OutsideState", message })
}

export class Replay {
  readonly #world: World
  readonly #streams: Streams
  readonly #tables: Tables
  readonly #timers = new Timers()
  readonly #positions = new Map<Partition, number>()
  readonly #visits = new Set<string>()
  readonly #letters: Array<string> = []

  constructor({ plan, tables }: Subject, world: World) {
    this.#world = world
    this.#streams = new Streams(plan)
    this.#tables = new Tables(tables)
  }

  run(loop: Loop, processes: ReadonlyMap<string, Interceptor.Process>): Effect.Effect<void, Finding> {
    return Effect.gen({ self: this }, function* () {
      for (const [index, entry] of this.#world.history.entries.entries()) {
        this.#streams.entry = index
        if ("partition" in entry) {
          yield* checking(() => this.#read(entry))
          continue
        }
        const { step, labels, time } = entry
        const request = { ...entry.request, states: yield* checking(() => this.#begin(entry)) }
        if (time > loop.now) yield* loop.sleep(time - loop.now)
        const response = yield* runBatch(processes.get(step.id)!, request, labels)
        const again = responseText(step, request, response)
        const lines = difference(["at first", entry.response], ["the second time", again], { inOrder: true })
        if (lines !== undefined) return yield* outsideState(entry, lines)
        this.#apply(entry, response)
      }
    })
  }

  /** For a complete run: holds what it has left against the replay. */
  compare(observed: Outcome): Effect.Effect<void, Finding> {
    return checking(() => {
      for (const partition of this.#world.scenario.partitions) this.#checkPosition(partition, partition.rows.length)
      this.#streams.checkDrained()
      const check = (part: string, lines: ReadonlyArray<string>, inOrder = false): void => {
        const found = difference(["in the run", observed.get(part)!], ["in the replay", lines], { inOrder })
        if (found !== undefined)
          throw notExactlyOnce(`${part} is not that of a replay of what was committed:\n${found}`)
      }
      for (const [id, rows] of this.#streams.outputs) {
        const inOrder = this.#streams.isInOrder(id)
        const lines = rows.map(({ line }) => line)
        check(outputPart(id), lines, inOrder)
        const published = this.#world.published.get(id)!
        const early = rows.find(({ entry }, index) => inOrder && entry >= published[index].committed)
        if (early) throw notExactlyOnce(`The row ${early.line} of "${id}" is published before it is committed.`)
      }
      for (const [part, lines] of this.#tables.parts) check(part, lines)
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

  #read({ partition, from, to }: Read): void {
    const { inlet, rows, arrivals } = partition
    this.#checkPosition(partition, from)
    this.#positions.set(partition, to)
    for (let index = from; index < to; index++) {
      const eventTime = Math.floor(arrivals[index] / 1000)
      this.#streams.deliver(inlet.step, { streamId: inlet.sourceId, row: rows[index], eventTime })
    }
  }

  #begin(batch: Handled): Batch.Request["states"] {
    const { step, request } = batch
    for (const message of request.messages) this.#streams.take(step, message)
    this.#timers.fire(batch)
    for (const visit of request.visits ?? []) {
      const name = `${step.id} ${visit.id}`
      if (this.#visits.has(name)) throw notExactlyOnce(`The ${inputText(step, visit)} comes twice in one pass.`)
      this.#visits.add(name)
    }
    return this.#tables.statesFor(batch)
  }

  #apply({ step, time }: Handled, { groups, failures, changes }: Batch.Response<unknown>): void {
    const bad = groups.filter(({ messages }) => messages.some((message) => hasBadTime(step, message, time)))
    const refused = new Set(bad.map(({ parents }) => parents[0]))
    for (const input of refused) this.#setAside(step, "row", input, "")
    for (const { kind, parents, cause } of failures) this.#setAside(step, kind, parents[0], Batch.describeCause(cause))
    for (const { parents, messages, timers } of groups) {
      if (parents.length === 1 && refused.has(parents[0])) continue
      for (const message of messages) if (message.distribute) this.#streams.send(step, message)
      for (const timer of timers) this.#timers.set(step, timer)
    }
    this.#tables.apply(step, changes)
  }

  #setAside(step: Plan.Step, kind: Batch.Failure<unknown>["kind"] | "row", input: Batch.Input, error: string): void {
    const { streamId, key, row, trigger = null } = input as Batch.Input & Partial<Batch.Message & Batch.Timer>
    const payload = row ? asMap(step.inputs.get(streamId)!, row) : null
    const letter = { computationId: step.id, kind, streamId, payload, trigger, error }
    this.#letters.push(letterLine({ ...letter, key: asMap(key.layout.plainSchema, key.plain) }))
  }
}
