import * as Data from "effect/Data"

/** The companion cannot start, or cannot be launched. */
export class CompanionError extends Data.TaggedError("CompanionError")<{
  readonly message: string
  readonly cause?: unknown
}> {}
