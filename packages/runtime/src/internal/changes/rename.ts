// Gives a pipeline, or one of its parts, in the store the new name that it has in the code.
import { randomUUID } from "node:crypto"
import { Names, type Plan } from "@weir/core/unstable"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { StoreError } from "../../Errors.ts"
import type * as Store from "../../Store.ts"
import type { CheckpointStore } from "../commit/CheckpointStore.ts"
import { recordNames } from "../commit/recordNames.ts"
import { retrying } from "../commit/storeCalls.ts"
import { type Command, invalid } from "./Change.ts"
import { renamingDistinct } from "./distinctRows.ts"
import { Holdings, type Journal } from "./Holdings.ts"
import { copyInbox, handOverInbox } from "./inboxes.ts"
import { renamingInboxes } from "./inboxRows.ts"
import { carryOut, refuseObstacles, setMark, takeShards } from "./journal.ts"
import type { Step } from "./Step.ts"
import { copyRecords, dataMarks, deleteRecords } from "./records.ts"
import { renamedPlan, renameRecords, renamingRoutes } from "./renameRecords.ts"
import {
  columnsRenamed,
  countRenames,
  keptTableRenamed,
  namesOf,
  newName,
  Pairs,
  type RenameRequest,
  Renames,
  resolveRenames,
  storedNames,
} from "./Renames.ts"
import { stageRenamed, tableSteps, tablesToRename } from "./renameTables.ts"
import { describePlan } from "./describePlan.ts"
import { schemaOf, stepIn, StoredPlan, tablesIn } from "./StoredPlan.ts"
import { isOtherKey, keepsRole, kindOf } from "./suggestions.ts"
import { namesIn } from "./types.ts"
import { refuseUnpublished, tryRouteEdit } from "./waitingRows.ts"

/** One thing that has got a new name. */
export interface Renamed {
  readonly kind: "pipeline" | "step" | "source" | "timer stream" | "stream" | "input" | "table" | "column"
  readonly from: string
  readonly to: string
}

const Facts = Schema.Struct({ renames: Renames, tables: Pairs, before: Schema.optional(StoredPlan), after: StoredPlan })
type Facts = typeof Facts.Type

const columnsIn = (plan: StoredPlan | undefined): Array<string> => {
  const lists = [
    ...(plan?.streams ?? []).map(({ columns }) => columns),
    ...tablesIn(plan).map(({ values }) => values ?? []),
  ]
  return lists.flatMap((columns) => [...namesIn(schemaOf(columns).columns)])
}

/** Succeeds if the rename has been made already. */
const explainNothing = (
  holdings: Holdings,
  after: StoredPlan,
  { from, to }: RenameRequest,
): Effect.Effect<undefined, StoreError> => {
  const { store, pipeline, plan } = holdings
  const withLocal = (names: Array<string>): Array<string> =>
    names.flatMap((name) => (name.startsWith("/") ? name : [name, ...name.split("/")]))
  const stored = [pipeline, ...withLocal(Object.values(storedNames(holdings)).flat()), ...columnsIn(plan)]
  const inCode = [pipeline, ...withLocal(Object.values(namesOf(after)).flat()), ...columnsIn(after)]
  const refuse = (why: string): Effect.Effect<never, StoreError> => Effect.fail(invalid(`Nothing was renamed. ${why}`))
  if (!holdings.hasRun)
    return refuse(`${store.name} holds no run of the pipeline "${pipeline}"${to === pipeline ? ` or "${from}"` : ""}.`)
  if (!inCode.includes(to))
    return refuse(`The code has nothing called "${to}". Change the code first. ${Names.hint(to, inCode)}`)
  if (stored.includes(to) && (!stored.includes(from) || inCode.includes(from))) return Effect.undefined
  if (!stored.includes(from)) return refuse(`The store has nothing called "${from}". ${Names.hint(from, stored)}`)
  return refuse(
    `In the code, "${to}" must replace "${from}", and name the same kind of thing, such as a step or a table.`,
  )
}

/** Says why the store's data would get another meaning under these names, if it would. */
const mismatchOf = (before: StoredPlan, after: StoredPlan, renames: Renames): string | undefined => {
  const swapped = renames.tables.find((pair) => !keepsRole(before, after, pair))
  if (swapped) return `${swapped.join(" and ")} hold different kinds of rows.`
  for (const old of before.steps) {
    const now = stepIn(after, newName(renames.steps, old.id))
    if (now === undefined) continue
    if (now.id !== old.id && kindOf(now) !== kindOf(old))
      return `The step "${old.id}" is ${kindOf(old)}, and "${now.id}" is ${kindOf(now)}.`
    for (const [from, to] of columnsRenamed(renames, "key", now.id)) {
      if (isOtherKey(before, old, now, { from, to }))
        return `The rows of "${old.id}" have both "${from}" and "${to}", so that is another key, and not a new name. \`Changes.diff\` shows how to go on.`
    }
  }
  return undefined
}

