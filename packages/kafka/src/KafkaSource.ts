/** Reads the committed records of a topic, from the offsets that the store holds. */
import { Source } from "@weir/runtime"
import type * as Duration from "effect/Duration"
import type * as Layer from "effect/Layer"
import type * as Kafka from "./Kafka.ts"
import { makeSource } from "./internal/source/source.ts"

/** The topic must exist: Weir creates none. */
export interface Options {
  readonly connection: Kafka.Connection
  readonly topic: string
  /** The consumer group that is told of committed offsets, and that shares out the partitions among instances. */
  readonly group: string
  /** By default `json`. With `raw` the columns are among `data`, `key`, `partition`, `offset` and `timestamp`. */
  readonly format?: Kafka.Format | undefined
  /** Ends where the topic ended when it was opened. */
  readonly finite?: boolean | undefined
  /** Where to begin a partition that the store has no offset for. By default `earliest`. */
  readonly start?: "earliest" | "group" | undefined
  /** Reads only the partitions in these ranges, each without its end. */
  readonly partitions?: ReadonlyArray<readonly [begin: number, end: number]> | undefined
  /** Goes on, with a warning, when unread records have been deleted. By default that stops the run. */
  readonly skipLostRecords?: boolean | undefined
  /** Drops a value that is not a row, with a warning. By default the engine's `badRows` decides. */
  readonly dropBadRows?: boolean | undefined
  /** About how much of each partition is fetched ahead. By default 1 MiB, which is also the most. */
  readonly bufferBytes?: number | undefined
  /** How often to look for new partitions. By default, each minute. */
  readonly partitionCheckPeriod?: Duration.Input | undefined
  /** How long an instance may be silent before the group gives its partitions away. By default 10 seconds. */
  readonly sessionTimeout?: Duration.Input | undefined
}

/** Connects only when the engine opens it. */
export const make: (options: Options) => Source.Source = makeSource

/** Puts the topic in place of the stream's source. */
export const layer = <const Stream extends string>(
  stream: Stream,
  options: Options,
): Layer.Layer<Source.Provided<Stream>> => Source.layer(stream, make(options))
