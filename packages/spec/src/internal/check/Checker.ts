// What the rules share: the config, the problems so far, and which parts of the model cannot be trusted.
import type { TableSchema } from "@weir/core"
import { Yson } from "@weir/yson"
import * as Classes from "../../unstable/Classes.ts"
import type { Config } from "../../Config.ts"
import type * as Model from "../../unstable/Model.ts"
import type * as Problem from "../../Problem.ts"
import * as Problems from "../../unstable/Problems.ts"
import { type Path, startsWith, valueAt } from "../paths.ts"

/** Without any, the config is judged by itself, as for a cluster. */
export interface Options {
  /**
   * The schemas that code supplies, or `undefined` for one that Weir cannot see. With this, any other stream that has no
   * schema is an error and not a warning.
   */
  readonly streams?: ReadonlyMap<string, TableSchema.TableSchema | undefined> | undefined
  /** Weir's own engine is to run the config, so what matters only on a cluster is left out. */
  readonly engine?: boolean | undefined
}

export interface Computation {
  readonly id: string
  readonly spec: Model.ComputationSpec
  readonly dynamic: Model.DynamicComputationSpec
  readonly known: Classes.ComputationClass | undefined
  /** A path inside its static spec. */
  readonly at: (...steps: Path) => Path
}

const isForClusterOnly = ([top, field, , inner]: Path): boolean =>
  top === "cluster_url" ||
  top === "path" ||
  top === "proxy_role" ||
  top === "vanilla" ||
  field === "resources" ||
  (field === "computations" && inner === "required_resource_ids")

export class Checker {
  readonly config: Config
  readonly spec: Model.Spec
  readonly options: Options
  readonly isForEngine: boolean
  readonly computations: ReadonlyArray<Computation>
  readonly problems: Array<Problem.Problem> = []
  readonly #lost: Array<Path> = []

  constructor(config: Config, options: Options) {
    this.config = config
    this.spec = config.value.spec
    this.options = options
    this.isForEngine = options.engine === true
    this.computations = Object.entries(this.spec.computations).map(([id, spec]) => ({
      id,
      spec,
      dynamic: config.value.dynamic_spec.computations[id],
      known: Classes.computation(spec.computation_class_name),
      at: (...steps) => ["spec", "computations", id, ...steps],
    }))
  }

  /** Says that the model does not hold what the user meant at `path`, which silences later problems there. */
  lose(path: Path): void {
    this.#lost.push(path)
  }

  isLost(path: Path): boolean {
    return this.#lost.some((lost) => startsWith(path, lost))
  }

  /** Whether the model holds all that was written at and below each path. */
  isSound(...paths: ReadonlyArray<Path>): boolean {
    return paths.every((path) => !this.#lost.some((lost) => startsWith(path, lost) || startsWith(lost, path)))
  }

  isWritten(path: Path): boolean {
    return valueAt(this.config.document, path) !== undefined
  }

  add(problem: Problem.Problem): void {
    if (this.isLost(problem.path) || (this.isForEngine && isForClusterOnly(problem.path))) return
    this.problems.push(problem)
  }

  error(path: Path, message: string): void {
    this.add(Problems.error(this.config, path, message))
  }

  warning(path: Path, message: string): void {
    this.add(Problems.warning(this.config, path, message))
  }

  /** What a cluster only logs, unless the config asks it to abort. */
  unparseable(path: Path, message: string): void {
    if (this.config.value.abort_on_specs_parseability_error) this.error(path, message)
    else this.warning(path, message)
  }

  /** The path of `item` in the list at `path`. The model's own index may differ, as it drops repeats. */
  itemOf(path: Path, item: string): Path {
    const items = Yson.withoutAttributes(valueAt(this.config.document, path) ?? null)
    const index = Yson.isList(items) ? items.findIndex((each) => Yson.withoutAttributes(each) === item) : -1
    return index < 0 ? path : [...path, index]
  }

  /** A stream's schema, from the file or else from code, if it is known. */
  schemaOf(stream: string): TableSchema.TableSchema | undefined {
    if (!(stream in this.spec.streams)) return this.options.streams?.get(stream)
    return this.isSound(["spec", "streams", stream, "schema"]) ? this.spec.streams[stream].schema : undefined
  }
}

/** The fields that give a computation its streams, with what each calls one. */
export const STREAM_FIELDS = {
  input_stream_ids: "an input",
  source_streams: "a source",
  timer_streams: "a timer",
  key_visitor_streams: "a key visitor",
  output_stream_ids: "an output",
} as const

export type StreamField = keyof typeof STREAM_FIELDS

export const ALL_STREAM_FIELDS = Object.keys(STREAM_FIELDS) as ReadonlyArray<StreamField>

export const streamsOf = ({ spec }: Computation, fields = ALL_STREAM_FIELDS): Array<string> =>
  fields.flatMap((field) =>
    field === "input_stream_ids" || field === "output_stream_ids" ? spec[field] : Object.keys(spec[field]),
  )

/** Whether a stream that is not among these is truly missing, and not just unreadable. */
export const knowsStreams = (checker: Checker, { at }: Computation, fields = ALL_STREAM_FIELDS): boolean =>
  fields.every((field) => (field.endsWith("_ids") ? checker.isSound(at(field)) : !checker.isLost(at(field))))

/** Inputs and outputs keep their ids across the pipeline; other streams go by `<computation>/<stream>`. */
export const globalId = ({ id, spec }: Computation, stream: string): string =>
  spec.input_stream_ids.includes(stream) || spec.output_stream_ids.includes(stream) ? stream : `${id}/${stream}`
