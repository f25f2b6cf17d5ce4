import type { Plan } from "@weir/core/unstable"
import type { Holdings, Waiting } from "./Holdings.ts"
import type { StoredPlan } from "./StoredPlan.ts"
import type { Suggest } from "./suggestions.ts"

/** The two sides that each rule compares. */
export interface Comparison {
  readonly holdings: Holdings
  /** What the store remembers. It is empty for a store of format 1, whose records alone have to tell. */
  readonly before: StoredPlan
  readonly after: StoredPlan
  /** The code that `after` describes, with the facts about it that no store keeps. */
  readonly plan: Plan.Plan
  readonly waiting: ReadonlyArray<Waiting>
  readonly suggest: Suggest
}

export const CATCH_UP = "Run the earlier code first, to finish that work."
