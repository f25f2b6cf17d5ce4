// Deletes what a store holds for a pipeline, or for some of its parts.
import { TableSchema } from "@weir/core"
import { Plan, PlanChecks } from "@weir/core/unstable"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { StoreError } from "../../Errors.ts"
import type * as Store from "../../Store.ts"
import { withRetries } from "../../unstable/TablePages.ts"
import type { CheckpointStore } from "../commit/CheckpointStore.ts"
import type { CommitDraft } from "../commit/CommitDraft.ts"
import { recordNames } from "../commit/recordNames.ts"
import { pathOf as deadLetterPath } from "../deadLetters/deadLetterTable.ts"
import { invalid } from "./Change.ts"
import { deleteDistinct } from "./distinctRows.ts"
import { Emptied, sparingOthers, tablesToEmpty } from "./emptiedTables.ts"
import { Holdings, isEventQueue } from "./Holdings.ts"
import { deleteInbox, reopenInbox } from "./inboxes.ts"
import { carryOut, refuseObstacles } from "./journal.ts"
import type { Step } from "./Step.ts"
import { dataMarks, deleteRecords } from "./records.ts"
import { reopenShard } from "./reopen.ts"
import { planAfter } from "./resetPlan.ts"
import { type Preview, previewReset } from "./resetPreview.ts"
import { deletesMark, deletingMessages, isWhole, ownerOf, refuseUnknownParts, type Reset } from "./Selection.ts"
import { StoredPlan } from "./StoredPlan.ts"
import { additionsTo, deleteRows, editRows, emptyColumns, findTable } from "./tableRows.ts"
import { rewriteQueue } from "./waitingRows.ts"

/** Is asked before anything is deleted. With `false`, nothing is. */
export type Confirm = (preview: Preview) => Effect.Effect<boolean>

const Facts = Schema.Struct({
  tables: Schema.Array(Emptied),
  plan: Schema.optional(StoredPlan),
  keepsShards: Schema.Boolean,
})
type Facts = typeof Facts.Type

const misuseOf = ({ only, from, keepTables, reopen }: Reset): string | undefined => {
  if (reopen && (only || from !== undefined || keepTables))
    return "the `reopen` option deletes nothing, and cannot be combined with other options."
  if (only && from !== undefined)
    return "the `from` option is for the whole pipeline, so it does not go with the `only` option."
  if (only?.length === 0) return "the `only` option names no part."
  if (only && only.length > 1 && only.some(({ kind }) => kind === "pipeline"))
    return "the `only` option cannot name a pipeline together with other parts."
  return from === undefined || Number.isSafeInteger(from) ? undefined : "the `from` option is not a valid time."
}

const prepare = Effect.fnUntraced(function* (
  holdings: Holdings,
  plan: Plan.Plan | undefined,
  reset: Reset,
  confirm: Confirm,
): Effect.fn.Return<Facts | undefined, StoreError> {
  // Starting over also ends a reset or a move that cannot be finished. The others may have tables under interim names.
  const mayOverride =
    isWhole(reset) && !reset.reopen && !["rename", "migrate"].includes(holdings.journal?.command.name ?? "")
  if (!mayOverride) yield* refuseObstacles(holdings)
  const before = ownerOf(holdings, plan)
  yield* refuseUnknownParts(holdings, before, reset)
  const sources = before.steps.flatMap((step) => step.sources)
  if (reset.from !== undefined && sources.length > 0 && sources.every(({ isTimeless }) => isTimeless)) {
    return yield* invalid(
      "Nothing was deleted. The pipeline's input has no event time, so it cannot be read from a time on.",
    )
  }
  const tables = reset.reopen ? [] : yield* sparingOthers(holdings, tablesToEmpty(before, plan, reset))
  if (!(yield* confirm(yield* previewReset(holdings, before, reset, tables, plan === undefined)))) return undefined
  const unpublished = yield* Effect.forEach(holdings.namesUnder("sink/"), (id) => holdings.countUnpublished(id))
  const after = holdings.plan || isWhole(reset) ? planAfter(before, plan, reset, tables) : undefined
  return { tables, plan: after, keepsShards: !isWhole(reset) || unpublished.some(Boolean) }
})

