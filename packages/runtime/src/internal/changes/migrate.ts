// Brings tables and waiting rows to the columns that the code now has.
import { LogicalType, TableSchema } from "@weir/core"
import { Names, Plan } from "@weir/core/unstable"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { StoreError } from "../../Errors.ts"
import type * as Store from "../../Store.ts"
import type { CheckpointStore } from "../commit/CheckpointStore.ts"
import { recordNames } from "../commit/recordNames.ts"
import { retrying } from "../commit/storeCalls.ts"
import {
  findTables,
  gainedColumns,
  isOnOtherCluster,
  migratedSchema,
  problemsOf,
  type TableLookup,
} from "../state/tables.ts"
import { type Change, converting, invalid, safe, START_OVER, unsafe } from "./Change.ts"
import { refuseUnsafe } from "./compare.ts"
import type { Convert } from "./conversions.ts"
import { Holdings, isEventQueue, streamOfRoute } from "./Holdings.ts"
import { refuseUnread, stageConverted, unstagingInboxes } from "./inboxRows.ts"
import { carryOut, refuseObstacles } from "./journal.ts"
import type { Step } from "./Step.ts"
import { moveTimers } from "./records.ts"
import { describePlan } from "./describePlan.ts"
import { keptStepsAfter, schemaOf, StoredPlan, streamIn, tableIn } from "./StoredPlan.ts"
import { renamedColumns } from "./tableChanges.ts"
import { refuseAdditions, stageTable, unstaging } from "./tableRows.ts"
import { baseWidens } from "./types.ts"
import { editingSorted, type EditRoute, refuseUnpublished, rewriteQueue, tryRouteEdit } from "./waitingRows.ts"

/** What a migration does to one of the user's tables. */
export interface Migration {
  readonly path: string
  /** A table that does not exist is left for `createTables`. */
  readonly exists: boolean
  readonly added: ReadonlyArray<TableSchema.ColumnSchema>
  /** Set if a column has another type, or a function converts the rows. The table is then made anew. */
  readonly isConverted?: true
}

/** What `Engine.migrateTables` takes. */
export interface MigrateOptions {
  /** Only says what it would do. */
  readonly dryRun?: boolean | undefined
  /**
   * By a table's path or a stream's id, the function that gives each stored row in its new form. It is called only
   * while the stored columns are not those of the code, so no row is converted twice.
   */
  readonly convert?: Readonly<Record<string, Convert>> | undefined
}

type Converts = ReadonlyMap<string, Convert>

const Facts = Schema.Struct({
  tables: Schema.Array(Schema.String),
  streams: Schema.Array(Schema.String),
  before: Schema.optional(StoredPlan),
})
type Facts = typeof Facts.Type

const plainKey = (schema: TableSchema.TableSchema): string =>
  JSON.stringify(TableSchema.keyOf(schema).columns.map(({ name, expression }) => [name, expression === undefined]))

/** How the rows of a table that the pipeline writes can become what the code wants, if more columns are not enough. */
const rewriteOf = ({ table, found, wanted }: TableLookup): "widening" | "function" | undefined => {
  if (found === undefined || wanted === undefined || !Plan.isWritten(table)) return undefined
  const pairs = wanted.columns.flatMap(({ name, type }) => {
    const old = found.columns[TableSchema.indexOf(found, name)]?.type
    return old === undefined || LogicalType.sameBase(old, type) ? [] : [[old, type] as const]
  })
  if (pairs.length === 0 && TableSchema.sameColumns(TableSchema.keyOf(found), table.key)) return undefined
  return pairs.length > 0 && plainKey(found) === plainKey(wanted) && pairs.every(([old, type]) => baseWidens(old, type))
    ? "widening"
    : "function"
}

/** Columns that the code does not name stay, unless it used to, and a function has now taken their values. */
const newSchema = (
  { table, found, wanted }: TableLookup,
  before: StoredPlan | undefined,
  converts: Converts,
): TableSchema.TableSchema => {
  const taken = converts.has(table.path) ? (tableIn(before, table.path)?.values ?? []).map(([name]) => name) : []
  const others = TableSchema.valuesOf(found!).columns.filter(
    ({ name }) => TableSchema.indexOf(wanted!, name) < 0 && !taken.includes(name),
  )
  return { ...wanted!, columns: [...wanted!.columns, ...others] }
}

