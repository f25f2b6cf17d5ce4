// How much work goes into one commit.
import type { Plan } from "@weir/spec"
import type * as Store from "../../Store.ts"

/** Changes that reach either figure are committed, however young they are. */
export interface CommitBudget {
  readonly bytes: number
  readonly rows: number
}

const COMMIT_BYTES = 24 * 1024 ** 2

/** A commit may wait until it is twice its budget, and then still takes in a whole epoch. */
const BUDGETS_IN_A_COMMIT = 4

/** `share` is 1 at first, and halves with each commit that the store finds too large. */
export const commitBudget = (store: Store.Service, share: number): CommitBudget => ({
  bytes: COMMIT_BYTES * share,
  rows: ((store.mostRowsInCommit ?? Infinity) / BUDGETS_IN_A_COMMIT) * share,
})

export const withBatchSize = <E>(plan: Plan.Plan<E>, resize: (rows: number) => number): Plan.Plan<E> => ({
  ...plan,
  steps: plan.steps.map((step) => ({
    ...step,
    dynamic: { ...step.dynamic, max_rows_per_batch: resize(step.dynamic.max_rows_per_batch) },
  })),
})

/** An input commonly gives a state row, a timer and an output. */
const ROWS_FOR_AN_INPUT = 3

/** The plan with batches that should fit the budget. */
export const fitBatches = <E>(plan: Plan.Plan<E>, store: Store.Service, share: number): Plan.Plan<E> => {
  const most = commitBudget(store, 1).rows / ROWS_FOR_AN_INPUT
  return withBatchSize(plan, (rows) => Math.max(1, Math.floor(Math.min(rows, most) * share)))
}
