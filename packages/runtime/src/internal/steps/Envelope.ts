import type { Cell, Key, UnixTime } from "@weir/core"
import type { Batch } from "@weir/core/unstable"
import type * as Source from "../../Source.ts"

/** The chunk that a message stems from. */
export type Origin = Pick<Source.Chunk, "locate" | "original">

/** A message on its way to one computation. */
export class Envelope implements Batch.Message {
  declare readonly streamId: string
  declare readonly row: Cell.Row
  declare readonly key: Key.Key
  declare readonly eventTime: UnixTime.UnixTime
  declare readonly systemTime: UnixTime.UnixTime
  /** Rises across all streams of a pipeline, in the order in which messages were made. */
  declare readonly number: number
  /** The source row that it stems from, for errors and dead letters. It is not kept across a restart. */
  declare readonly origin: Origin | undefined
  declare readonly sourceIndex: number

  constructor(
    streamId: string,
    row: Cell.Row,
    key: Key.Key,
    eventTime: UnixTime.UnixTime,
    systemTime: UnixTime.UnixTime,
    number: number,
    origin: Origin | undefined,
    sourceIndex: number,
  ) {
    this.streamId = streamId
    this.row = row
    this.key = key
    this.eventTime = eventTime
    this.systemTime = systemTime
    this.number = number
    this.origin = origin
    this.sourceIndex = sourceIndex
  }

  get id(): string {
    return `${this.streamId}:${this.number}`
  }
}
