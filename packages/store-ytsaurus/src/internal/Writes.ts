import type { StoreError } from "@weir/runtime"
import type { YtError } from "@weir/yt-client"
import type * as Effect from "effect/Effect"

/** A part of a transaction. */
export interface Writes {
  readonly rows: number
  readonly write: Effect.Effect<unknown, YtError | StoreError>
}
