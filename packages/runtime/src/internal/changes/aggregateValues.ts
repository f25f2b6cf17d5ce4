// Where aggregates have their values. One that leaves the code leaves them behind, and they then go out of date.
import { Plan } from "@weir/core/unstable"
import * as Arr from "effect/Array"
import type { AggregateValues, StoredPlan, StoredStep, StoredTable } from "./StoredPlan.ts"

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

/** Leaves out the values that belong to an aggregate of these steps. */
export const unclaimedBy = (
  steps: ReadonlyArray<StoredStep>,
  values: ReadonlyArray<AggregateValues>,
): Array<AggregateValues> => Arr.differenceWith(isSamePlace)(values, steps.flatMap(aggregateValuesOf))

/** All values that are out of date once these steps run. Those in tables that no step writes stay as good as they are. */
export const formerValuesOf = (
  earlier: StoredPlan | undefined,
  steps: ReadonlyArray<StoredStep>,
): Array<AggregateValues> => {
  const written = steps.flatMap(({ tables }) => tables.map(({ path }) => path))
  const goingOn = [...(earlier?.steps ?? []), ...(earlier?.keptSteps ?? [])].filter((step) =>
    written.some((path) => path === mainTableOf(step)?.path),
  )
  return Arr.unionWith(earlier?.formerValues ?? [], unclaimedBy(steps, goingOn.flatMap(aggregateValuesOf)), isSamePlace)
}
