// Where aggregates have their values. One that leaves the code leaves them behind, and they then go out of date.
import { Plan } from "@weir/core/unstable"
import * as Arr from "effect/Array"
import {
  type AggregateValues,
  hasColumn,
  type StoredPlan,
  type StoredStep,
  type StoredTable,
  tableIn,
} from "./StoredPlan.ts"

export const isSamePlace = (one: AggregateValues, other: AggregateValues): boolean =>
  one.path === other.path && one.name === other.name

/** A step with aggregates has its main table first. The others help to compute what is in that one. */
export const mainTableOf = ({ definition, tables }: StoredStep): StoredTable | undefined =>
  definition?.aggregates && tables.at(0)

export const distinctTableOf = ({ definition, tables }: StoredStep): StoredTable | undefined =>
  definition?.aggregates && tables.slice(1).find(({ path }) => path.endsWith(Plan.DISTINCT_SUFFIX))

/** A stored aggregate is described as `distinct(user)`, or as `where(…, distinct(user))`. */
export const isDistinctCount = ({ definition }: StoredStep, name: string): boolean =>
  /^(where\(…, )*distinct\(/.test(definition?.aggregates?.[name] ?? "")

export const aggregateValuesOf = (step: StoredStep): Array<AggregateValues> => {
  const aggregates = Object.keys(step.definition?.aggregates ?? {})
  // An aggregate may have further columns, such as `NAME_count` for a mean.
  const isOfAggregate = (column: string): boolean => aggregates.some((name) => `${column}_`.startsWith(`${name}_`))
  return step.tables.flatMap(({ path, values = [], isSorted }): Array<AggregateValues> =>
    path === distinctTableOf(step)?.path
      ? aggregates.filter((name) => isDistinctCount(step, name)).map((name) => ({ path, name, isDistinct: true }))
      : values.filter(([name]) => isOfAggregate(name)).map(([name]) => ({ path, name, isSorted })),
  )
}

/** Whether these steps write the table that has the values. Distinct values count as part of their step's main table. */
export const isInTableOf = (steps: ReadonlyArray<StoredStep>, { path, isDistinct }: AggregateValues): boolean =>
  tableIn({ steps }, isDistinct ? path.slice(0, -Plan.DISTINCT_SUFFIX.length) : path) !== undefined

/** Leaves out the values that these steps keep up to date, be it with an aggregate or with a state of your own. */
export const unclaimedBy = (
  steps: ReadonlyArray<StoredStep>,
  values: ReadonlyArray<AggregateValues>,
): Array<AggregateValues> =>
  Arr.differenceWith(isSamePlace)(values, steps.flatMap(aggregateValuesOf)).filter(({ path, name, isDistinct }) => {
    const table = isDistinct ? undefined : tableIn({ steps }, path)
    return table === undefined || (table.values !== undefined && !hasColumn(table.values, name))
  })

/** The former values of `earlier`, and those that go out of date once these steps write its tables without them. */
export const formerValuesOf = (
  earlier: StoredPlan | undefined,
  steps: ReadonlyArray<StoredStep>,
): Array<AggregateValues> => {
  const stored = [...(earlier?.steps ?? []), ...(earlier?.keptSteps ?? [])].flatMap(aggregateValuesOf)
  const lost = unclaimedBy(steps, stored).filter((values) => isInTableOf(steps, values))
  return Arr.unionWith(earlier?.formerValues ?? [], lost, isSamePlace)
}
