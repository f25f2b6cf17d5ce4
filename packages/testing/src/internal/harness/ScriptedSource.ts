import type { Cell } from "@weir/core"
import { InputError, type Source } from "@weir/runtime"
import * as Effect from "effect/Effect"

/** Times are in milliseconds. */
type Entry =
  | { readonly row: Cell.Row; readonly eventTime: number; readonly systemTime: number }
  | { readonly watermark: number }

/** A source whose partitions are lists that a test appends to. A position is an index, so a restart resumes. */
export class ScriptedSource implements Source.Source {
  readonly partitions: ReadonlyArray<Array<Entry>>
  ended = false
  readonly name: string

  constructor(name: string, partitionCount: number) {
    this.name = name
    this.partitions = Array.from({ length: partitionCount }, () => [])
  }

  readonly open: Source.Source["open"] = ({ positions }) =>
    Effect.suspend(() => {
      const starts = this.partitions.map((_, index) => Number(positions.get(String(index)) ?? 0))
      if (starts.every((start, index) => start <= this.partitions[index].length)) {
        return Effect.succeed(starts.map((start, index) => this.#partition(index, start)))
      }
      const message = `The store has read more of "${this.name}" than this test has sent. Give each test a new store, and use restart to go on from one.`
      return Effect.fail(new InputError({ message }))
    })

  #partition(index: number, start: number): Source.Partition {
    const entries = this.partitions[index]
    const name = this.partitions.length === 1 ? this.name : `${this.name}, partition ${index}`
    let next = start
    let raisedTo = entries
      .slice(0, start)
      .reduce((most, entry) => Math.max(most, "row" in entry ? 0 : entry.watermark), 0)
    const read = (limit: number): Source.Chunk => {
      const first = next
      const taken: Array<Extract<Entry, { row: unknown }>> = []
      let watermark: number | undefined
      // A watermark ends the chunk, since it must not cover rows that were sent after it.
      while (next < entries.length && taken.length < limit && watermark === undefined) {
        const entry = entries[next++]
        if ("row" in entry) taken.push(entry)
        else watermark = entry.watermark
      }
      raisedTo = Math.max(raisedTo, watermark ?? 0)
      return {
        rows: taken.map(({ row }) => row),
        eventMillis: taken.map(({ eventTime }) => eventTime),
        systemMillis: taken.map(({ systemTime }) => systemTime),
        idleWatermarkMillis: raisedTo,
        position: String(next),
        status: next < entries.length ? "more" : this.ended ? "end" : "waiting",
        locate: (row) => `${name}, row ${entries.slice(0, first + row + 1).filter((entry) => "row" in entry).length}`,
      }
    }
    return { id: String(index), name, read: ({ rows }) => Effect.sync(() => read(rows)) }
  }
}
