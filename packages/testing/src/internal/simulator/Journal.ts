// Notes what the engine reads and handles, and which of that a commit has covered. It never looks into a commit.
import type { Cell } from "@weir/core"
import type { Batch, Plan } from "@weir/core/unstable"
import type { Interceptor } from "@weir/runtime/unstable"
import * as Effect from "effect/Effect"
import { inputsOf, runBatch } from "./hosting.ts"
import type { Partition } from "./Scenario.ts"
import { inputText, responseText } from "./text.ts"

export interface Read {
  readonly partition: Partition
  readonly from: number
  readonly to: number
}

interface Lookup {
  readonly stateName: string
  readonly key: Batch.Input["key"]
  readonly row: Cell.Row | null
}

export interface Handled {
  readonly step: Plan.Step
  readonly time: number
  readonly request: Omit<Batch.Request, "states">
  /** What each input is, and the label of its dice. */
  readonly contents: ReadonlyArray<string>
  readonly labels: ReadonlyArray<string>
  /** The state that the handlers were shown. */
  readonly lookups: ReadonlyArray<Lookup>
  readonly response: ReadonlyArray<string>
}

export type Entry = Read | Handled

const bump = (counts: Map<string, number>, content: string): number => {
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
      if ("step" in entry) for (const content of entry.contents) bump(this.occurrences, content)
    }
    return entries
  }
}

/** The engine goes on to change some of its inputs, such as timers. */
const copyOf = ({ id, streamId, key, eventTime, systemTime }: Batch.Input): Batch.Input => ({
  id,
  streamId,
  key,
  eventTime,
  systemTime,
})

/** The work of one process since its last commit. */
export class Journal {
  readonly #history: History
  #entries: Array<Entry> = []
  #occurrences = new Map<string, number>()

  constructor(history: History) {
    this.#history = history
  }

  /** The engine opens its sources, which means that it has gone back to the last commit. */
  rewind(): void {
    this.#entries = []
    this.#occurrences = new Map(this.#history.occurrences)
  }

  add(entry: Entry): void {
    this.#entries.push(entry)
  }

  /** A commit has to hold all that was done before it was made. */
  offer(commitId: string): void {
    this.#history.offer(commitId, this.#entries.splice(0))
  }

  handle(
    step: Plan.Step,
    own: Interceptor.Process,
    given: Batch.Request,
    time: number,
  ): ReturnType<Interceptor.Process> {
    const request = {
      messages: given.messages.map((message) => ({ ...copyOf(message), row: message.row })),
      timers: given.timers.map((timer) => ({ ...copyOf(timer), trigger: timer.trigger })),
      visits: (given.visits ?? []).map(copyOf),
      eventWatermarks: new Map(given.eventWatermarks),
      systemWatermarks: new Map(given.systemWatermarks),
    }
    const contents = inputsOf(given).map((input) => `${step.id} ${inputText(step, input)}`)
    const labels = contents.map((content) => `${bump(this.#occurrences, content)} ${content}`)
    const lookups: Array<Lookup> = []
    const states = [...given.states].map(([stateName, state]): [string, Batch.LoadedState] => [
      stateName,
      { schema: state.schema, get: (key) => lookups[lookups.push({ stateName, key, row: state.get(key) }) - 1].row },
    ])
    return Effect.map(runBatch(own, { ...given, states: new Map(states) }, labels), (response) => {
      this.add({ step, time, request, contents, labels, lookups, response: responseText(step, given, response) })
      return response
    })
  }
}
