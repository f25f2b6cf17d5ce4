import type { Topology } from "./assemble.ts"

/** What a run has committed so far. */
export interface Progress {
  readonly epochs: number
  readonly commits: number
  /** Rows read from all sources. */
  readonly rowsRead: number
  /** Messages sent to each stream. */
  readonly streams: ReadonlyMap<string, number>
  readonly timersFired: number
  /** Messages whose event time was before their stream's watermark. They are handled like any other. */
  readonly lateMessages: number
  /** Inputs that were set aside. */
  readonly deadLetters: number
  /** Dead letters that were handled again. */
  readonly replayed: number
}

export const sumProgress = (parts: ReadonlyArray<Progress>): Progress => {
  const sum = (field: Exclude<keyof Progress, "streams">): number =>
    parts.reduce((total, part) => total + part[field], 0)
  const streams = new Map<string, number>()
  for (const part of parts) for (const [id, sent] of part.streams) streams.set(id, (streams.get(id) ?? 0) + sent)
  return {
    epochs: sum("epochs"),
    commits: sum("commits"),
    rowsRead: sum("rowsRead"),
    streams,
    timersFired: sum("timersFired"),
    lateMessages: sum("lateMessages"),
    deadLetters: sum("deadLetters"),
    replayed: sum("replayed"),
  }
}

export const NO_PROGRESS: Progress = sumProgress([])

/** What a topology has done since it was loaded. */
export const progressOf = (
  { sources, transforms, fused, streams, letters }: Topology,
  epochs: number,
  commits: number,
): Progress => ({
  epochs,
  commits,
  rowsRead: sources.reduce((sum, { rowsRead }) => sum + rowsRead, 0),
  streams: new Map([...streams].map(([id, { sent }]) => [id, sent])),
  timersFired: transforms.reduce((sum, { counts }) => sum + counts.timers, 0),
  lateMessages: [...transforms, ...fused].reduce((sum, { counts }) => sum + counts.lateMessages, 0),
  deadLetters: letters.added,
  replayed: letters.removed,
})

/** Counts only what is committed, so that work which is thrown away and done again counts once. */
export class Tally {
  #earlier = NO_PROGRESS
  #loaded = NO_PROGRESS

  get progress(): Progress {
    return sumProgress([this.#earlier, this.#loaded])
  }

  get commits(): number {
    return this.#earlier.commits + this.#loaded.commits
  }

  /** A new topology counts from zero. */
  reload(): void {
    this.#earlier = this.progress
    this.#loaded = NO_PROGRESS
  }

  /** Takes the counts of the present topology, as of a commit that the store now holds. */
  accept(sinceLoad: Progress): void {
    this.#loaded = sinceLoad
  }
}
