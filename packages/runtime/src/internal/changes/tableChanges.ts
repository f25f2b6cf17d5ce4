// Changes to the tables that a pipeline writes. Whether a table fits the code is for `state/tables.ts` to say.
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { StoreError } from "../../Errors.ts"
import { retrying } from "../commit/storeCalls.ts"
import { aggregateValuesOf, isDistinctCount, isSamePlace, mainTableOf } from "./aggregateValues.ts"
import { type Change, converting, type Part, type Remedy, resetting, safe, START_OVER, unsafe } from "./Change.ts"
import type { Comparison } from "./Comparison.ts"
import { amount, type Holdings } from "./Holdings.ts"
import { hasColumn, stepIn, stepWriting, type StoredPlan, type StoredStep, tableIn, tablesIn } from "./StoredPlan.ts"
import { keepsMeaning, likelyColumnRenames, likelyKeyRenames, renaming } from "./suggestions.ts"

/** Made again, such a table would lack all that the input before the stored positions has put into it. */
export const droppedTables = Effect.fnUntraced(function* (
  { store, plan }: Holdings,
  after: StoredPlan,
): Effect.fn.Return<Array<Change>, StoreError> {
  const isMissing = (path: string): Effect.Effect<boolean, StoreError> =>
    Effect.catchIf(
      Effect.map(retrying(store.tableSchema(path)), Option.isNone),
      // It is there but out of use, which opening it will repair or report.
      (error: StoreError) => error.reason === "Failed",
      () => Effect.succeed(false),
    )
  const ofStates = tablesIn(after)
    .filter(({ path }) => tableIn(plan, path))
    .map(({ path }): [string, Part] => [path, { kind: "table", name: path }])
  const ofSinks = after.sinks
    .filter(({ id, table }) => table !== undefined && plan?.sinks.some((old) => old.id === id && old.table === table))
    .map(({ id, table }): [string, Part] => [table!, { kind: "output", name: id }])
  const missing = yield* Effect.filter([...ofStates, ...ofSinks], ([path]) => isMissing(path))
  return missing.map(([path, part]) =>
    unsafe(
      `The table ${path} has been dropped, but the input that filled it would not be read again.`,
      START_OVER,
      resetting("To go on with an empty table", part),
    ),
  )
})

/** A column that is new would start as null beside the old one's values. */
export const renamedColumns = Effect.fnUntraced(function* (
  holdings: Holdings,
  after: StoredPlan,
  converted: ReadonlyArray<string> = [],
): Effect.fn.Return<Array<Change>, StoreError> {
  const changes: Array<Change> = []
  for (const step of after.steps) {
    for (const { path, values = [] } of step.tables) {
      const old = stepWriting(holdings.plan, path)
      if (old === undefined) continue
      // A convert function can fill a renamed column, but cannot rename the distinct values behind a count.
      const isConverted = converted.includes(path)
      const ofValues = likelyColumnRenames(tableIn(holdings.plan, path)!.values ?? [], values).filter(
        (each) => keepsMeaning(old, step, each) && (!isConverted || isDistinctCount(old, each.from)),
      )
      const ofKey = isConverted ? [] : likelyKeyRenames(holdings.plan!, old, step)
      const count = ofKey.length + ofValues.length === 0 ? 0 : yield* holdings.countRows(path)
      if (!count) continue
      const renames = [...ofKey, ...ofValues]
      const [lost, added] = (["from", "to"] as const).map((side) => [...new Set(renames.map((each) => each[side]))])
      const message = `The code no longer has "${lost.join('", "')}" of ${path}, and "${added.join('", "')}" ${added.length === 1 ? "is" : "are"} new. The table has ${amount(count, "row")}.`
      const isNested = ofValues.some(({ to }) => !hasColumn(values, to))
      const otherwise: Remedy =
        ofKey.length > 0 || isNested
          ? converting(path)
          : resetting(
              "If the old values are no longer needed",
              ...lost.map((name) => ({ kind: "column", name }) as const),
            )
      changes.push(unsafe(message, ...renames.map(renaming), otherwise))
    }
  }
  return changes
})

/** A new aggregate must not start from the values that a removed one has left under the same name. */
export const reusedNames = Effect.fnUntraced(function* ({
  holdings,
  before,
  after,
}: Comparison): Effect.fn.Return<Array<Change>, StoreError> {
  const reused = yield* Effect.filter(
    Arr.intersectionWith(isSamePlace)(after.steps.flatMap(aggregateValuesOf), before.formerValues ?? []),
    ({ path }) => Effect.map(holdings.countRows(path, 1), Boolean),
  )
  if (reused.length === 0) return []
  const [names, paths] = (["name", "path"] as const).map((field) => Arr.dedupe(reused.map((each) => each[field])))
  return [
    unsafe(
      `The code has "${names.join('", "')}" again, and a removed aggregate's values may still be in ${paths.join(", ")}.`,
      resetting("To delete those values", ...names.map((name) => ({ kind: "column", name }) as const)),
    ),
  ]
})

/** Finds the tables that a step no longer writes. `stepChanges` reports those of a step that is gone. */
const abandonedTables = Effect.fnUntraced(function* (
  { holdings, before, after, suggest }: Comparison,
  step: StoredStep,
): Effect.fn.Return<Array<Change>, StoreError> {
  const old = stepIn(before, step.id)
  const lost = old?.tables.filter(({ path }) => !tableIn(after, path)) ?? []
  if (lost.length === 0) return []
  const added = step.tables.filter(({ path }) => !tableIn(before, path))
  // The user has moved the rows, as with an export and an import.
  const filled = yield* Effect.filter(added, ({ path }) => Effect.map(holdings.countRows(path, 1), Boolean))
  // The remedies for a main table cover the step's other tables too.
  const reported = lost[0] === mainTableOf(old!) ? [lost[0]] : lost
  return yield* Effect.forEach(reported, ({ path }) =>
    Effect.map(holdings.countRows(path), (count) => {
      const message = `The step "${step.id}" no longer writes ${path}`
      if (!count || filled.length >= lost.length) return safe(`${message}.`)
      const only = [{ kind: "table", name: path } as const]
      return unsafe(
        `${message}, which has ${amount(count, "row")}. If this is another pipeline, give it a name of its own.`,
        ...suggest("tables", path),
        {
          purpose: "To stop using that state, and leave its rows where they are",
          command: { name: "reset", only, keepTables: true },
        },
      )
    }),
  )
})

export const tableChanges = Effect.fnUntraced(function* (
  comparison: Comparison,
): Effect.fn.Return<Array<Change>, StoreError> {
  const { holdings, after } = comparison
  const abandoned = yield* Effect.forEach(after.steps, (step) => abandonedTables(comparison, step))
  return [...abandoned.flat(), ...(yield* renamedColumns(holdings, after))]
})