const prepare = Effect.fnUntraced(function* (
  holdings: Holdings,
  plan: Plan.Plan,
  request: RenameRequest,
): Effect.fn.Return<Facts | undefined, StoreError> {
  const { store, pipeline, plan: before } = holdings
  yield* refuseObstacles(holdings)
  const after = describePlan(plan, undefined, before)
  const paths = before
    ? []
    : yield* Effect.filter(yield* retrying(store.listTables), (path) =>
        Effect.map(holdings.countRows(path, 1), Boolean),
      )
  const kept = before && keptTableRenamed(before, after, request)
  if (kept !== undefined) {
    return yield* invalid(
      `Nothing was renamed. A reset has kept ${kept}, and no run has used it since. Run the code with the old name once, and then rename.`,
    )
  }
  const renames = resolveRenames(holdings, after, request, paths)
  if (pipeline === plan.name && countRenames(renames) === 0) return yield* explainNothing(holdings, after, request)
  const mismatch = before && mismatchOf(before, after, renames)
  if (mismatch !== undefined) return yield* invalid(`Nothing was renamed. ${mismatch}`)
  if (pipeline !== plan.name && (yield* Holdings.read(store, plan.name)).hasRun) {
    return yield* invalid(
      `Nothing was renamed. ${store.name} holds a pipeline "${plan.name}" too. Delete one of them with \`Changes.reset\`.`,
    )
  }
  const changing = renames.columns.filter(({ kind }) => kind === "stream").map(({ of }) => of)
  yield* refuseUnpublished(holdings, (streamId) => changing.includes(newName(renames.streams, streamId)))
  return { renames, tables: yield* tablesToRename(holdings, plan, renames), before, after }
})

/** Around the other steps: the new name is closed to runs until it has all the records, and the old one for good. */
const pipelineSteps = (
  shards: ReadonlyArray<CheckpointStore>,
  pipeline: string,
  command: Command,
  others: Array<Step>,
): Array<Step> => {
  const { store } = shards[0]
  const earlier = { store, pipeline: shards[0].lease.pipeline }
  const withTargets = (
    use: (target: CheckpointStore, shard: CheckpointStore) => Effect.Effect<unknown, StoreError>,
  ): Step => ({
    run: () =>
      Effect.flatMap(takeShards({ store, pipeline }, shards.length), (targets) =>
        Effect.forEach(targets.toReversed(), (target) => use(target, shards[target.lease.shard])),
      ),
  })
  const journal: Journal = { command, shardCount: shards.length, done: 0, facts: null }
  const successor = { store: store.name, pipeline, changeId: randomUUID() }
  return [
    withTargets((target) => setMark(target, recordNames.change, journal)),
    ...others,
    { run: () => copyInbox(earlier, { store, pipeline }) },
    { run: () => handOverInbox(earlier, { store, pipeline }) },
    withTargets((target, shard) =>
      Effect.andThen(copyRecords(shard, target), setMark(target, recordNames.successor, undefined)),
    ),
    ...shards.map((shard): Step => ({
      shard,
      run: (draft) =>
        Effect.map(deleteRecords(shard, dataMarks(shard), draft), () =>
          draft.marks.set(recordNames.successor, successor),
        ),
    })),
    withTargets((target) => setMark(target, recordNames.change, undefined)),
  ]
}

const describe = ({ renames }: Facts): Array<Renamed> => {
  const { steps, sources, timers, streams, inputs, tables, columns } = renames
  const list = (kind: Renamed["kind"], pairs: Pairs): Array<Renamed> => pairs.map(([from, to]) => ({ kind, from, to }))
  const hasOwnName = ([from, to]: Pairs[number]): boolean => newName(streams, from.split("/")[1]) !== to.split("/")[1]
  return [
    ...list("step", steps),
    ...list("source", sources.filter(hasOwnName)),
    ...list("timer stream", timers.filter(hasOwnName)),
    ...list("stream", streams),
    ...list("input", inputs.filter(hasOwnName)),
    ...list("table", tables),
    ...list("column", [...new Map(columns.flatMap(({ pairs }) => pairs))]),
  ]
}

/** Gives all that it has renamed, which is nothing if the store has the new name already. */
export const rename = Effect.fnUntraced(function* (
  store: Store.Service,
  plan: Plan.Plan,
  request: RenameRequest,
): Effect.fn.Return<Array<Renamed>, StoreError> {
  const { from, to } = request
  if (from === "" || from === to) return yield* invalid("Give the old name, and a new one that differs from it.")
  const earlier = to === plan.name ? yield* Holdings.read(store, from) : undefined
  const isOfPipeline = earlier !== undefined && (earlier.hasRun || earlier.journal !== undefined)
  const holdings = isOfPipeline ? earlier : yield* Holdings.read(store, plan.name)
  const command = { name: "rename", from, to } as const
  const facts = yield* carryOut(holdings, {
    command,
    schema: Facts,
    prepare: prepare(holdings, plan, request),
    stage: ({ renames, tables, before, after }, shards) =>
      Effect.andThen(
        tryRouteEdit(shards, renamingRoutes(before, after, renames)),
        stageRenamed(store, plan, renames, tables),
      ),
    steps: ({ renames, tables, before, after }, shards) => {
      const ofRecords = shards.map((shard): Step => ({
        shard,
        run: (draft) =>
          Effect.map(renameRecords(shard, draft, renames, renamingRoutes(before, after, renames)), () => {
            if (before && shard === shards[0])
              draft.marks.set(recordNames.plan, renamedPlan(before, after, renames, request))
          }),
      }))
      const steps = [
        ...renamingInboxes(holdings, before, renames),
        ...tableSteps(store, plan, renames, tables),
        ...renamingDistinct(store, before, renames),
        ...ofRecords,
      ]
      return isOfPipeline ? pipelineSteps(shards, plan.name, command, steps) : steps
    },
  })
  return facts === undefined
    ? []
    : [...(isOfPipeline ? [{ kind: "pipeline", from, to } as const] : []), ...describe(facts)]
})
