// Gives the stored form of the plan that the code has now.
import { Plan } from "@weir/core/unstable"
import * as Struct from "effect/Struct"
import type { WiredSink, Wiring } from "../run/wiring.ts"
import { isDelivering, isToTable } from "../sinkKinds.ts"
import { formerValuesOf, mainTableOf, unclaimedBy } from "./aggregateValues.ts"
import { columnsOf, stepIn, type StoredPlan, type StoredStep, streamIn, tableIn, withoutTables } from "./StoredPlan.ts"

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
  const former = unclaimedBy(steps, formerValuesOf(earlier, steps))
  // Helper tables go with their main table.
  const kept = withoutTables(
    earlier?.keptSteps ?? [],
    (table, step) => tableIn({ steps }, (mainTableOf(step) ?? table).path) !== undefined,
  )
  return {
    steps,
    streams: [...written, ...ofSources.map(({ id, schema }) => [id, schema] as const)].map(([id, schema]) => ({
      id,
      columns: columnsOf(schema),
    })),
    sinks,
    rereads: earlier?.rereads ?? [],
    formerValues: former.length > 0 ? former : undefined,
    keptSteps: kept.length > 0 ? kept : undefined,
  }
}
