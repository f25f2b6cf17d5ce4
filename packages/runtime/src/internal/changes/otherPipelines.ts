// Compares a pipeline with the others in its store: it may be one of them under a new name, or write one's table.
import * as Effect from "effect/Effect"
import type { StoreError } from "../../Errors.ts"
import type * as Store from "../../Store.ts"
import { retrying } from "../commit/storeCalls.ts"
import { inboxShard } from "../inbox/records.ts"
import { type Change, type Remedy, unsafe } from "./Change.ts"
import { Holdings } from "./Holdings.ts"
import { namesOf, resolveNames } from "./Renames.ts"
import { hasColumn, type StoredPlan, type StoredTable, tableIn, tablesIn } from "./StoredPlan.ts"
import { renaming } from "./suggestions.ts"

/** Those that have read input, and have not left for another store or name. */
export const livePipelines = (store: Store.Service, except?: string): Effect.Effect<Array<Holdings>, StoreError> =>
  retrying(store.listPipelines).pipe(
    Effect.flatMap((names) =>
      Effect.forEach(
        // The store lists each inbox as if it were a pipeline.
        names.filter((name) => name !== except && !name.startsWith(inboxShard("").pipeline)),
        (name) => Holdings.read(store, name),
      ),
    ),
    Effect.map((all) => all.filter(({ hasRun, successor }) => hasRun && successor === undefined)),
  )

/** Two pipelines may each write columns of their own in one table. */
const overlap = (one: StoredTable, other: StoredTable | undefined): boolean =>
  other !== undefined && (!one.values || !other.values || one.values.some(([name]) => hasColumn(other.values, name)))

const isTwin = Effect.fnUntraced(function* (
  own: Holdings,
  after: StoredPlan,
  other: Holdings,
): Effect.fn.Return<boolean, StoreError> {
  const names = namesOf(after)
  const same = (left: ReadonlyArray<unknown>, right: ReadonlyArray<unknown>): boolean =>
    JSON.stringify(left.toSorted()) === JSON.stringify(right.toSorted())
  if (!same(other.namesUnder("source/"), names.sources)) return false
  // Format 1 has no plan, and many pipelines have the same sources, so only rows in a table give it away.
  if (other.plan === undefined)
    return (yield* Effect.forEach(names.tables, (path) => own.countRows(path, 1))).some(Boolean)
  const theirs = namesOf(other.plan)
  const inputsOf = ({ steps }: StoredPlan): Array<string> =>
    steps.flatMap(({ sources }) => sources.flatMap(({ name }) => name ?? []))
  const renamed = resolveNames(theirs, names, { from: other.pipeline, to: own.pipeline }).tables
  const sameInputs = inputsOf(after).length === 0 || same(inputsOf(other.plan), inputsOf(after))
  return (
    same(theirs.steps, names.steps) &&
    same(theirs.streams, names.streams) &&
    renamed.length === theirs.tables.length &&
    sameInputs
  )
})

/** With `isNew`, a pipeline may be just like another. */
export const conflictsWithOthers = Effect.fnUntraced(function* (
  own: Holdings,
  after: StoredPlan,
  isNew: boolean,
): Effect.fn.Return<Array<Change>, StoreError> {
  const claimed = tablesIn(after).filter(
    (table) => JSON.stringify(table) !== JSON.stringify(tableIn(own.plan, table.path)),
  )
  const isUnknown = own.plan === undefined && !own.hasRun
  if (claimed.length === 0 && !isUnknown) return []
  const changes: Array<Change> = []
  for (const other of yield* livePipelines(own.store, own.pipeline)) {
    const name = other.pipeline
    const rename: Array<Remedy> = own.hasRun ? [] : [renaming({ from: name, to: own.pipeline })]
    const shared = claimed.filter((table) => overlap(table, tableIn(other.plan, table.path))).map(({ path }) => path)
    if (shared.length > 0) {
      const message = `The pipeline "${name}" writes ${shared.join(" and ")}. This one would add its own input to the same rows.`
      const only = [{ kind: "pipeline", name } as const]
      changes.push(
        unsafe(
          message,
          ...rename,
          { purpose: `To delete "${name}" with its rows`, command: { name: "reset", only } },
          {
            purpose: `To delete "${name}", and take over its rows`,
            command: { name: "reset", only, keepTables: true },
          },
        ),
      )
    } else if (isUnknown && !isNew && (yield* isTwin(own, after, other))) {
      const message = `The pipeline "${name}" looks like this one under another name. This one would start with no state, and read its input from the start.`
      changes.push(unsafe(message, ...rename, { purpose: "If this is a separate pipeline", command: { name: "run" } }))
    }
  }
  return changes
})
