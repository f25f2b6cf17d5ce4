import * as Data from "effect/Data"
import { describePosition, type Position } from "./internal/Position.ts"

/** Input that is not YSON, or a value that cannot be written as YSON. */
export class YsonError extends Data.TaggedError("YsonError")<{
  /** The cause, without the position. */
  readonly reason: string
  /** Where in the input; errors in writing have none. */
  readonly position?: Position | undefined
}> {
  override get message(): string {
    return this.position === undefined ? this.reason : `${this.reason} (${describePosition(this.position)})`
  }
}