const needsRewrite = (lookup: TableLookup, converts: Converts): boolean =>
  converts.has(lookup.table.path)
    ? rewriteOf(lookup) !== undefined || gainedColumns(lookup).length > 0
    : rewriteOf(lookup) === "widening"

/** For `Changes.diff`: what a run would say of the tables. */
export const tableFit = Effect.fnUntraced(function* (
  store: Store.Service,
  plan: Plan.Plan,
): Effect.fn.Return<Array<Change>, StoreError> {
  const lookups = yield* findTables(store, plan, () => false)
  const missing = [...lookups].filter(([, { found, table }]) => found === undefined && table.kind !== "internal")
  const unfit = problemsOf(plan, (path) => lookups.get(path)!.found).map(({ place, message }) => {
    const lookup = lookups.get((place as Extract<Plan.Place, { readonly table: Plan.Table }>).table.path)!
    return rewriteOf(lookup) === "function"
      ? unsafe(message, converting(lookup.table.path), START_OVER)
      : unsafe(message, { purpose: "To change the table", command: { name: "migrate" } })
  })
  return [
    ...unfit,
    ...missing.map(([path]) => safe(`The table ${path} does not exist yet. The \`createTables\` option makes it.`)),
  ]
})

const convertingRoutes =
  ({ streams, before }: Facts, after: StoredPlan, converts: Converts): EditRoute =>
  (route, queue) => {
    const id = streamOfRoute(queue, route.streamId)
    if (!streams.includes(id)) return {}
    if (!converts.has(id)) throw invalid(`The unfinished migration needs its function for the stream "${id}".`)
    return {
      rows: { from: schemaOf(streamIn(before, id)!), to: schemaOf(streamIn(after, id)!), convert: converts.get(id) },
    }
  }

const convertedPlan = ({ tables, streams, before }: Facts, after: StoredPlan): StoredPlan | undefined => {
  if (before === undefined) return undefined
  const steps = before.steps.map((step) => ({
    ...step,
    tables: step.tables.map((table) => (tables.includes(table.path) ? tableIn(after, table.path)! : table)),
  }))
  return {
    ...before,
    steps,
    streams: before.streams.map(({ id, columns }) => ({
      id,
      columns: streams.includes(id) ? streamIn(after, id)! : columns,
    })),
    keptSteps: keptStepsAfter(before, steps),
  }
}

const shardStep = (shard: CheckpointStore, facts: Facts, after: StoredPlan, edit: EditRoute): Step => ({
  shard,
  run: Effect.fnUntraced(function* (draft) {
    for (const name of facts.streams.length > 0 ? shard.marksUnder("") : []) {
      if (isEventQueue(name)) yield* rewriteQueue(shard, draft, [name, name], edit)
      else if (name.startsWith("sorted/")) yield* moveTimers(shard, name, name, editingSorted(name, edit))
    }
    if (shard.lease.shard === 0) draft.marks.set(recordNames.plan, convertedPlan(facts, after))
  }),
})

