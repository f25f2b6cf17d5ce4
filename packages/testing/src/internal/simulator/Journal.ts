// Notes what the engine reads and handles, and which of that a commit has covered. It never looks into a commit.
import type { Batch, Plan } from "@weir/core/unstable"
import { changesOf, resultText, type StateRow, statesOf } from "./calls.ts"
import { EntryLog } from "./EntryLog.ts"
import type { Attempt, Reading } from "./hosting.ts"
import type { Partition } from "./Scenario.ts"
import { inputText } from "./text.ts"

export interface Read {
  readonly partition: Partition
  readonly from: number
  readonly to: number
}

interface Started extends Attempt {
  readonly step: Plan.Step
  readonly kind: Batch.Kind
  readonly inputs: ReadonlyArray<Batch.Input>
  /** Set for the call of a source step. */
  readonly partition: Partition | undefined
  /** What each input is. Equal inputs have equal contents, in every run. */
  readonly contents: ReadonlyArray<string>
  readonly startedAt: number
  /** What the handler was shown. */
  readonly shownWatermarks: Batch.Watermarks
  readonly shownStates: ReadonlyArray<StateRow>
}

/** The last attempt at a call that has used up its inputs. */
export interface Handled extends Started {
  readonly takesList: boolean
  readonly endedAt: number
  /** The step's watermarks when the call took effect. */
  readonly watermarks: Batch.Watermarks
  readonly sawWatermarks: boolean
  readonly hasFailed: boolean
  readonly timerChanges: Batch.Group["timers"]
  readonly stateChanges: ReadonlyArray<StateRow>
  readonly result: ReadonlyArray<string>
}

export type Entry = Read | Handled

export const isHandled = (entry: Entry): entry is Handled => "step" in entry

const increment = (counts: Map<string, number>, content: string): number => {
  const count = (counts.get(content) ?? 0) + 1
  counts.set(content, count)
  return count
}

/** The committed work of all processes, in order. */
export class History {
  readonly entries: Array<Entry> = []
  /** How often each input has come. Equal inputs must not get equal random numbers. */
  readonly occurrences = new Map<string, number>()
  readonly #offered = new Map<string, ReadonlyArray<Entry>>()

  offer(commitId: string, entries: ReadonlyArray<Entry>): void {
    this.#offered.set(commitId, [...(this.#offered.get(commitId) ?? []), ...entries])
  }

  /** The store has applied this commit. Gives the work that it covers. */
  accept(commitId: string): ReadonlyArray<Entry> {
    const entries = this.#offered.get(commitId) ?? []
    this.#offered.delete(commitId)
    for (const entry of entries) {
      this.entries.push(entry)
      if (isHandled(entry)) for (const content of entry.contents) increment(this.occurrences, content)
    }
    return entries
  }
}

/** The engine goes on to change its inputs, such as the key of a message. */
const copyOf = (kind: Batch.Kind, input: Batch.Input): Batch.Input => {
  const { id, streamId, key, eventMillis, systemMillis, isLate } = input
  const { row, triggerMillis, name } = input as Batch.Message & Batch.Timer
  const own = kind === "message" ? { row } : kind === "timer" ? { triggerMillis, name } : {}
  return { id, streamId, key, eventMillis, systemMillis, isLate, ...own }
}

/** The work of one process since its last commit. */
export class Journal {
  readonly #history: History
  readonly #partitions: ReadonlyArray<Partition>
  #entries: Array<Entry> = []
  #occurrences = new Map<string, number>()
  /** By step and id, for inputs that are not used up yet. A call that is thrown away and made again keeps its label. */
  #labels = new Map<string, string>()
  /** The attempts at one call share their list of parents. */
  readonly #attempts = new WeakMap<Batch.Call["parents"], { readonly count: number; readonly last: Started }>()

  constructor(history: History, partitions: ReadonlyArray<Partition>) {
    this.#history = history
    this.#partitions = partitions
  }

  /** The engine opens its sources, which means that it has gone back to the last commit. */
  rewind(): void {
    this.#entries = []
    this.#occurrences = new Map(this.#history.occurrences)
    this.#labels = new Map()
  }

  read(entry: Read): void {
    this.#entries.push(entry)
  }

  /** A commit has to hold all that was done before it was made. */
  offer(commitId: string): void {
    this.#history.offer(commitId, this.#entries.splice(0))
  }

  /** Notes an attempt, which may yet be retried or thrown away. */
  start(step: Plan.Step, call: Batch.Call, startedAt: number): Attempt {
    const { kind, parents, watermarks } = call
    const inputs = parents.map((input) => copyOf(kind, input))
    // The id of a source's row is `source/partition:number`.
    const partition = step.source && this.#partitions[Number(/(\d+):\d+$/.exec(inputs[0].id)![1])]
    const contents = inputs.map((input) => `${step.id} ${partition?.feed ?? ""} ${inputText(step, input)}`)
    const [label] = inputs.map(({ id }, index) => this.#labelOf(`${step.id} ${id}`, contents[index]))
    const earlier = this.#attempts.get(parents)
    const count = (earlier?.count ?? 0) + 1
    const started: Started = {
      step,
      kind,
      inputs,
      partition,
      contents,
      startedAt,
      label: `attempt ${count} at ${label}`,
      readings: earlier?.last.readings ?? new Set<Reading>(),
      entryLog: new EntryLog(),
      shownWatermarks: watermarks,
      shownStates: statesOf(step, call),
    }
    this.#attempts.set(parents, { count, last: started })
    return started
  }

  end(call: Batch.Call, watermarks: Batch.Watermarks, endedAt: number): void {
    const started = this.#attempts.get(call.parents)!.last
    const { step, kind, inputs, shownStates, entryLog } = started
    const stateChanges = changesOf(call, shownStates)
    for (const { id } of inputs) this.#labels.delete(`${step.id} ${id}`)
    this.#entries.push({
      ...started,
      takesList: call.bindings.handler(kind).takesList,
      endedAt,
      watermarks,
      sawWatermarks: call.watermarksSeen !== undefined,
      hasFailed: call.cause !== undefined,
      timerChanges: call.groups.flatMap(({ timers }) => timers),
      stateChanges,
      result: resultText(step, call, stateChanges, entryLog.writesOf(call)),
    })
  }

  #labelOf(id: string, content: string): string {
    if (!this.#labels.has(id)) this.#labels.set(id, `${increment(this.#occurrences, content)} ${content}`)
    return this.#labels.get(id)!
  }
}
