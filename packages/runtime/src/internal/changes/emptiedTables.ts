// Which rows and columns of tables a reset deletes.
import type { Plan } from "@weir/core/unstable"
import * as Arr from "effect/Array"
import * as Schema from "effect/Schema"
import { formerValuesOf, isInTableOf } from "./aggregateValues.ts"
import { droppedColumns, isWhole, named, namedTables, type Reset } from "./Selection.ts"
import { describePlan } from "./describePlan.ts"
import { type StoredPlan, type StoredStep, type StoredTable, tableIn, withoutTables } from "./StoredPlan.ts"

/** The `columns` of a table become null. Without `columns` all of them do, and a sorted table loses its rows. */
export const Emptied = Schema.Struct({
  path: Schema.String,
  columns: Schema.optional(Schema.Array(Schema.String)),
  isSorted: Schema.optional(Schema.Boolean),
  /** Set if `columns` names aggregates, whose rows in this table of distinct values are deleted. */
  isDistinct: Schema.optional(Schema.Boolean),
})
export type Emptied = typeof Emptied.Type

/** The operators whose rows need no timer and no position to make sense, so that a reset can keep them. */
const KEEPABLE = [undefined, "aggregate", "toTable", "process"]

const formerToEmpty = (before: StoredPlan, after: StoredPlan | undefined, reset: Reset): Array<Emptied> =>
  (reset.keepTables ? [] : formerValuesOf(before, after?.steps ?? []))
    // Another pipeline may have taken over a table that this one has left.
    .filter((values) => isInTableOf([...before.steps, ...(after?.steps ?? [])], values))
    .filter(({ name, isDistinct }) => (isWhole(reset) ? isDistinct : named(reset, "column").includes(name)))
    .map(({ name, ...table }) => ({ ...table, columns: [name] }))

const oncePerTable = (tables: ReadonlyArray<Emptied>): Array<Emptied> =>
  Object.values(Arr.groupBy(tables, ({ path }) => path)).map((parts) => {
    const whole = parts.find(({ columns }) => columns === undefined)
    return whole ?? { ...parts[0], columns: Arr.dedupe(parts.flatMap(({ columns }) => columns!)) }
  })

export const tablesToEmpty = (before: StoredPlan, plan: Plan.Plan | undefined, reset: Reset): Array<Emptied> => {
  const after = plan && describePlan(plan, undefined, undefined)
  const paths = namedTables(before, after, reset)
  const isChosen = (step: StoredStep, { path }: StoredTable): boolean =>
    isWhole(reset) || named(reset, "step").includes(step.id) || paths.includes(path)
  const packed = new Map(
    plan?.steps.flatMap(({ tables }) => tables.map(({ path, sorted }) => [path, sorted?.packedPath])),
  )
  // Of a table that an earlier reset has kept, only what the code writes now is still the pipeline's.
  const kept = withoutTables(
    (isWhole(reset) && after?.steps) || [],
    ({ path }) => tableIn(before, path) !== undefined || tableIn({ steps: before.keptSteps ?? [] }, path) === undefined,
  )
  const ofSteps = [...before.steps, ...kept].flatMap((step) =>
    step.tables.flatMap((table): Array<Emptied> => {
      const { path, values, isSorted } = table
      const names = [...(values ?? []), ...(tableIn(after, path)?.values ?? [])].map(([name]) => name)
      const losesTimers = isWhole(reset) || named(reset, "step").includes(step.id)
      if (reset.keepTables && (!losesTimers || KEEPABLE.includes(step.definition?.operator))) return []
      if (!isChosen(step, table)) {
        const columns = droppedColumns(reset, values, tableIn(after, path)?.values)
        return columns.length > 0 ? [{ path, columns, isSorted }] : []
      }
      // An operator's table is the operator's alone. A state's may have columns that other programs write.
      const columns = values === undefined || isSorted || step.definition ? undefined : names
      return [{ path, columns, isSorted }, ...(packed.get(path) ? [{ path: packed.get(path)! }] : [])]
    }),
  )
  return oncePerTable([...ofSteps, ...formerToEmpty(before, after, reset)])
}