/** Checks every table against the plan as it would be afterwards, and only then changes any. */
const check = Effect.fnUntraced(function* (
  holdings: Holdings,
  plan: Plan.Plan,
  lookups: ReadonlyMap<string, TableLookup>,
  converts: Converts,
): Effect.fn.Return<Facts, StoreError | Plan.PlanError> {
  const { store, plan: before } = holdings
  const after = describePlan(plan, undefined, before)
  const known = [
    ...after.steps.flatMap(({ tables }) => tables.map(({ path }) => path)),
    ...after.streams.map(({ id }) => id),
  ]
  const unknown = [...converts.keys()].find((name) => !known.includes(name))
  if (unknown !== undefined)
    return yield* invalid(
      `There is a function for "${unknown}", which is not a table or stream that the pipeline writes. ${Names.hint(unknown, known)}`,
    )
  yield* refuseObstacles(holdings)
  yield* refuseUnsafe(store, plan.name, yield* renamedColumns(holdings, after, [...converts.keys()]))
  const tables = [...lookups].filter(([, lookup]) => needsRewrite(lookup, converts)).map(([path]) => path)
  const problems = problemsOf(plan, (path) =>
    tables.includes(path) ? newSchema(lookups.get(path)!, before, converts) : migratedSchema(lookups.get(path)!),
  )
  const advised = (problem: Plan.Problem): Plan.Problem =>
    "table" in problem.place && Plan.isWritten(problem.place.table)
      ? {
          ...problem,
          message: `${problem.message} Give the \`convert\` option a function for its rows, or start over with \`Changes.reset\`.`,
        }
      : problem
  if (problems.length > 0) return yield* new Plan.PlanError({ problems: problems.map(advised) })
  const differs = (id: string): boolean =>
    streamIn(before, id) !== undefined && JSON.stringify(streamIn(before, id)) !== JSON.stringify(streamIn(after, id))
  const streams = [...converts.keys()].filter(differs)
  yield* refuseUnpublished(holdings, (id) => streams.includes(id))
  yield* refuseUnread(holdings, streams)
  for (const path of tables) yield* refuseAdditions(store, path)
  return { tables, streams, before }
})

export const migrate = Effect.fnUntraced(function* (
  store: Store.Service,
  plan: Plan.Plan,
  { dryRun = false, convert = {} }: MigrateOptions,
): Effect.fn.Return<ReadonlyArray<Migration>, StoreError | Plan.PlanError> {
  const converts = new Map(Object.entries(convert))
  const holdings = yield* Holdings.read(store, plan.name)
  const after = describePlan(plan, undefined, holdings.plan)
  const isResumed = holdings.journal?.command.name === "migrate" && !dryRun
  // A migration that was cut short may have left a table out of use, until its own steps finish that.
  const found = isResumed ? new Map<string, TableLookup>() : yield* findTables(store, plan, () => !dryRun)
  let facts = isResumed ? undefined : yield* check(holdings, plan, found, converts)
  if (!dryRun) {
    const hasWork = facts !== undefined && facts.tables.length + facts.streams.length > 0
    facts = yield* carryOut(holdings, {
      command: { name: "migrate" },
      schema: Facts,
      prepare: Effect.succeed(hasWork ? facts : undefined),
      stage: Effect.fnUntraced(function* (each, shards) {
        if (each.streams.length > 0) yield* tryRouteEdit(shards, convertingRoutes(each, after, converts))
        for (const id of each.streams) yield* stageConverted(holdings, after, id, converts.get(id)!)
        for (const path of each.tables) {
          const lookup = found.get(path)!
          yield* stageTable({ store, path, schema: lookup.found! }, newSchema(lookup, each.before, converts), {
            convert: converts.get(path),
          })
        }
      }),
      steps: (each, shards) => [
        ...each.tables.flatMap((path) => unstaging(store, path, path)),
        ...unstagingInboxes(holdings, each.before, each.streams),
        ...shards.map((shard) => shardStep(shard, each, after, convertingRoutes(each, after, converts))),
      ],
    })
  }
  for (const id of facts?.streams ?? [])
    yield* Effect.logInfo(`${dryRun ? "Would convert" : "Converted"} the waiting rows of "${id}".`)
  const migrations = [...(isResumed ? yield* findTables(store, plan, () => true) : found)]
    .filter(([, { table }]) => table.kind === "external" || table.kind === "joined")
    .map(([path, lookup]): Migration => {
      const exists = lookup.found !== undefined
      return facts?.tables.includes(path)
        ? { path, exists, added: [], isConverted: true }
        : { path, exists, added: gainedColumns(lookup) }
    })
  for (const { path, exists, added } of dryRun ? [] : migrations) {
    if (exists && !isOnOtherCluster(path)) yield* retrying(store.addColumns(path, added))
  }
  return migrations
})
