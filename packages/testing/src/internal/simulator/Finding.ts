import * as Data from "effect/Data"

export type Reason =
  /** A handler gave two answers to the same inputs, state, `Clock` and `Random`. */
  | "OutsideState"
  /** The result is not that of a plain run, though it was said not to depend on the schedule. */
  | "DependsOnSchedule"
  /** The result is not that of a plain run over the same partitions, and no exception explains that. */
  | "NotDeterministic"
  /** The run stopped with an error that no fault explains, such as a handler's. */
  | "RunFails"
  | "NeverEnds"
  /** Something was lost, repeated or changed. This is a bug in Weir. */
  | "NotExactlyOnce"

/** What is wrong with one run. */
export class Finding extends Data.TaggedError("Finding")<{ readonly reason: Reason; readonly message: string }> {}

export const notExactlyOnce = (message: string): Finding => new Finding({ reason: "NotExactlyOnce", message })
