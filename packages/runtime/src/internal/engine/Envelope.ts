import type { Batch, Cell, Key, UnixTime } from "@weir/core"
import type * as Source from "../../Source.ts"

/** A message on its way to one computation. */
export class Envelope implements Batch.Message {
  declare readonly streamId: string
  declare readonly row: Cell.Row
  declare readonly key: Key.Key
  declare readonly eventTime: UnixTime.UnixTime
  declare readonly systemTime: UnixTime.UnixTime
  /** Rises across all streams of a pipeline, in the order in which messages were made. */
  declare readonly number: number
  /** The source row that it stems from, for error messages. It is not kept across a restart. */
  declare readonly locate: Source.Chunk["locate"] | undefined
  declare readonly sourceIndex: number

  constructor(
    streamId: string,
    row: Cell.Row,
    key: Key.Key,
    eventTime: UnixTime.UnixTime,
    systemTime: UnixTime.UnixTime,
    number: number,
    locate: Source.Chunk["locate"] | undefined,
    sourceIndex: number,
  ) {
    this.streamId = streamId
    this.row = row
    this.key = key
    this.eventTime = eventTime
    this.systemTime = systemTime
    this.number = number
    this.locate = locate
    this.sourceIndex = sourceIndex
  }

  get id(): string {
    return `${this.streamId}:${this.number}`
  }
}
