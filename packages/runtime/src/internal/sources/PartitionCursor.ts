import * as Effect from "effect/Effect"
import { InputError } from "../../Errors.ts"
import type * as Source from "../../Source.ts"
import type { CommitDraft } from "../commit/CheckpointStore.ts"

export interface PartitionMark {
  readonly position: string
  /** The highest event time read so far. */
  readonly latest: number
  /** Whether its end has moved the watermark to the present. */
  readonly closed: boolean
  /** The highest watermark that the source itself has given. */
  readonly promised?: number | undefined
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
  /** When its watermark last moved, in milliseconds. */
  movedAt: number | undefined
  #promised: number | undefined
  #idleWatermark = 0
  #last: { readonly position: string } | undefined
  #announced: string | undefined

  constructor(streamId: string, partition: Source.Partition, mark: PartitionMark | undefined, closed: boolean) {
    this.streamId = streamId
    this.partition = partition
    this.latest = mark?.latest ?? 0
    this.closed = mark?.closed ?? closed
    this.#promised = mark?.promised
    this.#last = mark
    this.#announced = mark?.position
  }

  get mark(): PartitionMark | undefined {
    const { latest, closed } = this
    const promised = this.#promised
    return this.#last && { position: this.#last.position, latest, closed, ...(promised !== undefined && { promised }) }
  }

  /** Its event watermark. `bound` is how far rows may be out of order. */
  watermark(bound: number, trustsSource: boolean): number {
    const own = trustsSource ? (this.#promised ?? 0) : Math.min(this.latest - bound, this.#promised ?? Infinity)
    return Math.max(own, this.#idleWatermark)
  }

  /** At the start: repeats the call that a crash may have skipped. */
  remind(): Effect.Effect<void> {
    return (this.#announced === undefined ? undefined : this.partition.afterCommit?.(this.#announced)) ?? Effect.void
  }

  /** Lets the partition know of a position that it has not heard of. */
  announce(draft: CommitDraft): void {
    const position = this.#last?.position
    if (position === undefined || position === this.#announced) return
    this.#announced = position
    const { inCommit, afterCommit } = this.partition
    const rider = inCommit?.(position)
    if (rider !== undefined) draft.writes.push(rider)
    if (afterCommit !== undefined) draft.afterwards.push(afterCommit(position))
  }

  /** Only once the chunk's rows have been sent on, so that the position is never ahead of the work. */
  advance(chunk: Source.Chunk, latestEventTime: number, nowMillis: number, leaveOpen: boolean): void {
    // Not the chunk itself, whose rows would stay in memory.
    this.#last = { position: chunk.position }
    if (chunk.watermarkMillis !== undefined)
      this.#promised = Math.max(this.#promised ?? 0, Math.floor(chunk.watermarkMillis / 1000))
    this.#idleWatermark = Math.floor((chunk.idleWatermarkMillis ?? 0) / 1000)
    this.status = chunk.status
    this.lastAsked = nowMillis
    this.latest = Math.max(this.latest, latestEventTime)
    this.closed = chunk.status === "end" && !leaveOpen
    if (chunk.rows.length > 0) this.lastWritten = Math.floor((chunk.systemMillis?.at(-1) ?? nowMillis) / 1000)
    // A partition that gets heartbeats is not silent.
    if (chunk.rows.length > 0 || chunk.watermarkMillis !== undefined) this.waitingSince = undefined
    if (chunk.status === "waiting") this.waitingSince ??= nowMillis
  }

  /** For a closed partition: fails if it has more rows now. */
  refuseGrowth(): Effect.Effect<void, InputError> {
    return Effect.flatMap(this.partition.read({ rows: 1, bytes: Infinity }), (chunk) => {
      const place = chunk.badRows?.[0]?.place ?? (chunk.rows.length > 0 ? chunk.locate(0) : undefined)
      if (place === undefined && chunk.status === "more") return this.refuseGrowth()
      this.status = "end"
      if (place === undefined) return Effect.void
      const message =
        `${place}: there is more input, but an earlier run reached the end and was recorded as complete. ` +
        "Its timers have fired, so these rows would all be late. To feed a pipeline in parts, give --leave-open " +
        "(the leaveOpen option) to every run but the last; to start over, use a new store."
      return Effect.fail(new InputError({ message }))
    })
  }
}
