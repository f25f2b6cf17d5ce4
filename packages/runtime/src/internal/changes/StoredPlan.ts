// The part of a plan that gives the stored data its meaning. It is the mark `plan` of shard 0.
import { LogicalType, TableSchema } from "@weir/core"
import { Plan } from "@weir/core/unstable"
import { Yson } from "@weir/yson"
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
  /** The columns of aggregates that have left the code. The table still has their values. */
  formerValues: Schema.optional(Columns),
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

const describeStep = (step: Plan.Step, wiring: Wiring | undefined, earlier: StoredStep | undefined): StoredStep => {
  const describeSource = (id: string): StoredStep["sources"][number] => {
    const source = wiring?.sources.get(step.id)?.get(id)
    if (source === undefined) return earlier?.sources.find((each) => each.id === id) ?? { id }
    const isTimeless = source.isTimeless === true && step.eventTime === undefined && step.code === undefined
    return { id, name: source.name, isTimeless }
  }
  const definition = step.code?.definition
  const describeTable = ({ path, values, sorted }: Plan.Step["tables"][number]): StoredTable => {
    const table = { path, values: values && columnsOf(values), isSorted: sorted && true }
    const old = definition?.aggregates && earlier?.tables.find((each) => each.path === path)
    const former = [...(old?.formerValues ?? []), ...(old?.values ?? [])].filter(
      ([name]) => !hasColumn(table.values, name),
    )
    return former.length === 0 ? table : { ...table, formerValues: former }
  }
  return {
    id: step.id,
    key: columnsOf(step.key),
    sources: step.source ? [...step.inputs.keys()].map(describeSource) : [],
    inputs: Plan.inputStreamsOf(step),
    outputs: [...step.outputs.keys()],
    timeField: step.eventTime && "path" in step.eventTime ? step.eventTime.path.join(".") : undefined,
    isOrdered: step.code?.order === "eventTime",
    timers: step.timers.map(({ id, timeType }) => ({ id, timeType })),
    tables: step.tables.filter(Plan.isWritten).map(describeTable),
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
  return {
    steps: plan.steps.map((step) => describeStep(step, wiring, stepIn(earlier, step.id))),
    streams: [...written, ...ofSources.map(({ id, schema }) => [id, schema] as const)].map(([id, schema]) => ({
      id,
      columns: columnsOf(schema),
    })),
    sinks,
    rereads: earlier?.rereads ?? [],
  }
}
