import type { Cell, UnixTime } from "@weir/core"
import { Envelope, type Origin } from "./Envelope.ts"
import type { Inbox } from "./Inbox.ts"

/** Takes a stream's rows for a sink. */
export interface Outlet {
  push(row: Cell.Row, eventTime: number): void
}

/** Gives out the numbers of messages. */
export interface Numbering {
  last: number
  readonly step: number
}

/** An output stream: it hands each row to the computations that read it, and to its sinks. */
export class Channel {
  readonly id: string
  readonly inboxes: Array<Inbox> = []
  readonly outlets: Array<Outlet> = []
  sent = 0
  /** No row with an earlier system time is still to come. */
  systemWatermark = 0
  #watermark = 0
  readonly #numbering: Numbering

  constructor(id: string, numbering: Numbering) {
    this.id = id
    this.#numbering = numbering
  }

  get watermark(): number {
    return this.#watermark
  }

  get isFull(): boolean {
    return this.inboxes.some((inbox) => inbox.isFull)
  }

  send(
    row: Cell.Row,
    eventTime: UnixTime.UnixTime,
    systemTime: UnixTime.UnixTime,
    origin: Origin | undefined,
    sourceIndex: number,
  ): void {
    const number = (this.#numbering.last += this.#numbering.step)
    for (const inbox of this.inboxes) {
      const message = new Envelope(this.id, row, inbox.keyOf(row), eventTime, systemTime, number, origin, sourceIndex)
      inbox.push(message, this.systemWatermark)
    }
    for (const outlet of this.outlets) outlet.push(row, eventTime)
    this.sent++
  }

  /** Only after the rows that the watermarks cover were sent. Gives whether either has moved. */
  advance(watermark: number, systemWatermark: number): boolean {
    const moved = watermark > this.#watermark || systemWatermark > this.systemWatermark
    this.#watermark = Math.max(this.#watermark, watermark)
    this.systemWatermark = Math.max(this.systemWatermark, systemWatermark)
    for (const inbox of this.inboxes) inbox.streamWatermark = this.#watermark
    return moved
  }
}
