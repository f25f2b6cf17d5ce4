import type { Batch } from "@weir/core/unstable"
import type * as Source from "../../Source.ts"

/** The chunk that a message stems from, which names the message's place in errors and dead letters. */
export interface Origin extends Pick<Source.Chunk, "locate" | "original"> {
  /** Set where it stems from a dead letter that is being replayed. */
  readonly isReplayed?: boolean | undefined
}

/** An input that may stem from a source's row. */
export interface Traced extends Batch.Input {
  readonly origin?: Origin | undefined
  readonly sourceIndex?: number
}

/** Such as `hits.jsonl, line 12`. */
export const placeOf = ({ origin, sourceIndex = 0 }: Traced): string | undefined => origin?.locate(sourceIndex)

export const originalOf = ({ origin, sourceIndex = 0 }: Traced): Uint8Array | undefined =>
  origin?.original?.(sourceIndex)

class RowOrigin implements Origin {
  declare readonly original: Origin["original"]
  declare readonly isReplayed: boolean
  declare private readonly place: string

  constructor(place: string, original: Uint8Array | undefined, isReplayed: boolean) {
    this.place = place
    this.original = original && (() => original)
    this.isReplayed = isReplayed
  }

  locate(): string {
    return this.place
  }
}

/** The origin of a single row, which keeps no chunk in memory. */
export const originAt = (place: string, original: Uint8Array | undefined, isReplayed = false): Origin =>
  new RowOrigin(place, original, isReplayed)
