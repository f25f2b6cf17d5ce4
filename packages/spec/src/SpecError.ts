import * as Data from "effect/Data"
import * as Problem from "./Problem.ts"

/**
 * A config cannot be loaded, or a pipeline cannot run as it is declared. The message lists every problem, one a line.
 */
export class SpecError extends Data.TaggedError("SpecError")<{ readonly problems: ReadonlyArray<Problem.Problem> }> {
  override get message(): string {
    return this.problems.map(Problem.format).join("\n")
  }
}
