// The part of a plan that gives the stored data its meaning. It is the mark `plan` of shard 0.
import { LogicalType, TableSchema } from "@weir/core"
import { Yson } from "@weir/yson"
import * as Equal from "effect/Equal"
import * as Schema from "effect/Schema"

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

/** The column `name` of a table, or in a table of distinct values the rows of the aggregate `name`. */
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
  /** What aggregates that have left the code still have in tables. */
  formerValues: Schema.optional(Schema.Array(AggregateValues)),
  /** Steps as they were before a reset or a migration that kept their rows, until a run writes those tables again. */
  keptSteps: Schema.optional(Schema.Array(StoredStep)),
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

export const stepWriting = (plan: StoredPlan | undefined, path: string): StoredStep | undefined =>
  plan?.steps.find(({ tables }) => tables.some((table) => table.path === path))

export const streamIn = (plan: StoredPlan | undefined, id: string): Columns | undefined =>
  plan?.streams.find((stream) => stream.id === id)?.columns

export const tablesIn = (plan: Pick<StoredPlan, "steps"> | undefined): Array<StoredTable> =>
  plan?.steps.flatMap(({ tables }) => tables) ?? []

export const tableIn = (plan: Pick<StoredPlan, "steps"> | undefined, path: string): StoredTable | undefined =>
  tablesIn(plan).find((table) => table.path === path)

/** The kept steps of `before`, and its steps whose tables or columns are no longer recorded in `steps`. */
export const keptStepsAfter = (before: StoredPlan, steps: ReadonlyArray<StoredStep>): Array<StoredStep> => {
  const isAsBefore = ({ id, tables }: StoredStep): boolean =>
    Equal.equals(tables, steps.find((step) => step.id === id)?.tables ?? [])
  return [...(before.keptSteps ?? []), ...before.steps.filter((step) => !isAsBefore(step))]
}

/** Takes some tables out of the steps, and then leaves out the steps that have none. */
export const withoutTables = (
  steps: ReadonlyArray<StoredStep>,
  isGone: (table: StoredTable, step: StoredStep) => boolean,
): Array<StoredStep> =>
  steps
    .map((step) => ({ ...step, tables: step.tables.filter((table) => !isGone(table, step)) }))
    .filter(({ tables }) => tables.length > 0)
