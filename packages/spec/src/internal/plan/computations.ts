import { type Computation, Key, type Pipeline, type TableSchema } from "@weir/core"
import { Plan, PlanChecks } from "@weir/core/unstable"
import * as Result from "effect/Result"
import * as Classes from "../../unstable/Classes.ts"
import type { Config } from "../../Config.ts"
import type * as Model from "../../unstable/Model.ts"
import { checkCode, checkParameters, checkPassthrough } from "./code.ts"
import { declaration } from "./declarations.ts"
import type { Findings } from "./Findings.ts"
import { isCompanionResource } from "./resources.ts"
import { keySchemaOf, tablesOf } from "./tables.ts"
import { visitorsOf } from "./visitors.ts"
import { checkTime, eventTimeOf, sourceSettingsOf, timerStreamsOf } from "./time.ts"

type Schemas = ReadonlyMap<string, TableSchema.TableSchema>

const pick = (ids: ReadonlyArray<string>, schemaOf: (id: string) => TableSchema.TableSchema | undefined): Schemas =>
  new Map(ids.flatMap((id) => [schemaOf(id)].flatMap((schema) => (schema ? [[id, schema] as const] : []))))

const inputsOf = (spec: Model.ComputationSpec, code: Computation.Any | undefined, streams: Schemas): Schemas => {
  // A passthrough reads from its source exactly the columns of its output.
  const sourceSchema = (id: string): TableSchema.TableSchema | undefined =>
    code ? code.inputs.find((stream) => stream.id === id)?.schema : streams.get(spec.output_stream_ids[0])
  return new Map([
    ...pick(spec.input_stream_ids, (id) => streams.get(id)),
    ...pick(Object.keys(spec.source_streams), sourceSchema),
  ])
}

export const planStep = <E>(
  pipeline: Pipeline.Pipeline<E, unknown, unknown>,
  config: Config,
  id: string,
  streams: Schemas,
  root: Findings,
): Plan.Step<E> => {
  const spec = config.value.spec.computations[id]
  const dynamic = config.value.dynamic_spec.computations[id]
  const report = root.under("spec", "computations", id)
  const code = pipeline.computations.find((each) => each.id === id)
  const known = Classes.computation(spec.computation_class_name)
  const source = sourceSettingsOf(spec)
  const outputs = pick(spec.output_stream_ids, (each) => streams.get(each))
  const step: Plan.Step<E> = {
    id,
    code,
    key: keySchemaOf(spec),
    source,
    inputs: inputsOf(spec, code, streams),
    outputs,
    dependencies: new Map(Object.entries(spec.streams_dependency)),
    eventTime: eventTimeOf(spec, [...outputs.values()]),
    capsEventTime: spec.watermark_strategy.event_timestamp_assigner.limit_by_system_timestamp,
    keepsSystemTime: source !== undefined || known?.family === "swiftMap",
    tables: tablesOf({ pipeline, config: config.value, id, code, report }),
    timers: timerStreamsOf(spec),
    visitors: visitorsOf(spec, dynamic, report),
    resourceIds: Object.keys(spec.required_resource_ids).filter((each) => isCompanionResource(config.value, each)),
    parameters: spec.parameters,
    dynamicParameters: dynamic.parameters,
    batchRows: dynamic.max_rows_per_batch,
    batchBytes: dynamic.max_bytes_per_batch,
    timersInMemory: dynamic.timer_store_count_limit,
  }
  const setup = Plan.setupOf(step)
  const isPassthrough = known?.passthrough === true
  if (code !== undefined && isPassthrough) {
    report.error(
      ["computation_class_name"],
      `"${id}" is a passthrough, so its code would never run. Give it a companion class.`,
    )
  } else if (code !== undefined) {
    checkCode(code, spec, setup, report)
    checkParameters(id, code.dynamicParameters, dynamic.parameters, root.under("dynamic_spec", "computations", id))
  } else if (isPassthrough) checkPassthrough(id, setup, report)
  if (
    Object.keys(spec.source_streams).length > 0 &&
    spec.input_stream_ids.length + setup.timerStreams.length + Object.keys(spec.key_visitor_streams).length > 0
  ) {
    report.error(["source_streams"], `"${id}" has a source, so it cannot have inputs, timers or key visitors too.`)
  }
  checkTime(spec, setup, report)
  for (const table of step.tables) {
    const problem = PlanChecks.joinKeyProblem(step, table)
    if (problem) report.error([...declaration(table.kind, table.stateName), "join_on", "key_schema_override"], problem)
  }
  const layout = Key.layout(setup.keySchema)
  if (Result.isFailure(layout)) {
    for (const { path, message } of layout.failure) report.error(["group_by_schema", ...path], message)
  }
  return step
}
