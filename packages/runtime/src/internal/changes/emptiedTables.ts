// Which rows and columns of tables a reset deletes.
import { TableSchema } from "@weir/core"
import type { Plan } from "@weir/core/unstable"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { StoreError } from "../../Errors.ts"
import type * as Store from "../../Store.ts"
import { formerValuesOf, isInTableOf } from "./aggregateValues.ts"
import type { Holdings } from "./Holdings.ts"
import { livePipelines } from "./otherPipelines.ts"
import { droppedColumns, isWhole, named, namedTables, type Reset } from "./Selection.ts"
import { describePlan } from "./describePlan.ts"
import {
  hasColumn,
  type StoredPlan,
  type StoredStep,
  type StoredTable,
  tableIn,
  tablesIn,
  withoutTables,
} from "./StoredPlan.ts"
import { findTable } from "./tableRows.ts"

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
    // A whole reset empties the main table anyway, but the table of distinct values may have left the code.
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
  const isOnlyKept = ({ path }: StoredTable): boolean =>
    !tableIn(before, path) && tableIn({ steps: before.keptSteps ?? [] }, path) !== undefined
  // A whole reset also empties the tables that an earlier one has kept, as far as the code writes them now.
  const keptAndWritten = withoutTables((isWhole(reset) && after?.steps) || [], (table) => !isOnlyKept(table))
  const ofSteps = [...before.steps, ...keptAndWritten].flatMap((step) =>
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

const valueColumnsOf = (store: Store.Service, path: string): Effect.Effect<ReadonlyArray<string>, StoreError> =>
  Effect.map(findTable(store, path), (found) => (found ? TableSchema.names(TableSchema.valuesOf(found.schema)) : []))

/**
 * Leaves out what the other pipelines of the store write, since they may have taken it over from this one. An untyped
 * or a sorted table is theirs as a whole.
 */
export const sparingOthers = Effect.fnUntraced(function* (
  { store, pipeline }: Holdings,
  tables: ReadonlyArray<Emptied>,
): Effect.fn.Return<Array<Emptied>, StoreError> {
  const others = (yield* livePipelines(store, pipeline)).flatMap(({ plan }) => tablesIn(plan))
  const left: Array<Emptied> = []
  for (const table of tables) {
    const theirs = others.filter(({ path }) => path === table.path)
    if (theirs.length === 0) left.push(table)
    else if (theirs.every(({ values, isSorted }) => values !== undefined && !isSorted)) {
      const own = table.columns ?? (yield* valueColumnsOf(store, table.path))
      const columns = own.filter((name) => !theirs.some(({ values }) => hasColumn(values, name)))
      if (columns.length > 0) left.push({ ...table, columns })
    }
  }
  return left
})
