// What a reset deletes: which records, which rows, and what the stored plan is afterwards.
import { Names, type Plan } from "@weir/core/unstable"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { StoreError } from "../../Errors.ts"
import { recordNames } from "../commit/recordNames.ts"
import { type Command, invalid, type Part } from "./Change.ts"
import { type Holdings, stepOfStage, streamOfRoute } from "./Holdings.ts"
import { storedNames } from "./Renames.ts"
import {
  type Columns,
  describePlan,
  formerValuesOf,
  hasColumn,
  NO_PLAN,
  type StoredPlan,
  type StoredStep,
  type StoredTable,
  streamIn,
  tableIn,
  tablesIn,
} from "./StoredPlan.ts"
import type { EditRoute } from "./waitingRows.ts"

export type Reset = Extract<Command, { readonly name: "reset" }>

/** The `columns` of a table become null. Without `columns` all of them do, and a sorted table loses its rows. */
export const Emptied = Schema.Struct({
  path: Schema.String,
  columns: Schema.optional(Schema.Array(Schema.String)),
  isSorted: Schema.optional(Schema.Boolean),
  /** Set if `columns` names aggregates, whose rows in this table of distinct values are deleted. */
  isDistinct: Schema.optional(Schema.Boolean),
})
export type Emptied = typeof Emptied.Type

export const isWhole = ({ only }: Reset): boolean => only === undefined || only[0].kind === "pipeline"

const named = ({ only = [] }: Reset, kind: Part["kind"]): Array<string> =>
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
const droppedColumns = (reset: Reset, old: Columns | undefined, now: Columns | undefined): Array<string> =>
  named(reset, "column").filter((name) => hasColumn(old, name) && !hasColumn(now, name))

/** The operators whose rows need no timer and no position to make sense, so that a reset can keep them. */
const KEEPABLE = [undefined, "aggregate", "toTable", "process"]

/** The tables of a step with aggregates count the same rows, so none can go on once another is empty or replaced. */
const losesSibling = (step: StoredStep, after: StoredPlan | undefined, reset: Reset): boolean =>
  step.definition?.aggregates !== undefined &&
  step.tables.some(
    ({ path }, index) =>
      named(reset, "table").includes(path) && (tableIn(after, path) ? !reset.keepTables : index === 0),
  )

const formerToEmpty = (before: StoredPlan, after: StoredPlan | undefined, reset: Reset): Array<Emptied> =>
  formerValuesOf(before, after?.steps ?? [], [])
    .filter(({ name }) => !reset.keepTables && named(reset, "column").includes(name))
    .map(({ name, ...table }) => ({ ...table, columns: [name] }))

const oncePerTable = (tables: ReadonlyArray<Emptied>): Array<Emptied> =>
  Object.values(Arr.groupBy(tables, ({ path }) => path)).map((parts) => {
    const whole = parts.find(({ columns }) => columns === undefined)
    return whole ?? { ...parts[0], columns: Arr.dedupe(parts.flatMap(({ columns }) => columns!)) }
  })

export const tablesToEmpty = (before: StoredPlan, plan: Plan.Plan | undefined, reset: Reset): Array<Emptied> => {
  const after = plan && describePlan(plan, undefined, undefined)
  const isChosen = (step: StoredStep, { path }: StoredTable): boolean =>
    isWhole(reset) || named(reset, "step").includes(step.id) || named(reset, "table").includes(path)
  const packed = new Map(
    plan?.steps.flatMap(({ tables }) => tables.map(({ path, sorted }) => [path, sorted?.packedPath])),
  )
  const ofSteps = before.steps.flatMap((step) =>
    step.tables.flatMap((table): Array<Emptied> => {
      const { path, values, isSorted } = table
      const names = [...(values ?? []), ...(tableIn(after, path)?.values ?? [])].map(([name]) => name)
      const losesTimers = isWhole(reset) || named(reset, "step").includes(step.id)
      const isKept = reset.keepTables && (!losesTimers || KEEPABLE.includes(step.definition?.operator))
      const followsSibling = tableIn(after, path) !== undefined && losesSibling(step, after, reset)
      if (!followsSibling && (isKept || !isChosen(step, table))) {
        const columns = isKept ? [] : droppedColumns(reset, values, tableIn(after, path)?.values)
        return columns.length > 0 ? [{ path, columns, isSorted }] : []
      }
      // An operator's table is the operator's alone. A state's may have columns that other programs write.
      const columns = values === undefined || isSorted || step.definition ? undefined : names
      return [{ path, columns, isSorted }, ...(packed.get(path) ? [{ path: packed.get(path)! }] : [])]
    }),
  )
  return oncePerTable([...ofSteps, ...formerToEmpty(before, after, reset)])
}

const partsLeft = (before: StoredPlan, plan: Plan.Plan | undefined, reset: Reset): StoredPlan => {
  if (isWhole(reset)) {
    const readers = plan?.steps.filter(({ source }) => source !== undefined) ?? []
    // Inboxes and unpublished rows outlast a reset, so the store goes on knowing their names and columns.
    const steps = before.steps
      .filter(({ sources }) => plan !== undefined && sources.length > 0)
      .map((step) => ({ ...step, tables: [], timers: [] }))
    return { ...before, steps, rereads: readers.map(({ id }) => [id, reset.from ?? 0]) }
  }
  const after = plan && describePlan(plan, undefined, undefined)
  const without = (old: Columns, now: Columns | undefined): Columns =>
    old.filter(([name]) => !droppedColumns(reset, old, now).includes(name))
  const keeps = (kind: Part["kind"], name: string): boolean => !named(reset, kind).includes(name)
  return {
    ...before,
    steps: before.steps
      .filter(({ id }) => keeps("step", id))
      .map((step) => ({
        ...step,
        sources: step.sources.filter(({ id }) => keeps("source", `${step.id}/${id}`)),
        tables: step.tables
          .filter(({ path }) => keeps("table", path))
          .map((table) => ({
            ...table,
            values: table.values && without(table.values, tableIn(after, table.path)?.values),
          })),
      })),
    streams: before.streams.map(({ id, columns }) => ({ id, columns: without(columns, streamIn(after, id)) })),
    sinks: before.sinks.filter(({ id }) => keeps("output", id)),
  }
}

export const planAfter = (
  before: StoredPlan,
  plan: Plan.Plan | undefined,
  reset: Reset,
  emptied: ReadonlyArray<Emptied>,
): StoredPlan => {
  const left = partsLeft(before, plan, reset)
  const code = plan ? describePlan(plan, undefined, undefined).steps : []
  const formerValues = formerValuesOf(before, code, left.steps).filter(
    ({ path, name }) => !emptied.some((table) => table.path === path && table.columns?.includes(name) !== false),
  )
  return { ...left, formerValues }
}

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
