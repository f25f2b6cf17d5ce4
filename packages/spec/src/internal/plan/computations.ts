import * as Duration from "effect/Duration"
import { type Batch, type Computation, Key, type TableSchema } from "@weir/core"
import * as Result from "effect/Result"
import * as Classes from "../../Classes.ts"
import type { Config } from "../../Config.ts"
import type * as Model from "../../Model.ts"
import * as RichPath from "../../RichPath.ts"
import { checkCode, checkParameters, checkPassthrough } from "./code.ts"
import type { Findings } from "./Findings.ts"
import { checkTime, watchedStreams } from "./time.ts"

/** A table that holds a state. */
export interface Table {
  readonly computationId: string
  readonly stateName: string
  readonly path: string
  readonly key: TableSchema.TableSchema
  /** The value columns that the code names. Unset for an untyped state. */
  readonly values: TableSchema.TableSchema | undefined
}

export interface Step<out E = unknown> {
  readonly id: string
  readonly spec: Model.ComputationSpec
  readonly dynamic: Model.DynamicComputationSpec
  /** Unset for a passthrough. */
  readonly code: Computation.Computation<E, unknown> | undefined
  readonly setup: Batch.Setup
  readonly keys: Key.Layout
  readonly tables: ReadonlyArray<Table>
  /** By timer stream: the streams whose watermarks it waits for, each with its delay in seconds. */
  readonly watched: ReadonlyMap<string, ReadonlyMap<string, number>>
}

type Schemas = ReadonlyMap<string, TableSchema.TableSchema>

const pick = (ids: ReadonlyArray<string>, schemaOf: (id: string) => TableSchema.TableSchema | undefined): Schemas =>
  new Map(ids.flatMap((id) => [schemaOf(id)].flatMap((schema) => (schema ? [[id, schema] as const] : []))))

const setupOf = (
  spec: Model.ComputationSpec,
  dynamic: Model.DynamicComputationSpec,
  code: Computation.Any | undefined,
  streams: Schemas,
): Batch.Setup => {
  // A passthrough reads from its source exactly the columns of its output.
  const sourceSchema = (id: string): TableSchema.TableSchema | undefined =>
    code ? code.inputs.find((stream) => stream.id === id)?.schema : streams.get(spec.output_stream_ids[0])
  return {
    keySchema: spec.group_by_schema,
    inputs: new Map([
      ...pick(spec.input_stream_ids, (id) => streams.get(id)),
      ...pick(Object.keys(spec.source_streams), sourceSchema),
    ]),
    outputs: pick(spec.output_stream_ids, (id) => streams.get(id)),
    timerStreams: Object.keys(spec.timer_streams),
    dependencies: new Map(Object.entries(spec.streams_dependency)),
    managers: Object.keys(spec.external_state_managers),
    parameters: spec.parameters,
    dynamicParameters: dynamic.parameters,
  }
}

const tablesOf = (
  id: string,
  spec: Model.ComputationSpec,
  code: Computation.Any | undefined,
  report: Findings,
): Array<Table> =>
  Object.entries(spec.external_state_managers).flatMap(([stateName, manager]) => {
    const place = ["external_state_managers", stateName]
    const className = manager.external_state_manager_class_name
    if (className !== Classes.SIMPLE_MANAGER) {
      report.error(place, `Weir's engine has no state manager ${JSON.stringify(className)}.`)
    }
    if (spec.group_by_schema.columns.length === 0)
      report.error(place, `"${id}" has state, so it needs a group_by_schema.`)
    const path = RichPath.parse(manager.parameters.get("path") ?? null)
    if (Result.isFailure(path)) {
      report.error(place, `The state ${JSON.stringify(stateName)} needs its table in parameters.path.`)
      return []
    }
    const values = code?.states.find((state) => state.name === stateName)?.schema
    for (const { name } of values?.columns ?? []) {
      if (spec.group_by_schema.columns.some((column) => column.name === name)) {
        report.error(
          place,
          `Column ${JSON.stringify(name)} of the state ${JSON.stringify(stateName)} is a key column. A state holds value columns only; read this one from the key.`,
        )
      }
    }
    return [{ computationId: id, stateName, path: path.success.path, key: spec.group_by_schema, values }]
  })

const watchedBy = (spec: Model.ComputationSpec, timerId: string): ReadonlyMap<string, number> => {
  const delays = spec.timer_streams[timerId].streams_with_delays
  const seconds = (id: string): number => Math.floor(Duration.toSeconds(delays?.[id] ?? Duration.zero))
  return new Map(watchedStreams(spec, timerId).map((id) => [id, seconds(id)]))
}

export const planStep = <E>(
  config: Config,
  id: string,
  code: Computation.Computation<E, unknown> | undefined,
  streams: Schemas,
  root: Findings,
): Step<E> => {
  const spec = config.value.spec.computations[id]
  const dynamic = config.value.dynamic_spec.computations[id]
  const report = root.under("spec", "computations", id)
  const setup = setupOf(spec, dynamic, code, streams)
  const isPassthrough = Classes.computation(spec.computation_class_name)?.passthrough === true
  if (code !== undefined && isPassthrough) {
    report.error(
      ["computation_class_name"],
      `"${id}" is a passthrough, so its code would never run. Give it a companion class.`,
    )
  } else if (code !== undefined) {
    checkCode(code, spec, setup, report)
    checkParameters(id, code.dynamicParameters, dynamic.parameters, root.under("dynamic_spec", "computations", id))
  } else if (isPassthrough) checkPassthrough(id, setup, report)
  if (Object.keys(spec.source_streams).length > 0 && spec.input_stream_ids.length + setup.timerStreams.length > 0) {
    report.error(["source_streams"], `"${id}" has a source, so it cannot have inputs or timers too.`)
  }
  checkTime(spec, setup, report)
  const layout = Key.layout(spec.group_by_schema)
  if (Result.isFailure(layout)) {
    for (const { path, message } of layout.failure) report.error(["group_by_schema", ...path], message)
  }
  return {
    id,
    spec,
    dynamic,
    code,
    setup,
    keys: Result.getOrElse(layout, () => Key.none.layout),
    tables: tablesOf(id, spec, code, report),
    watched: new Map(setup.timerStreams.map((timerId) => [timerId, watchedBy(spec, timerId)])),
  }
}

/** Producers before their consumers. In a loop, whichever waits for the fewest streams goes first. */
export const inFlowOrder = <E>(steps: ReadonlyArray<Step<E>>): Array<Step<E>> => {
  const remaining = [...steps]
  const ordered: Array<Step<E>> = []
  const produced = new Set<string>()
  const waitingShare = ({ spec }: Step<E>): number =>
    spec.input_stream_ids.filter((id) => !produced.has(id)).length / (spec.input_stream_ids.length || 1)
  while (remaining.length > 0) {
    const next = remaining.reduce((best, step) => (waitingShare(step) < waitingShare(best) ? step : best))
    ordered.push(...remaining.splice(remaining.indexOf(next), 1))
    for (const id of next.spec.output_stream_ids) produced.add(id)
  }
  return ordered
}
