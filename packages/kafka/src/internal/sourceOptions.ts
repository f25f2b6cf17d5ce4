// What `KafkaSource` takes, and exports.
import type * as Duration from "effect/Duration"
import type { Connection } from "./client/connection.ts"
import type { Format } from "./format.ts"

/** The topic must exist: Weir creates none. */
export interface Options {
  readonly connection: Connection
  readonly topic: string
  /** The consumer group that is told of committed offsets, and that shares out the partitions among instances. */
  readonly group: string
  /** By default `json`. With `raw` the columns are among `data`, `key`, `partition`, `offset` and `timestamp`. */
  readonly format?: Format | undefined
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
