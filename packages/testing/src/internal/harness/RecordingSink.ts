import type { Cell } from "@weir/core"
import type { Sink } from "@weir/runtime"
import * as Effect from "effect/Effect"

/** Keeps each row once, by its number. */
export class RecordingSink implements Sink.Sink {
  readonly rows: Array<Cell.Row> = []
  #published = 0

  readonly open: Sink.Sink["open"] = ({ pending }) => {
    const publish = (batch: Sink.Batch): Effect.Effect<string> =>
      Effect.sync(() => {
        for (const row of batch.rows.slice(Math.max(0, this.#published + 1 - batch.first))) this.rows.push(row)
        this.#published = Math.max(this.#published, batch.first + batch.rows.length - 1)
        return String(this.#published)
      })
    return Effect.map(publish(pending), (position) => ({ writer: { publish }, position }))
  }
}
