import type { Cell } from "@weir/core"
import type * as Sink from "../../Sink.ts"
import type { Channel, Outlet } from "../steps/Channel.ts"
import type { CommitDraft, CommitParticipant } from "../commit/CheckpointStore.ts"
import { rowBytes } from "../commit/rowBytes.ts"

/** A stream's rows on their way to a sink that writes them in the commit itself, so that nothing is logged. */
export class CommittedOutput implements CommitParticipant, Outlet {
  pendingBytes = 0
  readonly #channel: Channel
  readonly #write: Sink.TransactionalWriter
  #rows: Array<Cell.Row> = []
  #eventMillis: Array<number> = []

  constructor(channel: Channel, write: Sink.TransactionalWriter) {
    this.#channel = channel
    this.#write = write
  }

  get pendingRows(): number {
    return this.#rows.length
  }

  push(row: Cell.Row, eventTime: number): void {
    this.#rows.push(row)
    this.#eventMillis.push(eventTime * 1000)
    this.pendingBytes += rowBytes(row)
  }

  flush(draft: CommitDraft): void {
    const write = this.#write({
      rows: this.#rows,
      eventMillis: this.#eventMillis,
      watermarkMillis: this.#channel.watermark * 1000,
    })
    if (write !== undefined) draft.writes.push(write)
    this.#rows = []
    this.#eventMillis = []
    this.pendingBytes = 0
  }
}
