// Writes a plan as a Flow config.
import { IllegalArgument, TableSchema } from "@weir/core"
import { Plan, RowCodec } from "@weir/core/unstable"
import { Yson } from "@weir/yson"
import * as Classes from "../../unstable/Classes.ts"
import { FLOW, PROFILE_JOINER, PROFILE_MANAGER, TRANSFORM } from "../classNames.ts"

/** The queues of a pipeline on a cluster. A path is a string, which may have attributes. */
export interface Queues {
  /** By the stream of each source. */
  readonly inputs: ReadonlyMap<string, Yson.Value>
  /** By each stream that is written to a queue. */
  readonly outputs: ReadonlyMap<string, Yson.Value>
  readonly consumer: Yson.Value | undefined
  /** Without one, the queues are written in the pipeline's own transactions. */
  readonly producer: Yson.Value | undefined
}

type Entry = readonly [string, Yson.Value | undefined]

/** A map without the entries that are unset. */
const mapOf = (entries: ReadonlyArray<Entry>): Yson.Dictionary =>
  new Map(entries.filter((entry): entry is [string, Yson.Value] => entry[1] !== undefined))

const fields = (record: Record<string, Yson.Value | undefined>): Yson.Dictionary => mapOf(Object.entries(record))

const unlessEmpty = (map: Yson.Dictionary): Yson.Dictionary | undefined => (map.size > 0 ? map : undefined)

const section = (entries: ReadonlyArray<Entry>): Yson.Dictionary | undefined => unlessEmpty(mapOf(entries))

const duration = (millis: number): string => (millis % 1000 === 0 ? `${millis / 1000}s` : `${millis}ms`)

const keySchema = (key: TableSchema.TableSchema): Yson.Value =>
  Yson.withoutAttributes(TableSchema.toYson(Plan.withHash(key)))

const FORMATS = { seconds: "seconds", milliseconds: "milli_seconds", microseconds: "micro_seconds", iso8601: "iso8601" }

const sinksOf = ({ outputs }: Plan.Step, { outputs: queues, producer }: Queues): Yson.Dictionary | undefined =>
  section(
    [...outputs.keys()]
      .filter((id) => queues.has(id))
      .map((id) => [
        `${id}-sink`,
        fields({
          sink_class_name: `${FLOW}${producer === undefined ? "TSyncQueueSink" : "TAsyncQueueSink"}`,
          input_stream_ids: [id],
          parameters: fields({ queue_path: queues.get(id), producer_path: producer }),
        }),
      ]),
  )

const sourceSpec = (
  step: Plan.Step,
  { latenessMillis, idle }: Plan.SourceSettings,
  queues: Queues,
): Yson.Dictionary => {
  const outputs = [...step.outputs.keys()]
  const parameters = unlessEmpty(fields({ queue_path: queues.inputs.get(outputs[0]), consumer_path: queues.consumer }))
  const { eventTime } = step
  const refuse = (what: string): never => {
    throw new IllegalArgument({ message: `the source "${outputs[0]}" ${what}` })
  }
  if (eventTime && "read" in eventTime)
    return refuse("takes its event time from a function. Give `time` the name of a field")
  if (latenessMillis === Infinity) refuse('states no `lateness`. Give it one, such as "1 minute"')
  return fields({
    computation_class_name: `${FLOW}TSwiftPassthroughOrderedSourceComputation`,
    source_streams: mapOf(
      [...step.inputs.keys()].map((id) => [id, fields({ source_class_name: `${FLOW}TQueueSource`, parameters })]),
    ),
    output_stream_ids: outputs,
    watermark_strategy:
      eventTime &&
      fields({
        event_timestamp_assigner: fields({ column: eventTime.path.join("."), format: FORMATS[eventTime.format] }),
        watermark_generator: fields({
          out_of_orderness_bound: duration(latenessMillis),
          idle_partitions: idle && fields({ duration: duration(idle.afterMillis), max_ratio: idle.maxRatio }),
        }),
      }),
    sinks: sinksOf(step, queues),
  })
}

const byState = (
  { tables }: Plan.Step,
  kind: Plan.Table["kind"],
  write: (table: Plan.Table) => Yson.Value | undefined,
): Yson.Dictionary | undefined =>
  section(tables.filter((table) => table.kind === kind).map((table) => [table.stateName, write(table)]))

const tablePath = ({ path, cluster }: Plan.Table): Yson.Dictionary =>
  fields({ path: cluster === undefined ? path : new Yson.Attributed(fields({ cluster }), path) })

/** Flow must be told which streams have the columns to join by, where the engine finds that out itself. */
const joinOn = (step: Plan.Step, table: Plan.Table): Yson.Dictionary | undefined => {
  const key = table.joinOn?.key
  if (key === undefined) return undefined
  const plain = key.columns.filter(({ expression }) => expression === undefined)
  const providers = [...step.inputs, ...step.timers.map(({ id }) => [id, step.key] as const)]
    .filter(([, schema]) => RowCodec.mismatches(plain, schema).length === 0)
    .map(([id]) => id)
  return fields({ key_schema_override: keySchema(key), key_provider_streams: providers })
}

