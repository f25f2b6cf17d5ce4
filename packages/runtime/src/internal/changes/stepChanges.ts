// Changes to steps: their timers, their waiting rows, and the options that give their state its meaning.
import { TableSchema } from "@weir/core"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type { StoreError } from "../../Errors.ts"
import { mainTableOf } from "./aggregateValues.ts"
import { type Change, type Remedy, resetting, safe, START_OVER, unsafe } from "./Change.ts"
import type { Comparison } from "./Comparison.ts"
import { amount, amounts, countOf } from "./Holdings.ts"
import { namesOf, storedNames } from "./Renames.ts"
import { schemaOf, stepIn, type StoredStep, type StoredTable, streamIn, tableIn } from "./StoredPlan.ts"
import { keepsMeaning, likelyColumnRenames, likelyKeyRenames, renaming } from "./suggestions.ts"
import { baseWidens } from "./types.ts"

type Changes = Effect.Effect<Array<Change>, StoreError>

export const emptyingStep = (name: string): Remedy =>
  resetting(`To delete what "${name}" holds, and go on from here`, { kind: "step", name })

/** All that waits in a step, in words. It is empty if nothing does. */
export const stakesOf = Effect.fnUntraced(function* (
  { holdings, before, waiting }: Comparison,
  stepId: string,
  tables: ReadonlyArray<StoredTable>,
): Effect.fn.Return<string, StoreError> {
  const { definition, tables: [first] = [] } = stepIn(before, stepId) ?? {}
  const rows = yield* Effect.forEach(tables, ({ path }) => {
    const noun = definition?.operator === "window" && path === first.path ? "open window" : "row"
    return Effect.map(holdings.countRows(path), (count) => [count, `${noun} in ${path}`] as const)
  })
  let timers = 0
  for (const name of holdings.timerStreams)
    if (name.startsWith(`${stepId}/`)) timers += yield* holdings.countTimers(name)
  return amounts(
    ...rows,
    [timers, "waiting timer"],
    [yield* holdings.countSorted(stepId), "row in the queue for event-time order"],
    [countOf(waiting.filter(({ readers }) => readers.includes(stepId))), "waiting message"],
  )
})

const removedSteps = (comparison: Comparison): Changes => {
  const { holdings, before, after, waiting, suggest } = comparison
  const ids = new Set([
    ...storedNames(holdings).steps,
    ...holdings.namesUnder("sorted/"),
    ...waiting.flatMap(({ readers }) => readers),
  ])
  return Effect.map(
    Effect.forEach(
      [...ids].filter((id) => stepIn(after, id) === undefined),
      Effect.fnUntraced(function* (id) {
        const old = stepIn(before, id)
        const stakes = yield* stakesOf(comparison, id, old?.tables.filter(({ path }) => !tableIn(after, path)) ?? [])
        if (stakes !== "")
          return [unsafe(`The step "${id}" is gone, and has ${stakes}.`, ...suggest("steps", id), emptyingStep(id))]
        return old?.sources.length === 0 ? [safe(`The step "${id}" is gone, and had nothing stored.`)] : []
      }),
    ),
    (lists) => lists.flat(),
  )
}

const show = (value: string | number | undefined): string =>
  typeof value === "number" ? Duration.format(Duration.millis(value)) : (value ?? "not set")

const differences = ({ definition: old }: StoredStep, { definition: now }: StoredStep): Array<string> => {
  if (old?.operator !== now?.operator) {
    const [was, is] = [old, now].map((each) => each?.operator ?? "a computation of your own")
    return [`it was ${was}, and is now ${is}`]
  }
  if (old === undefined || now === undefined) return []
  const options = Object.keys({ ...old.options, ...now.options })
    .filter((name) => old.options[name] !== now.options[name])
    .map(
      (name) =>
        `its ${name === "key" ? "key" : `option "${name}"`} was ${show(old.options[name])}, and is now ${show(now.options[name])}`,
    )
  const aggregates = Object.entries(now.aggregates ?? {})
    .filter(([name, meaning]) => Object.hasOwn(old.aggregates ?? {}, name) && old.aggregates![name] !== meaning)
    .map(([name, meaning]) => `its aggregate "${name}" was ${old.aggregates![name]}, and is now ${meaning}`)
  return [...options, ...aggregates]
}

/** Even with nothing stored this is refused, since a new window could overlap one that has been emitted. */
const redefined = Effect.fnUntraced(function* (
  comparison: Comparison,
  step: StoredStep,
): Effect.fn.Return<Array<Change>, StoreError> {
  const { before, after } = comparison
  const sharesTable = ({ tables }: StoredStep): boolean =>
    tables.some(({ path }) => step.tables.some((own) => own.path === path))
  const old = stepIn(before, step.id) ?? before.steps.find(sharesTable)
  const found = old === undefined || old.tables.length === 0 ? [] : differences(old, step)
  if (old === undefined || found.length === 0) return []
  const stakes = yield* stakesOf(comparison, old.id, old.tables)
  const consequence =
    stakes === ""
      ? "Its new results would be inconsistent with those already emitted"
      : `It has ${stakes}, which would be mixed with new data`
  const fields = old.inputs.flatMap((id) => likelyColumnRenames(streamIn(before, id) ?? [], streamIn(after, id) ?? []))
  const renames = fields
    .filter(({ from, to }) => found.some((text) => text.includes(from) && text.includes(to)))
    .map(renaming)
  return [
    unsafe(
      `The step "${step.id}" has changed: ${found.join("; ")}. ${consequence}.`,
      ...renames,
      START_OVER,
      emptyingStep(old.id),
    ),
  ]
})

