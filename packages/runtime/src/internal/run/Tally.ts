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

/** Adds up the counts of each commit, so that work which is thrown away and done again counts once. */
export class Tally {
  #progress: Progress = {
    epochs: 0,
    commits: 0,
    rowsRead: 0,
    streams: new Map(),
    timersFired: 0,
    lateMessages: 0,
    deadLetters: 0,
    replayed: 0,
  }

  get progress(): Progress {
    return this.#progress
  }

  /** Takes the counts out of the topology, and gives what the progress is once they are committed. */
  propose({ sources, transforms, channels, inboxes, box, replayer }: Topology<unknown>, epochs: number): Progress {
    const total = { ...this.#progress, streams: new Map(this.#progress.streams) }
    total.epochs += epochs
    total.commits++
    total.deadLetters += box.added
    box.added = 0
    if (replayer !== undefined) {
      total.replayed += replayer.replayed
      replayer.replayed = 0
    }
    for (const source of sources) {
      total.rowsRead += source.rowsRead
      source.rowsRead = 0
    }
    for (const transform of transforms) {
      total.timersFired += transform.timersFired
      total.lateMessages += transform.lateMessages
      transform.timersFired = transform.lateMessages = 0
    }
    for (const [id, channel] of channels) {
      total.streams.set(id, (total.streams.get(id) ?? 0) + channel.sent)
      channel.sent = 0
    }
    for (const inbox of inboxes) inbox.delivered = 0
    return total
  }

  accept(progress: Progress): void {
    this.#progress = progress
  }
}
