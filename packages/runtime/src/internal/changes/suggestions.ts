// Guesses which new name a lost one has got.
import { LogicalType } from "@weir/core"
import * as Arr from "effect/Array"
import { mainTableOf } from "./aggregateValues.ts"
import type { Remedy } from "./Change.ts"
import type { Holdings } from "./Holdings.ts"
import {
  countRenames,
  NAME_KINDS,
  type NameKind,
  namesOf,
  newName,
  type Pairs,
  type RenameRequest,
  resolveNames,
  storedNames,
} from "./Renames.ts"
import { type Columns, schemaOf, stepIn, type StoredPlan, type StoredStep, streamIn } from "./StoredPlan.ts"
import { baseWidens, namesIn, renamedMembers } from "./types.ts"

const MAX_SUGGESTIONS = 3

export const renaming = ({ from, to }: RenameRequest): Remedy => ({
  purpose: `If ${from} is now ${to}`,
  command: { name: "rename", from, to },
})

export type Suggest = (kind: NameKind, name: string) => Array<Remedy>

/** A step can take over only what one of its own kind has stored. */
export const kindOf = ({ sources, definition }: StoredStep): string =>
  sources.length > 0 ? "a source" : (definition?.operator ?? "a computation of your own")

/** The main table of a step with aggregates cannot become one of its helpers, nor a helper the main table. */
export const keepsRole = (before: StoredPlan | undefined, after: StoredPlan, [from, to]: Pairs[number]): boolean => {
  const isHelper = (plan: StoredPlan | undefined, path: string): boolean =>
    plan?.steps.some((step) => mainTableOf(step) && step.tables.slice(1).some((table) => table.path === path)) === true
  return before === undefined || isHelper(before, from) === isHelper(after, to)
}

/** A rename that explains more of the lost names is likelier. */
export const suggesting = (holdings: Holdings, plan: StoredPlan): Suggest => {
  const [before, after] = [storedNames(holdings), namesOf(plan)]
  const isPlausible = ([from, to]: readonly [string, string]): boolean => {
    const old = stepIn(holdings.plan, from)
    return old === undefined || kindOf(old) === kindOf(stepIn(plan, to)!)
  }
  const candidates = NAME_KINDS.flatMap((kind) =>
    Arr.cartesian(Arr.difference(before[kind], after[kind]), Arr.difference(after[kind], before[kind])),
  )
    .map(([from, to]) => ({ from, to, names: resolveNames(before, after, { from, to }) }))
    .filter(({ names }) => names.steps.every(isPlausible))
    .filter(({ names }) => names.tables.every((pair) => keepsRole(holdings.plan, plan, pair)))
    .sort((left, right) => countRenames(right.names) - countRenames(left.names))
  return (kind, name) => {
    const matching = candidates.filter(({ names }) => newName(names[kind], name) !== name)
    const different = Arr.dedupeWith(
      matching,
      (left, right) => newName(left.names[kind], name) === newName(right.names[kind], name),
    )
    return different.slice(0, MAX_SUGGESTIONS).map(renaming)
  }
}

/** Each lost column or member, with each new one that could have its values. */
export const likelyColumnRenames = (before: Columns, after: Columns): Array<RenameRequest> => {
  const [old, now] = [before, after].map((columns) => schemaOf(columns).columns)
  const [oldNames, newNames] = [old, now].map(namesIn)
  const fits = ([from, to]: readonly [string, string]): boolean =>
    renamedMembers(old, new Map([[from, to]])).some(({ name, type }, index) => {
      const target = now.find((column) => column.name === name)
      const isRenamed = name !== old[index].name || !LogicalType.sameBase(type, old[index].type)
      return isRenamed && target !== undefined && baseWidens(type, target.type)
    })
  return Arr.cartesian(Arr.difference(oldNames, newNames), Arr.difference(newNames, oldNames))
    .filter(fits)
    .map(([from, to]) => ({ from, to }))
}

/** An aggregate that computes something else is no renamed one. */
export const keepsMeaning = (old: StoredStep, now: StoredStep, { from, to }: RenameRequest): boolean => {
  const [was, is] = [old.definition?.aggregates, now.definition?.aggregates]
  return was === undefined || is === undefined || (was[from] !== undefined && was[from] === is[to])
}

/** Whether the step is now keyed by another field that its rows had all along, and not by the same one under a new name. */
export const isOtherKey = (
  before: StoredPlan,
  old: StoredStep,
  now: StoredStep,
  { from, to }: RenameRequest,
): boolean =>
  (old.definition?.options.key === undefined || old.definition.options.key !== now.definition?.options.key) &&
  old.inputs.some((id) => {
    const fields = namesIn(schemaOf(streamIn(before, id) ?? []).columns)
    return fields.has(from) && fields.has(to)
  })

export const likelyKeyRenames = (before: StoredPlan, old: StoredStep, now: StoredStep): Array<RenameRequest> =>
  likelyColumnRenames(old.key, now.key).filter((request) => !isOtherKey(before, old, now, request))
