// The part of a plan that gives the stored data its meaning. It is the mark `plan` of shard 0.
import { LogicalType, TableSchema } from "@weir/core"
import { Plan } from "@weir/core/unstable"
import { Yson } from "@weir/yson"
import * as Arr from "effect/Array"
import * as Schema from "effect/Schema"
import * as Struct from "effect/Struct"
import type { WiredSink, Wiring } from "../run/wiring.ts"
import { isDelivering, isToTable } from "../sinkKinds.ts"

/** Each column's name, and its type as YSON. Computed columns are left out. */
const Columns = Schema.Array(Schema.Tuple([Schema.String, Schema.String]))
export type Columns = typeof Columns.Type

const StoredTable = Schema.Struct({
  path: Schema.String,
  /** The value columns that the code names. An untyped state has them all. */
  values: Schema.optional(Columns),
  /** Whether it has a row for each entry of a list, a map, a window or a join. */
  isSorted: Schema.optional(Schema.Boolean),
})
export type StoredTable = typeof StoredTable.Type

const StoredSource = Schema.Struct({
  id: Schema.String,
  /** What its connector calls it, such as a topic. */
  name: Schema.optional(Schema.String),
  /** Whether its rows have no event time but that of their reading. */
  isTimeless: Schema.optional(Schema.Boolean),
})

const StoredStep = Schema.Struct({
  id: Schema.String,
  key: Columns,
  sources: Schema.Array(StoredSource),
  inputs: Schema.Array(Schema.String),
  outputs: Schema.Array(Schema.String),
  /** The field that has a source's event time, unless a function gives that. */
  timeField: Schema.optional(Schema.String),
  isOrdered: Schema.Boolean,
  timers: Schema.Array(Schema.Struct({ id: Schema.String, timeType: Schema.String })),
  /** Those that it writes. */
  tables: Schema.Array(StoredTable),
  definition: Schema.optional(
    Schema.Struct({
      operator: Schema.String,
      options: Schema.Record(Schema.String, Schema.Union([Schema.String, Schema.Number])),
      aggregates: Schema.optional(Schema.Record(Schema.String, Schema.String)),
    }),
  ),
})
export type StoredStep = typeof StoredStep.Type

/** Where a table has an aggregate's values: in the column `name`, or in the distinct values of the aggregate `name`. */
const AggregateValues = Schema.Struct({
  path: Schema.String,
  name: Schema.String,
  isSorted: Schema.optional(Schema.Boolean),
  isDistinct: Schema.optional(Schema.Boolean),
})
export type AggregateValues = typeof AggregateValues.Type

export const StoredPlan = Schema.Struct({
  steps: Schema.Array(StoredStep),
  /** The rows of a source, before its step's code has seen them, go by `STEP/SOURCE`. */
  streams: Schema.Array(Schema.Struct({ id: Schema.String, columns: Columns })),
  sinks: Schema.Array(
    Schema.Struct({
      id: Schema.String,
      streamId: Schema.String,
      table: Schema.optional(Schema.String),
      receiver: Schema.optional(Schema.String),
    }),
  ),
  /** After a reset: the source steps that read their input again, each with the event time before which it skips rows. */
  rereads: Schema.Array(Schema.Tuple([Schema.String, Schema.Number])),
  /** What aggregates that have left the code still have in tables. It outlasts a reset that keeps those tables. */
  formerValues: Schema.optional(Schema.Array(AggregateValues)),
})
export type StoredPlan = typeof StoredPlan.Type

export const NO_PLAN: StoredPlan = { steps: [], streams: [], sinks: [], rereads: [] }

export const columnsOf = ({ columns }: TableSchema.TableSchema): Columns =>
  columns
    .filter(({ expression }) => expression === undefined)
    .map(({ name, type }) => [name, Yson.toText(LogicalType.toYson(type))])

export const hasColumn = (columns: Columns | undefined, name: string): boolean =>
  columns?.some(([each]) => each === name) === true

export const schemaOf = (columns: Columns): TableSchema.TableSchema =>
  TableSchema.make(columns.map(([name, type]) => ({ name, type: LogicalType.fromYson(Yson.parseUnsafe(type)) })))

export const stepIn = (plan: StoredPlan | undefined, id: string): StoredStep | undefined =>
  plan?.steps.find((step) => step.id === id)

export const streamIn = (plan: StoredPlan | undefined, id: string): Columns | undefined =>
  plan?.streams.find((stream) => stream.id === id)?.columns

export const tablesIn = (plan: StoredPlan | undefined): Array<StoredTable> =>
  plan?.steps.flatMap(({ tables }) => tables) ?? []

export const tableIn = (plan: StoredPlan | undefined, path: string): StoredTable | undefined =>
  tablesIn(plan).find((table) => table.path === path)

