// Adds to a plan what only a cluster needs: a key for every step, and streams for the rows that steps set aside.
import { Column, LogicalType, TableSchema } from "@weir/core"
import { Plan, SetAsideRows, TaggedTypes } from "@weir/core/unstable"

/** All rows have this key, so one partition gets them, in their order. */
const CONSTANT_KEY = TableSchema.make([{ name: "hash", type: Column.Uint64.required.type, expression: "farm_hash(0)" }])

const MAX_SPREADING_COLUMNS = 4

/** Other text may be too long for a key. */
const isShort = ({ type }: TableSchema.ColumnSchema): boolean =>
  TaggedTypes.tagOf(type) === "weir.datetime" || ["int64", "uint64"].includes(LogicalType.wireType(type))

/** The event time varies in any stream, so it comes first. */
const spreadingKey = (plan: Plan.Plan, { inputs }: Plan.Step): TableSchema.TableSchema => {
  const [[streamId, first], ...others] = inputs
  const rule = Plan.writerOf(plan, streamId)?.eventTime
  const time = rule && "path" in rule ? rule.path.join(".") : "event_millis"
  const isShared = ({ name, type }: TableSchema.ColumnSchema): boolean =>
    /^\w+$/.test(name) &&
    others.every(([, { columns }]) =>
      columns.some((other) => other.name === name && LogicalType.format(other.type) === LogicalType.format(type)),
    )
  const columns = [
    ...first.columns.filter(({ name }) => name === time),
    ...first.columns.filter((column) => column.name !== time && isShort(column)),
  ].filter(isShared)
  return columns.length === 0 ? CONSTANT_KEY : TableSchema.make(columns.slice(0, MAX_SPREADING_COLUMNS))
}

const withKey = (plan: Plan.Plan, step: Plan.Step): Plan.Step => {
  const partitioning = step.code?.partitioning
  if (partitioning === undefined) return step
  return { ...step, key: partitioning === "single" ? CONSTANT_KEY : spreadingKey(plan, step) }
}

const withDeadLetters = (step: Plan.Step): Plan.Step => {
  const stream = step.code && SetAsideRows.streamOf(step.code)
  if (stream === undefined || step.outputs.has(stream.id)) return step
  return {
    ...step,
    outputs: new Map([...step.outputs, [stream.id, stream.schema!]]),
    dependencies: new Map([...step.dependencies, [stream.id, [...step.inputs.keys()]]]),
  }
}

export const clusterPlan = (plan: Plan.Plan): Plan.Plan => {
  const steps = plan.steps.map((step) => withDeadLetters(withKey(plan, step)))
  const added = steps.flatMap(({ outputs }) => [...outputs]).filter(([id]) => !plan.streams.has(id))
  const outputs = [...plan.outputs, ...added.map(([id]) => id)]
  return { ...plan, steps, streams: new Map([...plan.streams, ...added]), outputs }
}
