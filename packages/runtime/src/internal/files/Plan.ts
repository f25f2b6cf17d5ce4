import type { Input } from "./Input.ts"
import type { Progress } from "./positions.ts"

/** A file that a partition is to read. */
export interface Queued {
  readonly file: Input
  /** Its index in the plan's `files`, or their number for a new one. */
  readonly slot: number
  /** The name of the next file, if this one was not given and is only being read to its end. */
  readonly followedBy?: string
  readonly isRotated?: boolean
}

/** What one partition does in this run. */
export interface Plan {
  readonly id: string
  /** The files that the partition has begun. */
  readonly files: ReadonlyArray<Progress>
  /** What to read, in order. */
  readonly queue: ReadonlyArray<Queued>
  /** Whether it expects no more rows after those. */
  readonly isRetired?: boolean
}
