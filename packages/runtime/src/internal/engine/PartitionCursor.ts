import * as Effect from "effect/Effect"
import { InputError } from "../../Errors.ts"
import type * as Source from "../../Source.ts"
import type { Draft } from "./Ledger.ts"

export interface PartitionMark {
  readonly position: string
  /** The highest event time read so far. */
  readonly latest: number
  /** Whether its end has moved the watermark to the present. */
  readonly closed: boolean
}

/** How far one partition has been read. */
export class PartitionCursor {
  readonly streamId: string
  readonly partition: Source.Partition
  status: Source.Chunk["status"] = "more"
  latest: number
  closed: boolean
  /** The system time of the last row read. */
  lastWritten = 0
  /** When it was first found caught up, in milliseconds. Only a caught-up partition can be idle. */
  waitingSince: number | undefined
  /** When it was last asked for rows, in milliseconds. Its silence is known only up to then. */
  lastAsked = 0
  #last: { readonly position: string } | undefined
  #announced: string | undefined

  constructor(streamId: string, partition: Source.Partition, mark: PartitionMark | undefined, closed: boolean) {
    this.streamId = streamId
    this.partition = partition
    this.latest = mark?.latest ?? 0
    this.closed = mark?.closed ?? closed
    this.#last = mark
  }

  get mark(): PartitionMark | undefined {
    return this.#last && { position: this.#last.position, latest: this.latest, closed: this.closed }
  }

  /** Lets the partition know of a position that it has not heard of in this run. */
  announce(draft: Draft): void {
    const position = this.#last?.position
    if (position === undefined || position === this.#announced) return
    this.#announced = position
    const { inCommit, afterCommit } = this.partition
    const rider = inCommit?.(position)
    if (rider !== undefined) draft.riders.push(rider)
    if (afterCommit !== undefined) draft.afterwards.push(afterCommit(position))
  }

  /** Only once the chunk's rows have been sent on, so that the position is never ahead of the work. */
  advance(chunk: Source.Chunk, latestEventTime: number, nowMillis: number, leaveOpen: boolean): void {
    this.#last = chunk
    this.status = chunk.status
    this.lastAsked = nowMillis
    this.latest = Math.max(this.latest, latestEventTime)
    this.closed = chunk.status === "end" && !leaveOpen
    if (chunk.rows.length > 0) {
      this.lastWritten = chunk.systemTimes?.at(-1) ?? Math.floor(nowMillis / 1000)
      this.waitingSince = undefined
    }
    if (chunk.status === "waiting") this.waitingSince ??= nowMillis
  }

  /** For a closed partition: fails if it has more rows now. */
  refuseGrowth(): Effect.Effect<void, InputError> {
    return Effect.flatMap(this.partition.read({ rows: 1, bytes: Infinity }), (chunk) => {
      if (chunk.rows.length === 0 && chunk.status === "more") return this.refuseGrowth()
      this.status = "end"
      if (chunk.rows.length === 0) return Effect.void
      const message =
        `${chunk.locate(0)}: there is more input, but an earlier run reached the end and was recorded as complete. ` +
        "Its timers have fired, so these rows would all be late. To feed a pipeline in parts, give --leave-open " +
        "(the leaveOpen option) to every run but the last; to start over, use a new store."
      return Effect.fail(new InputError({ message }))
    })
  }
}
