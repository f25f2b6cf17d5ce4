// Compares a pipeline with what its store holds, and keeps a run from starting on a change that would harm the data.
import type { Plan } from "@weir/core/unstable"
import * as Effect from "effect/Effect"
import type { StoreError } from "../../Errors.ts"
import type * as Store from "../../Store.ts"
import { recordNames } from "../commit/recordNames.ts"
import type { Blueprint } from "../run/Blueprint.ts"
import type { Wiring } from "../run/wiring.ts"
import { type Change, ChangeRefused, resetting, unsafe } from "./Change.ts"
import { closeRemovedInputs } from "./inboxes.ts"
import { Holdings } from "./Holdings.ts"
import { originChanges } from "./origins.ts"
import { conflictsWithOthers } from "./otherPipelines.ts"
import { stepChanges } from "./stepChanges.ts"
import { describePlan } from "./describePlan.ts"
import { NO_PLAN, type StoredPlan } from "./StoredPlan.ts"
import { changesAfterTheEnd, changesBeforeInput, streamChanges } from "./streamChanges.ts"
import { suggesting } from "./suggestions.ts"
import { droppedTables, reusedNames, tableChanges } from "./tableChanges.ts"

export interface Intent {
  /** The user says that the pipeline is not another under a new name. */
  readonly isNew?: boolean | undefined
  /** Set if dead letters are replayed, which gives rows even after the input has ended. */
  readonly replay?: unknown
}

/** A command that was cut short, or a pipeline that has left. Nothing else can be compared then. */
export const obstacles = ({ journal, successor, pipeline }: Holdings): Array<Change> => {
  if (journal !== undefined) {
    return [
      unsafe(`A ${journal.command.name} was started, but has not finished.`, {
        purpose: "To finish it",
        command: journal.command,
      }),
    ]
  }
  if (successor === undefined) return []
  const where =
    successor.pipeline === pipeline ? `has moved to ${successor.store}` : `is now called "${successor.pipeline}"`
  return [
    unsafe(
      `The pipeline ${where}. Running it here would process the same input twice.`,
      resetting("To start over here anyway"),
    ),
  ]
}

const isAsStored = ({ plan }: Holdings, after: StoredPlan): boolean => JSON.stringify(plan) === JSON.stringify(after)

const compareStored = Effect.fnUntraced(function* (
  holdings: Holdings,
  plan: Plan.Plan,
  after: StoredPlan,
  { isNew = false, replay }: Intent,
): Effect.fn.Return<Array<Change>, StoreError> {
  const changes = obstacles(holdings)
  if (changes.length > 0) return changes
  if (holdings.hasRun) changes.push(...(yield* droppedTables(holdings, after)))
  if (isAsStored(holdings, after)) return changes
  changes.push(...(yield* conflictsWithOthers(holdings, after, isNew)))
  if (!holdings.hasRun && holdings.plan === undefined) return changes
  const comparison = {
    holdings,
    plan,
    after,
    before: holdings.plan ?? NO_PLAN,
    waiting: yield* holdings.waiting(),
    suggest: suggesting(holdings, after),
  }
  changes.push(...(yield* reusedNames(comparison)))
  if (!holdings.hasRun) return [...changes, ...(yield* changesBeforeInput(comparison))]
  for (const rule of [streamChanges, stepChanges, originChanges, tableChanges])
    changes.push(...(yield* rule(comparison)))
  // A rename would look like a new part too, so this comes only once nothing else is in the way.
  if (replay === undefined && changes.every(({ isSafe }) => isSafe))
    changes.push(...(yield* changesAfterTheEnd(comparison)))
  return changes
})

/** It only reads. Without a wiring, sources and sinks are taken to be as they were. */
export const compare = (
  store: Store.Service,
  plan: Plan.Plan,
  wiring: Wiring | undefined,
  intent: Intent,
): Effect.Effect<Array<Change>, StoreError> =>
  Effect.flatMap(Holdings.read(store, plan.name), (holdings) =>
    compareStored(holdings, plan, describePlan(plan, wiring, holdings.plan), intent),
  )

export const refuseUnsafe = (
  store: Store.Service,
  pipeline: string,
  changes: ReadonlyArray<Change>,
): Effect.Effect<void, StoreError> => {
  const refused = changes.filter(({ isSafe }) => !isSafe)
  const summary = `The pipeline "${pipeline}" cannot go on from what ${store.name} holds. Nothing was changed.`
  return refused.length === 0 ? Effect.void : Effect.fail(new ChangeRefused(summary, refused))
}

/** Before a run's first write, and before it takes the lease from a run that may be alive. */
export const checkChanges = Effect.fnUntraced(function* (
  store: Store.Service,
  plan: Plan.Plan,
  wiring: Wiring | undefined,
  intent: Intent,
): Effect.fn.Return<void, StoreError> {
  const changes = yield* compare(store, plan, wiring, intent)
  yield* refuseUnsafe(store, plan.name, changes)
  for (const { message } of changes) yield* Effect.logInfo(message)
})

/** Before tables are created. */
export const refuseDroppedTables = Effect.fnUntraced(function* (
  store: Store.Service,
  plan: Plan.Plan,
): Effect.fn.Return<void, StoreError> {
  const holdings = yield* Holdings.read(store, plan.name)
  const dropped = holdings.hasRun
    ? droppedTables(holdings, describePlan(plan, undefined, undefined))
    : Effect.succeed([])
  yield* refuseUnsafe(store, plan.name, holdings.journal ? obstacles(holdings) : yield* dropped)
})

/** As `checkChanges`, but under a shard's lease, since the earlier run went on until then. Shard 0 then records the plan. */
export const admitting = (plan: Plan.Plan, wiring: Wiring, intent: Intent): Blueprint["admit"] =>
  Effect.fnUntraced(function* (checkpoints) {
    const { store, lease } = checkpoints
    const holdings = yield* Holdings.read(store, plan.name)
    const after = describePlan(plan, wiring, holdings.plan)
    const changes = isAsStored(holdings, after)
      ? obstacles(holdings)
      : yield* compareStored(holdings, plan, after, intent)
    yield* refuseUnsafe(store, plan.name, changes)
    if (lease.shard === 0) yield* closeRemovedInputs(holdings, after)
    let isRecorded = lease.shard !== 0
    return {
      rereads: new Map(after.rereads),
      pendingBytes: 0,
      flush: (draft) => {
        if (!isRecorded) draft.marks.set(recordNames.plan, after)
        isRecorded = true
      },
    }
  })
