import type { Batch } from "@weir/core/unstable"
import type * as Source from "../../Source.ts"

/** The chunk that a message stems from, which names the message's place in errors and dead letters. */
export type Origin = Pick<Source.Chunk, "locate" | "original">

/** An input that may stem from a source's row. */
export interface Traced extends Batch.Input {
  readonly origin?: Origin | undefined
  readonly sourceIndex?: number
}

/** Such as `hits.jsonl, line 12`. */
export const placeOf = ({ origin, sourceIndex = 0 }: Traced): string | undefined => origin?.locate(sourceIndex)

export const originalOf = ({ origin, sourceIndex = 0 }: Traced): Uint8Array | undefined =>
  origin?.original?.(sourceIndex)

/** The origin of a single row, which keeps no chunk in memory. */
export const originAt = (place: string, original: Uint8Array | undefined): Origin => ({
  locate: () => place,
  original: original && (() => original),
})
