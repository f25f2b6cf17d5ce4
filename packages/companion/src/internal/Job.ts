import type { Computation, TableSchema } from "@weir/core"
import { Batch } from "@weir/core/unstable"
import { Yson } from "@weir/yson"
import * as Result from "effect/Result"
import { computable, type JobSpec, readJobSpec } from "./JobSpec.ts"
import { at, refuse } from "./refusal.ts"
import * as Wire from "./wire/messages.ts"
import { RowLayout } from "./wire/RowLayout.ts"
import { StateFormat } from "./wire/schema.ts"

export interface Stream {
  readonly id: string
  readonly number: number
  readonly rows: RowLayout
}

/** The streams of one request. */
export interface Streams {
  readonly byNumber: ReadonlyMap<number, Stream>
  /** The latest version of each. */
  readonly byId: ReadonlyMap<string, Stream>
}

/** A job sees a few schemas and a few sets of them. More than this means that the old ones will not come back. */
const MAX_CACHED = 64

const cached = <A>(cache: Map<string, A>, key: string, make: () => A): A => {
  let value = cache.get(key)
  if (value === undefined) {
    if (cache.size >= MAX_CACHED) cache.clear()
    cache.set(key, (value = make()))
  }
  return value
}

/** What a worker has said about one job. It is only a cache: no batch leaves anything behind that another could see. */
export class Job {
  readonly id: Wire.Guid
  readonly code: Computation.Any
  readonly spec: JobSpec
  readonly resources: ReadonlyArray<Wire.ResourceReference>
  readonly #streams: Streams
  readonly #layouts = new Map<string, RowLayout>()
  readonly #layoutNumbers = new WeakMap<RowLayout, number>()
  readonly #prepared = new Map<string, Batch.Process<unknown, never>>()
  #layoutsMade = 0

  /** Throws `IllegalArgument` if the code does not fit. */
  constructor(id: Wire.Guid, code: Computation.Any, info: Wire.JobInfo) {
    this.id = id
    this.code = code
    this.spec = readJobSpec(code, info)
    this.resources = info.resources
    this.#streams = this.#readStreams(info.streams)
    this.prepare(this.#streams, [])
  }

  /** Returns the same object for the same bytes, since the batch function caches its codecs by identity. */
  layout(schema: Buffer): RowLayout {
    return cached(this.#layouts, schema.toString("latin1"), () => {
      const layout = RowLayout.fromYson(Yson.parseUnsafe(schema))
      this.#layoutNumbers.set(layout, this.#layoutsMade++)
      return layout
    })
  }

  /** A request's own streams replace the job's, and their numbers apply to that request alone. */
  streamsOf(request: Wire.ProcessBatchRequest): Streams {
    return request.streams.length > 0 ? this.#readStreams(request.streams) : this.#streams
  }

  /** The batch function for these stream schemas and state formats. */
  prepare(streams: Streams, states: ReadonlyArray<Wire.State>): Batch.Process<unknown, never> {
    const types = new Map(
      this.code.states.flatMap(({ name, messageType }) => (messageType ? [[name, messageType.typeName]] : [])),
    )
    for (const { name, format, messageType } of states) {
      if (format !== StateFormat.protobuf) types.delete(name)
      else if (messageType !== "" || !types.has(name)) types.set(name, messageType || "a protobuf message")
    }
    const schemas = [...streams.byId].map(([id, { rows }]) => [id, this.#layoutNumbers.get(rows)])
    return cached(this.#prepared, JSON.stringify([schemas, [...types]]), () => {
      const prepared = Batch.prepare(this.code, this.#setup(streams, types))
      // The server runs every call with the pipeline's services.
      return Result.getOrThrowWith(prepared, (error) => error) as Batch.Process<unknown, never>
    })
  }

  #setup({ byId }: Streams, messageTypes: ReadonlyMap<string, string>): Batch.Setup {
    const { spec, keys, keyRows, timerStreams, internalStates, dynamicParameters } = this.spec
    const schemasOf = (ids: ReadonlyArray<string>): Map<string, TableSchema.TableSchema> =>
      new Map(ids.flatMap((id) => (byId.has(id) ? [[id, byId.get(id)!.rows.schema]] : [])))
    const joiners = Object.entries(spec.external_state_joiners).map(([name, { join_on }]): [string, Batch.Joiner] => {
      const { key_schema_override: override, key_provider_streams: keyProviders } = join_on
      return [name, { isInternal: false, keySchema: override && computable(override), keyProviders }]
    })
    return {
      keySchema: keyRows?.schema ?? keys.schema,
      inputs: schemasOf([...spec.input_stream_ids, ...Object.keys(spec.source_streams)]),
      outputs: schemasOf(spec.output_stream_ids),
      timerStreams,
      clockTimerStreams: timerStreams.filter((id) => spec.timer_streams[id].time_type !== "event_time"),
      isOnFlow: true,
      dependencies: new Map(Object.entries(spec.streams_dependency)),
      managers: Object.keys(spec.external_state_managers),
      joiners: new Map(joiners),
      internalStates,
      messageTypes,
      isSource: keyRows === undefined,
      parameters: spec.parameters,
      dynamicParameters,
    }
  }

  #readStreams(given: ReadonlyArray<Wire.Stream>): Streams {
    const byNumber = new Map<number, Stream>()
    const byId = new Map<string, Stream>()
    for (const { id, number, schema } of given) {
      const stream = { id, number: Wire.toNumber(number), rows: at(`stream "${id}"`, () => this.layout(schema)) }
      if (!Number.isSafeInteger(stream.number)) refuse(`stream "${id}" has a stream_spec_id that is out of range`)
      if (byNumber.has(stream.number)) refuse(`two streams have the stream_spec_id ${stream.number}`)
      byNumber.set(stream.number, stream)
      if (stream.number > (byId.get(id)?.number ?? -1)) byId.set(id, stream)
    }
    return { byNumber, byId }
  }
}