/** Finds new aggregates that need a row. They see only later rows, and an open window may get none. */
const aggregatesWithoutRows = Effect.fnUntraced(function* (
  { holdings, before, plan }: Comparison,
  step: StoredStep,
): Effect.fn.Return<Array<Change>, StoreError> {
  const { id } = step
  const old = stepIn(before, id)
  const [was, is] = [old?.definition?.aggregates, step.definition?.aggregates]
  const table = old && mainTableOf(old)
  if (old === undefined || table === undefined || was === undefined || is === undefined) return []
  const { path, values = [] } = table
  // `renamedColumns` reports an aggregate that may only have been renamed.
  const mayBeRenamed = (to: string): boolean =>
    values.some(([from]) => !Object.hasOwn(is, from) && keepsMeaning(old, step, { from, to }))
  const needingRows = plan.steps.find((each) => each.id === id)?.code?.definition?.aggregatesNeedingRows ?? []
  const added = needingRows.filter((name) => !Object.hasOwn(was, name) && !mayBeRenamed(name))
  if (added.length === 0 || !(yield* holdings.countRows(path, 1))) return []
  return added.map((name) =>
    unsafe(
      `The step "${id}" has the new aggregate "${name}", and open windows for which that may have no value. ` +
        "To give them null for it, write it as Aggregate.where(() => true, …).",
      START_OVER,
      emptyingStep(id),
    ),
  )
})

const timerProblem = ({ holdings, before, after }: Comparison, name: string): string | undefined => {
  const [stepId, streamId] = name.split("/")
  const [old, now] = [stepIn(before, stepId), stepIn(after, stepId)!]
  const [was, is] = [old, now].map((step) => step?.timers.find(({ id }) => id === streamId)?.timeType)
  if (is === undefined) return "is gone"
  if (was !== undefined && was !== is) return `used ${was}, and now uses ${is}`
  const key = schemaOf(now.key)
  const oldKey = old && schemaOf(old.key)
  const fits = ({ type }: TableSchema.ColumnSchema, at: number): boolean =>
    baseWidens(type, key.columns[at].type) && old!.key[at][0] === now.key[at][0]
  if (oldKey?.columns.length === key.columns.length && oldKey.columns.every(fits)) return undefined
  const stored = oldKey ? TableSchema.format(oldKey) : holdings.timerKeyOf(name)
  return stored === undefined || stored === TableSchema.format(key)
    ? undefined
    : `had the key ${stored}, and now has ${TableSchema.format(key)}`
}

const changedTimers = Effect.fnUntraced(function* (
  comparison: Comparison,
): Effect.fn.Return<Array<Change>, StoreError> {
  const { holdings, before, after, suggest } = comparison
  const changes: Array<Change> = []
  for (const name of holdings.timerStreams) {
    const [stepId, streamId] = name.split("/")
    const problem = stepIn(after, stepId) && timerProblem(comparison, name)
    const count = problem === undefined ? 0 : yield* holdings.countTimers(name)
    if (count === 0) continue
    const old = stepIn(before, stepId)
    const ofKey = old ? likelyKeyRenames(before, old, stepIn(after, stepId)!).map(renaming) : []
    changes.push(
      unsafe(
        `The timer stream "${streamId}" of "${stepId}" ${problem}. It has ${amount(count, "waiting timer")}.`,
        ...(namesOf(after).timers.includes(name) ? ofKey : suggest("timers", name)),
        resetting("To delete those timers", { kind: "timers", name }),
      ),
    )
  }
  return changes
})

const strandedRows = Effect.fnUntraced(function* (
  { holdings, before, suggest }: Comparison,
  step: StoredStep,
): Effect.fn.Return<Array<Change>, StoreError> {
  const lost = stepIn(before, step.id)?.inputs.find((id) => !step.inputs.includes(id))
  const count = step.isOrdered && lost === undefined ? 0 : yield* holdings.countSorted(step.id)
  if (count === 0) return []
  const problem = step.isOrdered ? `no longer reads "${lost}"` : "no longer takes its rows in event-time order"
  const message = `The step "${step.id}" ${problem}, and has ${amount(count, "row in the queue for that order")}.`
  return [unsafe(message, ...(step.isOrdered ? suggest("inputs", `${step.id}/${lost}`) : []), emptyingStep(step.id))]
})

export const stepChanges = Effect.fnUntraced(function* (
  comparison: Comparison,
): Effect.fn.Return<Array<Change>, StoreError> {
  const { holdings, before, after } = comparison
  const changes = [...(yield* removedSteps(comparison)), ...(yield* changedTimers(comparison))]
  for (const step of after.steps) {
    for (const find of [redefined, aggregatesWithoutRows, strandedRows])
      changes.push(...(yield* find(comparison, step)))
    if (holdings.plan !== undefined && step.sources.length === 0 && stepIn(before, step.id) === undefined) {
      changes.push(safe(`The step "${step.id}" is new, and gets only the rows that come from now on.`))
    }
  }
  return changes
})
