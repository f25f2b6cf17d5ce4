import type { Cell } from "@weir/core"
import type * as Sink from "../../Sink.ts"
import type { CommitDraft, CommitParticipant } from "../commit/CommitDraft.ts"
import { rowBytes } from "../commit/rowBytes.ts"

/** A stream's rows on their way to a sink that writes them in the commit itself, so that nothing is logged. */
export class CommittedOutput implements CommitParticipant {
  pendingBytes = 0
  readonly #watermark: () => number
  readonly #write: Sink.TransactionalWriter
  #rows: Array<Cell.Row> = []
  #eventMillis: Array<number> = []

  constructor(watermark: () => number, write: Sink.TransactionalWriter) {
    this.#watermark = watermark
    this.#write = write
  }

  get pendingRows(): number {
    return this.#rows.length
  }

  push(row: Cell.Row, eventMillis: number): void {
    this.#rows.push(row)
    this.#eventMillis.push(eventMillis)
    this.pendingBytes += rowBytes(row)
  }

  flush(draft: CommitDraft): void {
    const write = this.#write({
      rows: this.#rows,
      eventMillis: this.#eventMillis,
      watermarkMillis: this.#watermark(),
    })
    if (write !== undefined) draft.writes.push(write)
    this.#rows = []
    this.#eventMillis = []
    this.pendingBytes = 0
  }
}
