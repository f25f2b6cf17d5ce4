// What the stored plan is after a reset.
import type { Plan } from "@weir/core/unstable"
import type { Part } from "./Change.ts"
import type { Emptied } from "./emptiedTables.ts"
import { droppedColumns, isWhole, named, namedTables, type Reset } from "./Selection.ts"
import { describePlan } from "./describePlan.ts"
import { type Columns, keptStepsAfter, type StoredPlan, streamIn, tableIn, withoutTables } from "./StoredPlan.ts"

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
  const paths = namedTables(before, after, reset)
  const keeps = (kind: Part["kind"], name: string): boolean => !named(reset, kind).includes(name)
  return {
    ...before,
    steps: before.steps
      .filter(({ id }) => keeps("step", id))
      .map((step) => ({
        ...step,
        sources: step.sources.filter(({ id }) => keeps("source", `${step.id}/${id}`)),
        tables: step.tables
          .filter(({ path }) => !paths.includes(path))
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
  const kept = reset.keepTables ? keptStepsAfter(before, left.steps) : (before.keptSteps ?? [])
  const isDeleted = (path: string, names: ReadonlyArray<string> | undefined): boolean =>
    emptied.some(
      ({ columns, ...table }) => table.path === path && (!columns || names?.every((name) => columns.includes(name))),
    )
  return {
    ...left,
    formerValues: before.formerValues?.filter(({ path, name }) => !isDeleted(path, [name])),
    keptSteps: withoutTables(kept, ({ path, values }) =>
      isDeleted(
        path,
        values?.map(([name]) => name),
      ),
    ),
  }
}