const stateSections = ({ steps }: Plan.Plan, step: Plan.Step): Record<string, Yson.Value | undefined> => ({
  external_state_managers: byState(step, "external", (table) =>
    fields({ external_state_manager_class_name: table.messageType && PROFILE_MANAGER, parameters: tablePath(table) }),
  ),
  external_state_joiners: byState(step, "joined", (table) =>
    fields({
      external_state_joiner_class_name: table.messageType && PROFILE_JOINER,
      join_on: joinOn(step, table),
      parameters: tablePath(table),
    }),
  ),
  state_joiners: byState(step, "joinedInternal", (table) => {
    const owner = steps
      .flatMap(({ tables }) => tables)
      .find(({ kind, path }) => kind === "internal" && path === table.path)!
    return fields({
      computation_id: owner.computationId,
      state_name: `/${owner.stateName}`,
      join_on: joinOn(step, table),
    })
  }),
})

const transformSpec = (plan: Plan.Plan, step: Plan.Step, queues: Queues): Yson.Dictionary => {
  const internal = step.tables.filter(({ kind }) => kind === "internal").map(({ stateName }) => stateName)
  const visitorSpec = ({ stateNames }: Plan.Visitor): Yson.Dictionary =>
    fields({
      names: stateNames.filter((name) => internal.includes(name)).map((name) => `/${name}`),
      external_names: stateNames.filter((name) => !internal.includes(name)),
    })
  return fields({
    computation_class_name: TRANSFORM,
    input_stream_ids: [...step.inputs.keys()],
    output_stream_ids: [...step.outputs.keys()],
    group_by_schema: keySchema(step.key),
    ...stateSections(plan, step),
    timer_streams: section(
      step.timers.map(({ id, timeType, watches }) => [
        id,
        fields({ time_type: timeType, streams: timeType === "current_time" ? undefined : [...watches.keys()] }),
      ]),
    ),
    allow_timer_self_dependency: step.timers.length > 0 || undefined,
    key_visitor_streams: section(step.visitors.map((visitor) => [visitor.streamId, visitorSpec(visitor)])),
    streams_dependency: section([...step.dependencies]),
    required_resource_ids: section(step.resourceIds.map((id) => [id, new Map()])),
    parameters: section([...step.parameters, ["internal_states", internal.length > 0 ? internal : undefined]]),
    sinks: sinksOf(step, queues),
  })
}

const cacheOf = ({ ttl }: Plan.Table): Yson.Dictionary | undefined => {
  if (ttl === undefined || ttl.rows + ttl.misses === 0) return undefined
  return fields({
    cache: fields({ ttl: duration(ttl.rows), miss_ttl: ttl.misses === ttl.rows ? undefined : duration(ttl.misses) }),
  })
}

const dynamicSpec = (step: Plan.Step): Yson.Dictionary | undefined =>
  unlessEmpty(
    fields({
      parameters: unlessEmpty(step.dynamicParameters),
      external_state_joiners: byState(step, "joined", (table) => unlessEmpty(fields({ parameters: cacheOf(table) }))),
      state_joiners: byState(step, "joinedInternal", cacheOf),
      key_visitor_streams: section(
        step.visitors.map(({ streamId, periodMillis, finite, fullFinalPass }) => [
          streamId,
          fields({ period: duration(periodMillis), finite, full_final_pass: fullFinalPass }),
        ]),
      ),
    }),
  )

const resourceSpec = ({ code, dependencies }: Plan.PlannedResource): Yson.Dictionary =>
  fields({
    resource_class_name: Classes.COMPANION_RESOURCE,
    parameters: fields({ companion_resource_class: code.className }),
    dependencies: section(dependencies.map((id) => [id, new Map()])),
  })

/** For a plan that the code declares. Throws `IllegalArgument` for a key that cannot be hashed. */
export const documentOf = (plan: Plan.Plan, queues: Queues): Yson.Dictionary => {
  const { steps, streams, resources } = plan
  const specOf = (step: Plan.Step): Yson.Dictionary =>
    step.source ? sourceSpec(step, step.source, queues) : transformSpec(plan, step, queues)
  return fields({
    spec: fields({
      computations: mapOf(steps.map((step) => [step.id, specOf(step)])),
      streams: mapOf([...streams].map(([id, schema]) => [id, fields({ schema: TableSchema.toYson(schema) })])),
      resources: section(resources.map((resource) => [resource.id, resourceSpec(resource)])),
    }),
    dynamic_spec: unlessEmpty(fields({ computations: section(steps.map((step) => [step.id, dynamicSpec(step)])) })),
  })
}
