/** Sources and sinks that are made from a class name and parameters in a config, such as `TQueueSource`. */
import type { TableSchema } from "@weir/core"
import type { Yson } from "@weir/yson"
import * as Data from "effect/Data"
import type * as Effect from "effect/Effect"
import type * as Layer from "effect/Layer"
import type * as Sink from "./Sink.ts"
import type * as Source from "./Source.ts"
import type * as Store from "./Store.ts"
import { makeBindings } from "./internal/bindings.ts"

/** One entry of `source_streams`, or one stream of an entry of `sinks`. */
export interface Declaration {
  readonly pipeline: string
  /** Unique in the pipeline, and the same in every run. */
  readonly id: string
  readonly parameters: Yson.Dictionary
  readonly dynamicParameters: Yson.Dictionary
  /** The parameters of its resource, if its class has one. */
  readonly resource?: Yson.Dictionary | undefined
  /** The columns that it gives or takes. */
  readonly schema: TableSchema.TableSchema
  /** The store of the run. A connector that knows it can write in its commits. */
  readonly store: Store.Service
}

/** The declaration cannot be run. It is reported with the position of the parameter. */
export class ParameterError extends Data.TaggedError("ParameterError")<{
  readonly parameter: string
  readonly message: string
  /** Whether it is a parameter of the resource. */
  readonly inResource?: boolean | undefined
}> {}

/** Makes a source or sink `A` for each entry with its class name, and says which parameters it reads. */
export interface Class<A> {
  /** Parameters that it cannot do without. */
  readonly required: ReadonlyArray<string>
  /** The other parameters that it honours. The engine warns of any further one. */
  readonly optional: ReadonlyArray<string>
  /** The dynamic parameters that it honours. */
  readonly dynamic?: ReadonlyArray<string> | undefined
  /**
   * The resource that it needs among its computation's `required_resource_ids`: the only one of that class, or else the
   * one with that name as its alias or id.
   */
  readonly resource?: { readonly name: string; readonly className: string } | undefined
  /** Called once in a run, before the pipeline's lease is taken. */
  readonly make: (declaration: Declaration) => Effect.Effect<A, ParameterError>
}

const sources = makeBindings<Class<Source.Source>>("@weir/runtime/Connector/source/")
const sinks = makeBindings<Class<Sink.Sink | Sink.Transactional>>("@weir/runtime/Connector/sink/")

/** Serves a `source_class_name`, spelt in full. `Source.layer` takes precedence. */
export const layerSource: (className: string, made: Class<Source.Source>) => Layer.Layer<never> = sources.layer

/** Serves a `sink_class_name`, spelt in full. `Sink.layer` takes precedence. */
export const layerSink: (className: string, made: Class<Sink.Sink | Sink.Transactional>) => Layer.Layer<never> =
  sinks.layer

/** @internal */
export const providedSources: Effect.Effect<ReadonlyMap<string, Class<Source.Source>>> = sources.all

/** @internal */
export const providedSinks: Effect.Effect<ReadonlyMap<string, Class<Sink.Sink | Sink.Transactional>>> = sinks.all
