// How much work goes into one commit.
import { getHeapStatistics } from "node:v8"
import type { Plan } from "@weir/core/unstable"
import type * as Store from "../../Store.ts"

/** Changes that reach either figure are committed, however young they are. */
export interface CommitBudget {
  readonly bytes: number
  readonly rows: number
}

/** Batches and commits are in memory several times over, so under a small heap limit each gets only this much. */
const HEAP_SHARE_BYTES = Math.floor(getHeapStatistics().heap_size_limit / 32)

const COMMIT_BYTES = Math.min(24 * 1024 ** 2, HEAP_SHARE_BYTES)

/** A commit may wait until it is twice its budget, and then still takes in a whole epoch. */
const BUDGETS_IN_A_COMMIT = 4

/** By then a commit holds one epoch, and an epoch one input of each computation. */
const SMALLEST_SHARE = 2 ** -20

const COMMITS_BEFORE_GROWTH = 64

/**
 * Scales batches and commits down after one was too large for the store, and up again later: the cause may have been
 * a burst or a slow moment. Each time that growing is followed by a failure, the next try waits twice as long.
 */
export class Throttle {
  share = 1
  /** The number of commits at which to grow. */
  growsAt = Infinity
  #wait = COMMITS_BEFORE_GROWTH
  #grewAt = -Infinity

  /** Gives whether there was room to. */
  shrink(commits: number): boolean {
    if (this.share <= SMALLEST_SHARE) return false
    if (commits - this.#grewAt < this.#wait) this.#wait *= 2
    this.#grewAt = -Infinity
    this.share /= 2
    this.growsAt = commits + this.#wait
    return true
  }

  growIfDue(commits: number): void {
    if (commits < this.growsAt) return
    this.#grewAt = commits
    this.share *= 2
    this.growsAt = this.share < 1 ? commits + this.#wait : Infinity
  }
}

/** `share` is a `Throttle`'s. Shards divide the bytes, which are memory; the rows are a limit of each commit. */
export const commitBudget = (store: Store.Service, share: number, portion: () => number = () => 1): CommitBudget => ({
  get bytes() {
    return COMMIT_BYTES * share * portion()
  },
  rows: ((store.maxRowsInCommit ?? Infinity) / BUDGETS_IN_A_COMMIT) * share,
})

export const withBatchSize = <E>(plan: Plan.Plan<E>, resize: (rows: number) => number): Plan.Plan<E> => ({
  ...plan,
  steps: plan.steps.map((step) => ({
    ...step,
    batchRows: resize(step.batchRows),
  })),
})

/** An input commonly gives a state row, a timer and an output. */
const ROWS_FOR_AN_INPUT = 3

/** The plan with batches that should fit the budget. */
export const fitBatches = <E>(plan: Plan.Plan<E>, store: Store.Service, share: number): Plan.Plan<E> => {
  const most = commitBudget(store, 1).rows / ROWS_FOR_AN_INPUT
  const steps = plan.steps.map((step) => ({ ...step, batchBytes: Math.min(step.batchBytes, HEAP_SHARE_BYTES) }))
  return withBatchSize({ ...plan, steps }, (rows) => Math.max(1, Math.floor(Math.min(rows, most) * share)))
}
