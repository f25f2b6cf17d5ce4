import * as Data from "effect/Data"

/** Ends the command with a message for the user. An empty message means that all has been said. */
export class CommandError extends Data.TaggedError("CommandError")<{
  readonly message: string
  readonly exitCode?: number
}> {}
