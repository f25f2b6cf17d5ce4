import * as Duration from "effect/Duration"
import { type Computation, Key, type Pipeline, type TableSchema } from "@weir/core"
import { type Batch, RowCodec } from "@weir/core/unstable"
import * as Result from "effect/Result"
import * as Classes from "../../Classes.ts"
import type { Config } from "../../Config.ts"
import type * as Model from "../../Model.ts"
import { checkCode, checkParameters, checkPassthrough } from "./code.ts"
import { declaration, internalStatesOf } from "./declarations.ts"
import type { Findings } from "./Findings.ts"
import { isWritten, keySchemaOf, type Table, tablesOf } from "./tables.ts"
import { type Visitor, visitorsOf } from "./visitors.ts"
import { checkTime, watchedStreams } from "./time.ts"

/** One computation, with its code and all that the spec says about it. */
export interface Step<out E = unknown> {
  readonly id: string
  readonly spec: Model.ComputationSpec
  readonly dynamic: Model.DynamicComputationSpec
  /** Unset for a passthrough. */
  readonly code: Computation.Computation<E, unknown> | undefined
  readonly setup: Batch.Setup
  readonly keys: Key.Layout
  readonly tables: ReadonlyArray<Table>
  readonly visitors: ReadonlyArray<Visitor>
  /** By timer stream: the streams whose watermarks it waits for, each with its delay in seconds. */
  readonly watched: ReadonlyMap<string, ReadonlyMap<string, number>>
}

type Schemas = ReadonlyMap<string, TableSchema.TableSchema>

const pick = (ids: ReadonlyArray<string>, schemaOf: (id: string) => TableSchema.TableSchema | undefined): Schemas =>
  new Map(ids.flatMap((id) => [schemaOf(id)].flatMap((schema) => (schema ? [[id, schema] as const] : []))))

const joinersOf = (
  section: Readonly<Record<string, { readonly join_on: Model.JoinOn }>>,
  isInternal: boolean,
): Array<[string, Batch.Joiner]> =>
  Object.entries(section).map(([name, { join_on }]) => [
    name,
    { isInternal, keySchema: join_on.key_schema_override, keyProviders: join_on.key_provider_streams },
  ])

const setupOf = (
  spec: Model.ComputationSpec,
  dynamic: Model.DynamicComputationSpec,
  code: Computation.Any | undefined,
  streams: Schemas,
  tables: ReadonlyArray<Table>,
): Batch.Setup => {
  // A passthrough reads from its source exactly the columns of its output.
  const sourceSchema = (id: string): TableSchema.TableSchema | undefined =>
    code ? code.inputs.find((stream) => stream.id === id)?.schema : streams.get(spec.output_stream_ids[0])
  return {
    keySchema: keySchemaOf(spec),
    inputs: new Map([
      ...pick(spec.input_stream_ids, (id) => streams.get(id)),
      ...pick(Object.keys(spec.source_streams), sourceSchema),
    ]),
    outputs: pick(spec.output_stream_ids, (id) => streams.get(id)),
    timerStreams: Object.keys(spec.timer_streams),
    dependencies: new Map(Object.entries(spec.streams_dependency)),
    managers: Object.keys(spec.external_state_managers),
    joiners: new Map([...joinersOf(spec.external_state_joiners, false), ...joinersOf(spec.state_joiners, true)]),
    internalStates: internalStatesOf(spec),
    messageTypes: new Map(
      tables.flatMap(({ stateName, messageType }) => (messageType ? [[stateName, messageType]] : [])),
    ),
    isSource: Object.keys(spec.source_streams).length > 0,
    parameters: spec.parameters,
    dynamicParameters: dynamic.parameters,
  }
}

/** Flow checks an override only against the streams that are listed, but one that fits no stream is surely a slip. */
const checkJoinKeys = ({ joiners, inputs, keySchema, timerStreams }: Batch.Setup, report: Findings): void => {
  const providers = [...inputs.values(), ...(timerStreams.length > 0 ? [keySchema] : [])]
  for (const [name, { isInternal, keySchema: override, keyProviders }] of joiners ?? []) {
    if (override === undefined || keyProviders !== undefined) continue
    const plain = override.columns.filter((column) => column.expression === undefined)
    const [closest] = providers
      .map((schema) => RowCodec.mismatches(plain, schema))
      .sort((left, right) => left.length - right.length)
    if (closest === undefined || closest.length === 0) continue
    const place = [...declaration(isInternal ? "joinedInternal" : "joined", name), "join_on", "key_schema_override"]
    report.error(place, `No input has the key of ${JSON.stringify(name)}. ${closest.join(" ")}`)
  }
}

const watchedBy = (spec: Model.ComputationSpec, timerId: string): ReadonlyMap<string, number> => {
  const delays = spec.timer_streams[timerId].streams_with_delays
  const seconds = (id: string): number => Math.floor(Duration.toSeconds(delays?.[id] ?? Duration.zero))
  return new Map(watchedStreams(spec, timerId).map((id) => [id, seconds(id)]))
}

export const planStep = <E>(
  pipeline: Pipeline.Pipeline<E, unknown, unknown>,
  config: Config,
  id: string,
  streams: Schemas,
  root: Findings,
): Step<E> => {
  const spec = config.value.spec.computations[id]
  const dynamic = config.value.dynamic_spec.computations[id]
  const report = root.under("spec", "computations", id)
  const code = pipeline.computations.find((each) => each.id === id)
  const tables = tablesOf({ pipeline, config: config.value, id, code, report })
  const setup = setupOf(spec, dynamic, code, streams, tables)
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
  if (
    Object.keys(spec.source_streams).length > 0 &&
    spec.input_stream_ids.length + setup.timerStreams.length + Object.keys(spec.key_visitor_streams).length > 0
  ) {
    report.error(["source_streams"], `"${id}" has a source, so it cannot have inputs, timers or key visitors too.`)
  }
  checkTime(spec, setup, report)
  checkJoinKeys(setup, report)
  const layout = Key.layout(setup.keySchema)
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
    tables,
    visitors: visitorsOf(spec, dynamic, report),
    watched: new Map(setup.timerStreams.map((timerId) => [timerId, watchedBy(spec, timerId)])),
  }
}

/** Producers of streams and writers of tables before their readers. In a loop, whichever waits for least goes first. */
export const inFlowOrder = <E>(steps: ReadonlyArray<Step<E>>): Array<Step<E>> => {
  const remaining = [...steps]
  const ordered: Array<Step<E>> = []
  const gives = ({ spec, tables }: Step<E>): Array<string> => [
    ...spec.output_stream_ids,
    ...tables.filter(isWritten).map(({ path }) => path),
  ]
  const waitingShare = (step: Step<E>): number => {
    const needs = [
      ...step.spec.input_stream_ids,
      ...step.tables.filter((table) => !isWritten(table)).map(({ path }) => path),
    ]
    const toCome = remaining.filter((other) => other !== step).flatMap(gives)
    return needs.filter((name) => toCome.includes(name)).length / (needs.length || 1)
  }
  while (remaining.length > 0) {
    const next = remaining.reduce((best, step) => (waitingShare(step) < waitingShare(best) ? step : best))
    ordered.push(...remaining.splice(remaining.indexOf(next), 1))
  }
  return ordered
}
