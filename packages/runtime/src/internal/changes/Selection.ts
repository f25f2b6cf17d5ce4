// Which parts of a pipeline a reset names, and which of its records it deletes.
import { Names, type Plan } from "@weir/core/unstable"
import * as Effect from "effect/Effect"
import type { StoreError } from "../../Errors.ts"
import { recordNames } from "../commit/recordNames.ts"
import { mainTableOf } from "./aggregateValues.ts"
import { type Command, invalid, type Part } from "./Change.ts"
import { type Holdings, stepOfStage, streamOfRoute } from "./Holdings.ts"
import { storedNames } from "./Renames.ts"
import { describePlan } from "./describePlan.ts"
import { type Columns, hasColumn, NO_PLAN, stepWriting, type StoredPlan, tableIn, tablesIn } from "./StoredPlan.ts"
import type { EditRoute } from "./waitingRows.ts"

export type Reset = Extract<Command, { readonly name: "reset" }>

export const isWhole = ({ only }: Reset): boolean => only === undefined || only[0].kind === "pipeline"

export const named = ({ only = [] }: Reset, kind: Part["kind"]): Array<string> =>
  only.filter((part) => part.kind === kind).map(({ name }) => name)

/** A sink goes on counting its rows, and so does a table of dead letters that keeps some. */
export const deletesMark = (reset: Reset, mark: string): boolean => {
  if (isWhole(reset)) {
    const keepsLetters = mark === recordNames.lastDeadLetter && reset.from !== undefined
    return !mark.startsWith("sink/") && mark !== recordNames.shards && !keepsLetters
  }
  const [kind, stepId, id] = mark.split("/")
  if (kind === "sink") return named(reset, "output").includes(mark.slice("sink/".length))
  if (!["timer", "sorted", "visitor", "source", "read"].includes(kind)) return false
  const ofKind = kind === "timer" ? named(reset, "timers") : kind === "visitor" ? [] : named(reset, "source")
  return named(reset, "step").includes(stepId) || ofKind.includes(`${stepId}/${id}`)
}

export const deletingMessages =
  (reset: Reset): EditRoute =>
  ({ streamId, readers }, queue) => {
    const left = readers.filter((id) => !named(reset, "step").includes(stepOfStage(id)))
    const isDeleted = named(reset, "waiting").includes(streamOfRoute(queue, streamId))
    return isDeleted || (left.length === 0 && readers.length > 0) ? "delete" : { readers: left }
  }

/** A store of format 1 has no plan, so there the code has to say which tables are the pipeline's. */
export const ownerOf = (holdings: Holdings, plan: Plan.Plan | undefined): StoredPlan =>
  holdings.plan ?? (plan && holdings.hasRun ? describePlan(plan, undefined, undefined) : NO_PLAN)

/** Another table or stream may have a column of the same name, which its code still uses. */
export const droppedColumns = (reset: Reset, old: Columns | undefined, now: Columns | undefined): Array<string> =>
  named(reset, "column").filter((name) => hasColumn(old, name) && !hasColumn(now, name))

/**
 * The tables of a step with aggregates count the same rows, so naming one names them all. Only a helper table that has
 * left the code goes alone.
 */
export const namedTables = (before: StoredPlan, after: StoredPlan | undefined, reset: Reset): Array<string> =>
  named(reset, "table").flatMap((path) => {
    const step = stepWriting(before, path)!
    const main = mainTableOf(step)
    const takesAll = main !== undefined && (main.path === path || tableIn(after, path) !== undefined)
    return takesAll ? step.tables.map((table) => table.path) : [path]
  })

export const refuseUnknownParts = Effect.fnUntraced(function* (
  holdings: Holdings,
  before: StoredPlan,
  { only = [] }: Reset,
): Effect.fn.Return<void, StoreError> {
  const waiting = yield* holdings.waiting()
  const names = storedNames(holdings)
  const columns = [
    ...before.streams.map((stream) => stream.columns),
    ...tablesIn(before).map(({ values }) => values ?? []),
  ]
  const known: Record<Part["kind"], ReadonlyArray<string>> = {
    pipeline: holdings.hasRun ? [holdings.pipeline] : [],
    step: [
      ...names.steps,
      ...before.steps.map(({ id }) => id),
      ...holdings.namesUnder("sorted/"),
      ...waiting.flatMap(({ readers }) => readers),
    ],
    source: names.sources,
    timers: holdings.timerStreams,
    waiting: [...names.streams, ...waiting.map(({ streamId }) => streamId)],
    output: [...before.sinks.map(({ id }) => id), ...holdings.namesUnder("sink/")],
    table: tablesIn(before).map(({ path }) => path),
    column: [...columns.flat().map(([name]) => name), ...(before.formerValues ?? []).map(({ name }) => name)],
  }
  const unknown = only.find(({ kind, name }) => !known[kind].includes(name))
  if (unknown === undefined) return
  const { kind, name } = unknown
  return yield* invalid(
    `Nothing was deleted. ${holdings.store.name} holds no ${kind} "${name}". ${Names.hint(name, [...new Set(known[kind])])}`,
  )
})