const empty = (
  store: Store.Service,
  { path, columns, isSorted, isDistinct }: Emptied,
): Effect.Effect<void, StoreError> => {
  if (isDistinct) return deleteDistinct(store, path, columns!)
  return isSorted && !columns ? deleteRows(store, path) : emptyColumns(store, path, columns, isSorted)
}

/** A table that has been dropped, or that is empty and does not fit the code, is made as the code now wants it. */
const refit = Effect.fnUntraced(function* (
  store: Store.Service,
  table: Plan.Table,
): Effect.fn.Return<void, StoreError> {
  const { path, key, values } = table
  const found = yield* findTable(store, path)
  if (values === undefined || (found && PlanChecks.checkTable(table, found.schema).length === 0)) return
  if (found) {
    const additions = yield* additionsTo(store, path)
    if (additions.length > 0 || (yield* withRetries(store.countRows(path, 1))) > 0) return
    yield* withRetries(store.dropTable(path))
  }
  yield* withRetries(store.createTable(path, TableSchema.sorted(key.columns, values.columns)))
})

/** A row that could not be read has no time, and will be set aside again. One that an output has refused may not be. */
const deleteLetters = ({ store, pipeline }: Holdings, from: number): Effect.Effect<void, StoreError> =>
  editRows(store, deadLetterPath(pipeline), (schema) => (values) => {
    if (from > -Infinity && values[TableSchema.indexOf(schema, "kind")] === "output") return undefined
    const seconds = values[TableSchema.indexOf(schema, "event_time")]
    const millis =
      values[TableSchema.indexOf(schema, "event_millis")] ?? (seconds === null ? Infinity : 1000 * Number(seconds))
    return Number(millis) < from ? undefined : null
  })

const resetShard = Effect.fnUntraced(function* (
  shard: CheckpointStore,
  draft: CommitDraft,
  reset: Reset,
  { plan, keepsShards }: Facts,
): Effect.fn.Return<void, StoreError> {
  const marks = dataMarks(shard)
  yield* deleteRecords(
    shard,
    marks.filter((name) => deletesMark(reset, name)),
    draft,
  )
  for (const name of marks.filter((each) => isEventQueue(each) && !deletesMark(reset, each))) {
    yield* rewriteQueue(shard, draft, [name, name], deletingMessages(reset))
  }
  if (shard.lease.shard === 0) draft.marks.set(recordNames.plan, plan)
  if (!keepsShards) draft.marks.set(recordNames.shards, undefined)
  draft.marks.set(recordNames.successor, undefined)
})

/** Gives whether it was confirmed. */
export const reset = Effect.fnUntraced(function* (
  store: Store.Service,
  own: Plan.Plan,
  command: Reset,
  confirm: Confirm,
): Effect.fn.Return<boolean, StoreError> {
  const misuse = misuseOf(command)
  if (misuse !== undefined) return yield* invalid(`Nothing was deleted: ${misuse}`)
  const name = command.only?.find(({ kind }) => kind === "pipeline")?.name ?? own.name
  const plan = name === own.name ? own : undefined
  const holdings = yield* Holdings.read(store, name)
  const written = plan?.steps.flatMap(({ tables }) => tables.filter(Plan.isWritten)) ?? []
  const steps = (facts: Facts, shards: ReadonlyArray<CheckpointStore>): Array<Step> => {
    if (command.reopen) return shards.map((shard) => ({ shard, run: (draft) => reopenShard(shard, draft, own) }))
    const refitting = (path: string): Effect.Effect<unknown, StoreError> =>
      Effect.forEach(
        written.filter((table) => table.path === path),
        (table) => refit(store, table),
      )
    return [
      ...facts.tables.map((table) => ({ run: () => Effect.andThen(empty(store, table), refitting(table.path)) })),
      { run: () => (isWhole(command) ? deleteLetters(holdings, command.from ?? -Infinity) : Effect.void) },
      { run: () => (isWhole(command) ? (plan ? reopenInbox : deleteInbox)(holdings) : Effect.void) },
      ...shards.map((shard): Step => ({ shard, run: (draft) => resetShard(shard, draft, command, facts) })),
    ]
  }
  return (
    (yield* carryOut(holdings, {
      command,
      schema: Facts,
      prepare: prepare(holdings, plan, command, confirm),
      steps,
    })) !== undefined
  )
})