export const distinctTableOf = ({ definition, tables }: StoredStep): StoredTable | undefined =>
  definition?.aggregates && tables.slice(1).find(({ path }) => path.endsWith(Plan.DISTINCT_SUFFIX))

export const aggregateValuesOf = (step: StoredStep): Array<AggregateValues> => {
  const aggregates = step.definition?.aggregates
  if (aggregates === undefined) return []
  const distinct = Object.keys(aggregates).filter((name) => aggregates[name].includes("distinct("))
  return step.tables.flatMap(({ path, values = [], isSorted }): Array<AggregateValues> =>
    path === distinctTableOf(step)?.path
      ? distinct.map((name) => ({ path, name, isDistinct: true }))
      : values.map(([name]) => ({ path, name, isSorted })),
  )
}

export const isSamePlace = (one: AggregateValues, other: AggregateValues): boolean =>
  one.path === other.path && one.name === other.name

/** Leaves out the values that belong to an aggregate of these steps. */
const unclaimed = (values: ReadonlyArray<AggregateValues>, steps: ReadonlyArray<StoredStep>): Array<AggregateValues> =>
  Arr.differenceWith(isSamePlace)(values, steps.flatMap(aggregateValuesOf))

/**
 * The former values for a plan that replaces `earlier`, and has the steps `next`. It adds those that the `code` has lost,
 * unless `next` still records them. A table that a step has left as a whole may be taken up again, and is not counted.
 */
export const formerValuesOf = (
  earlier: StoredPlan | undefined,
  code: ReadonlyArray<StoredStep>,
  next: ReadonlyArray<StoredStep>,
): Array<AggregateValues> => {
  const held = code.flatMap(({ id, tables }) => {
    const old = stepIn(earlier, id)
    const values = old ? aggregateValuesOf(old) : []
    return values.filter(({ path, isDistinct }) => isDistinct || tables.some((table) => table.path === path))
  })
  return Arr.unionWith(earlier?.formerValues ?? [], unclaimed(held, [...code, ...next]), isSamePlace)
}

const describeStep = (step: Plan.Step, wiring: Wiring | undefined, earlier: StoredStep | undefined): StoredStep => {
  const describeSource = (id: string): StoredStep["sources"][number] => {
    const source = wiring?.sources.get(step.id)?.get(id)
    if (source === undefined) return earlier?.sources.find((each) => each.id === id) ?? { id }
    const isTimeless = source.isTimeless === true && step.eventTime === undefined && step.code === undefined
    return { id, name: source.name, isTimeless }
  }
  const definition = step.code?.definition
  return {
    id: step.id,
    key: columnsOf(step.key),
    sources: step.source ? [...step.inputs.keys()].map(describeSource) : [],
    inputs: Plan.inputStreamsOf(step),
    outputs: [...step.outputs.keys()],
    timeField: step.eventTime && "path" in step.eventTime ? step.eventTime.path.join(".") : undefined,
    isOrdered: step.code?.order === "eventTime",
    timers: step.timers.map(({ id, timeType }) => ({ id, timeType })),
    tables: step.tables
      .filter(Plan.isWritten)
      .map(({ path, values, sorted }) => ({ path, values: values && columnsOf(values), isSorted: sorted && true })),
    definition: definition && Struct.omit(definition, ["aggregatesNeedingRows"]),
  }
}

export const describeSink = ({ id, streamId, sink }: WiredSink): StoredPlan["sinks"][number] => ({
  id,
  streamId,
  table: isToTable(sink) ? sink.table : undefined,
  receiver: isDelivering(sink) ? sink.receiver : undefined,
})

/** Without a wiring, the sources and sinks are taken to be as they were, with a sink for each new output. */
export const describePlan = (
  plan: Plan.Plan,
  wiring: Wiring | undefined,
  earlier: StoredPlan | undefined,
): StoredPlan => {
  const written = new Map([...plan.streams].filter(([id]) => Plan.writerOf(plan, id) !== undefined))
  const ofSources = Plan.sourcesOf(plan).filter(({ step }) => step.code !== undefined)
  const sinks = wiring?.sinks.map(describeSink) ?? [
    ...(earlier?.sinks.filter(({ streamId }) => written.has(streamId)) ?? []),
    ...plan.outputs.filter((id) => earlier && !streamIn(earlier, id)).map((id) => ({ id, streamId: id })),
  ]
  const steps = plan.steps.map((step) => describeStep(step, wiring, stepIn(earlier, step.id)))
  const former = unclaimed(formerValuesOf(earlier, steps, []), steps)
  return {
    steps,
    streams: [...written, ...ofSources.map(({ id, schema }) => [id, schema] as const)].map(([id, schema]) => ({
      id,
      columns: columnsOf(schema),
    })),
    sinks,
    rereads: earlier?.rereads ?? [],
    formerValues: former.length > 0 ? former : undefined,
  }
}
