/**
 * A pipeline as plain, normalised data. The engine reads nothing else. A Flow config is one way to get a plan, and the
 * declarations in a pipeline's code are the other. All times and durations are in milliseconds.
 */
import type { Yson } from "@weir/yson"
import * as Data from "effect/Data"
import * as Result from "effect/Result"
import type * as Cell from "../Cell.ts"
import type * as Sorted from "./Sorted.ts"
import * as Column from "../Column.ts"
import * as Key from "../Key.ts"
import type * as Resource from "../Resource.ts"
import type * as StateDescriptors from "../StateDescriptors.ts"
import * as TableSchema from "../TableSchema.ts"
import type { Setup } from "../internal/batch/data.ts"
import type { Computation } from "../internal/computationModel.ts"
import { refuse } from "../internal/failures.ts"

/** A checked pipeline. `E` is what its handlers fail with. */
export interface Plan<out E = unknown> {
  readonly name: string
  /** Producers of streams and writers of tables come before their readers, except in a loop. */
  readonly steps: ReadonlyArray<Step<E>>
  readonly streams: ReadonlyMap<string, TableSchema.TableSchema>
  /** The streams that are its results: those that have a sink declared, and those that no step reads. */
  readonly outputs: ReadonlyArray<string>
  /** Each comes after those that it depends on. */
  readonly resources: ReadonlyArray<PlannedResource>
  /** How many bytes of state the engine may cache. */
  readonly cacheBytes: number
  /** The time between two commits. */
  readonly commitMillis: number
  /** The pause before a source that is caught up is asked again. */
  readonly pollMillis: number
}

/** One computation, or one passthrough. */
export interface Step<out E = unknown> {
  readonly id: string
  /** Unset for a passthrough, which hands its inputs on. */
  readonly code: Computation<E, unknown> | undefined
  /** The key of its state and timers, computed columns included. A source step is keyed by its partition. */
  readonly key: TableSchema.TableSchema
  /** Set for a step that reads sources and not streams. */
  readonly source: SourceSettings | undefined
  /** By stream, or for a source step by the id of each source. */
  readonly inputs: ReadonlyMap<string, TableSchema.TableSchema>
  readonly outputs: ReadonlyMap<string, TableSchema.TableSchema>
  /** For each output and timer stream, the streams whose handlers may add to it. Their watermarks bound its own. */
  readonly dependencies: ReadonlyMap<string, ReadonlyArray<string>>
  /**
   * For a source step: what its rows must pass, as a Schema demands. A check throws `IllegalArgument` for a bad row. They
   * go by output for a passthrough, and by input for a step with code.
   */
  readonly checks?: ReadonlyMap<string, (row: Cell.Row) => void> | undefined
  /** Where its outputs get their event time. If unset, each inherits that of its parent. */
  readonly eventTime: EventTime | undefined
  /** Whether an output's event time is lowered to its system time where it is later. */
  readonly capsEventTime: boolean
  /** Whether outputs keep the system time of their inputs, and do not take the present. Source steps always do. */
  readonly keepsSystemTime: boolean
  readonly tables: ReadonlyArray<Table>
  readonly timers: ReadonlyArray<TimerStream>
  readonly visitors: ReadonlyArray<Visitor>
  /** The resources whose services its handlers use. */
  readonly resourceIds: ReadonlyArray<string>
  /** The values that the code's `parameters` and `dynamicParameters` decode. The engine does not look inside. */
  readonly parameters: Yson.Dictionary
  readonly dynamicParameters: Yson.Dictionary
  /** The most rows in a batch, and roughly the most bytes. */
  readonly batchRows: number
  readonly batchBytes: number
  /** How many timers of one stream may stay in memory after a commit. */
  readonly timersInMemory: number
}

/** Where a row has its event time. */
export type EventTime = TimeField | TimeFunction

/** A user's function that gives a row's event time. Only Weir's engine can call it. */
export interface TimeFunction {
  /** Gives Unix milliseconds. If it throws, or gives no plausible time, the row is a bad row. */
  readonly read: (row: Cell.Row) => number
}

/** A field that holds the event time. */
export interface TimeField {
  /** A column's name, and then the names of members inside it. */
  readonly path: ReadonlyArray<string>
  /** A number may have a fraction. */
  readonly format: "seconds" | "milliseconds" | "microseconds" | "iso8601"
}

/** How a source step turns the event times of its partitions into a watermark. */
export interface SourceSettings {
  /**
   * How far rows may be out of order. With `Infinity` the watermark stays at 0 until the source has ended for good, so
   * the source must be finite.
   */
  readonly latenessMillis: number
  /** Watermarks are rounded down to a multiple of this. A Flow config asks for whole seconds, as Flow has them. */
  readonly resolutionMillis: number
  /** Whether the end of the input moves the watermark to the end of time, and not only to the present. */
  readonly endsTime?: boolean | undefined
  /** Set where the end of the input closes nothing, so that a later run may take more input. */
  readonly reopens?: boolean | undefined
  /** Whether a source's own watermark replaces the one from event times, where it has one. */
  readonly usesSourceWatermark: boolean
  /** Up to `maxRatio` of the partitions are ignored once they have been silent for `afterMillis`. */
  readonly idle: { readonly afterMillis: number; readonly maxRatio: number } | undefined
  /** No partition of a group runs more than `driftMillis` ahead of one that is caught up. */
  readonly alignment: { readonly group: string; readonly driftMillis: number } | undefined
}

/** The timers of one step that go by one clock. */
export interface TimerStream {
  readonly id: string
  readonly timeType: "event_time" | "system_time" | "current_time"
  /**
   * The input and timer streams whose watermarks make a timer due, each with a delay. It never has the stream itself.
   */
  readonly watches: ReadonlyMap<string, number>
  /** Whether timers with one key and trigger collapse into one. */
  readonly deduplicates: boolean
}

/** A table that holds a state. */
export interface Table {
  readonly kind: StateDescriptors.Any["kind"]
  readonly computationId: string
  readonly stateName: string
  readonly path: string
  /** The cluster of a joined table. A written one is always in the pipeline's own store. */
  readonly cluster?: string | undefined
  readonly key: TableSchema.TableSchema
  /** The value columns that the code names. Unset for an untyped state. */
  readonly values: TableSchema.TableSchema | undefined
  /**
   * Set by the engine for a sorted state, whose `key` then ends with the position. `packedPath` is a table with one row
   * for each key, as a Flow cluster and format 1 have it, from which the engine takes the entries over.
   */
  readonly sorted?: { readonly layout: Sorted.Layout; readonly packedPath: string | undefined } | undefined
  /** The full name of the protobuf message that it holds, if it does. */
  readonly messageType?: string | undefined
  /** For a joined table: the key to take from each input in place of its own, and the streams that give one. */
  readonly joinOn?:
    | { readonly key?: TableSchema.TableSchema | undefined; readonly streams?: ReadonlyArray<string> | undefined }
    | undefined
  /** For a joined table: for how long a row, and a miss, may be used again. */
  readonly ttl?: { readonly rows: number; readonly misses: number } | undefined
}

/** A periodic pass over the stored keys of a step. */
export interface Visitor {
  readonly streamId: string
  /** The states whose keys it visits. */
  readonly stateNames: ReadonlyArray<string>
  readonly periodMillis: number
  readonly rowsPerScan: number
  /** Whether it ends with the input. */
  readonly finite: boolean
  readonly fullFinalPass: boolean
}

/** A resource that the pipeline's own code serves. */
export interface PlannedResource {
  readonly id: string
  readonly code: Resource.Any
  readonly parameters: Yson.Dictionary
  readonly dynamicParameters: Yson.Dictionary
  /** The ids of the resources whose services it may use. */
  readonly dependencies: ReadonlyArray<string>
}

/** A part of a plan. A front end can tell where the user wrote it. */
export type Place =
  | { readonly part: "pipeline" }
  | { readonly part: "step" | "key" | "outputs" | "idle"; readonly stepId: string }
  | { readonly part: "source"; readonly stepId: string; readonly sourceId: string }
  | { readonly part: "state" | "table"; readonly table: Table }

/** Something that is wrong with a plan. The message makes sense without the place. */
export interface Problem {
  readonly place: Place
  readonly message: string
}

/** A plan cannot run. Whoever made the plan turns this into the error that the user sees. */
export class PlanError extends Data.TaggedError("PlanError")<{ readonly problems: ReadonlyArray<Problem> }> {
  override get message(): string {
    return this.problems.map(({ message }) => message).join("\n")
  }
}

/** One source of a source step. */
export interface Source {
  readonly step: Step
  readonly sourceId: string
  /** `step/source`, which is unique in the pipeline. */
  readonly id: string
  /** What a user may call it, the most natural name first. */
  readonly names: ReadonlyArray<string>
  readonly schema: TableSchema.TableSchema
}

/** Whether the table's computation writes it, and does not only join it. */
export const isWritten = ({ kind }: Table): boolean => kind === "external" || kind === "internal"

/** The inputs, timer streams and visitors that an output waits for, also by way of other outputs. */
export const parentsOf = (step: Step, streamId: string): Array<string> =>
  step.dependencies.get(streamId)!.flatMap((id) => (step.outputs.has(id) ? parentsOf(step, id) : [id]))

/** The streams that a step reads. A source step reads none. */
export const inputStreamsOf = (step: Step): Array<string> => (step.source ? [] : [...step.inputs.keys()])

/** The steps that read a stream. */
export const readersOf = <E>({ steps }: Pick<Plan<E>, "steps">, streamId: string): Array<Step<E>> =>
  steps.filter((step) => step.source === undefined && step.inputs.has(streamId))

/** The step that writes a stream. */
export const writerOf = <E>({ steps }: Pick<Plan<E>, "steps">, streamId: string): Step<E> | undefined =>
  steps.find((step) => step.outputs.has(streamId))

/**
 * Whether a shard may handle the step's rows whatever their keys. A lookup in a table that the pipeline writes may not,
 * since it has to see the earlier rows of its key.
 */
export const takesAnyKey = ({ steps }: Plan, { code, tables }: Step): boolean => {
  const written = steps.flatMap((step) => step.tables).filter(isWritten)
  return code?.stateByKey === "none" && !tables.some(({ path }) => written.some((table) => table.path === path))
}

/** Every source of the plan. A step's only source also goes by the names of the step's outputs. */
export const sourcesOf = ({ steps }: Pick<Plan, "steps">): Array<Source> =>
  steps.flatMap((step) =>
    [...(step.source ? step.inputs : [])].map(([sourceId, schema]) => {
      const id = `${step.id}/${sourceId}`
      const outputs = step.inputs.size === 1 ? step.outputs.keys() : []
      return { step, sourceId, id, names: [...outputs, id, sourceId], schema }
    }),
  )

/** One of the step's timer streams. */
export const timerStreamOf = (step: Step, id: string): TimerStream => step.timers.find((each) => each.id === id)!

const layouts = new WeakMap<TableSchema.TableSchema, Key.Layout>()

/** The compiled key of a step. Each call gives the same object. */
export const keysOf = ({ key }: Step): Key.Layout => {
  if (!layouts.has(key)) layouts.set(key, Result.getOrThrow(Key.layout(key)))
  return layouts.get(key)!
}

/** What the batch function needs to know about a step. */
export const setupOf = (step: Step): Setup => {
  const { tables, inputs, outputs, dependencies, parameters, dynamicParameters } = step
  const namesOf = (kind: Table["kind"]): Array<string> =>
    tables.filter((table) => table.kind === kind).map(({ stateName }) => stateName)
  return {
    keySchema: step.key,
    inputs,
    outputs,
    timerStreams: step.timers.map(({ id }) => id),
    clockTimerStreams: step.timers.filter(({ timeType }) => timeType !== "event_time").map(({ id }) => id),
    dependencies,
    managers: namesOf("external"),
    joiners: new Map(
      tables
        .filter((table) => !isWritten(table))
        .map(({ kind, stateName, joinOn }) => [
          stateName,
          { isInternal: kind === "joinedInternal", keySchema: joinOn?.key, keyProviders: joinOn?.streams },
        ]),
    ),
    internalStates: namesOf("internal"),
    messageTypes: new Map(
      tables.flatMap(({ stateName, messageType }) => (messageType ? [[stateName, messageType]] : [])),
    ),
    isSource: step.source !== undefined,
    parameters,
    dynamicParameters,
  }
}

/** Sorts steps as `Plan.steps` has them. In a loop, whichever waits for least goes first. */
export const inOrder = <E>(steps: ReadonlyArray<Step<E>>): Array<Step<E>> => {
  const remaining = [...steps]
  const ordered: Array<Step<E>> = []
  const gives = ({ outputs, tables }: Step<E>): Array<string> => [
    ...outputs.keys(),
    ...tables.filter(isWritten).map(({ path }) => path),
  ]
  const waitingShare = (step: Step<E>): number => {
    const needs = [...inputStreamsOf(step), ...step.tables.filter((table) => !isWritten(table)).map(({ path }) => path)]
    const toCome = remaining.filter((other) => other !== step).flatMap(gives)
    return needs.filter((name) => toCome.includes(name)).length / (needs.length || 1)
  }
  while (remaining.length > 0) {
    const next = remaining.reduce((best, step) => (waitingShare(step) < waitingShare(best) ? step : best))
    ordered.push(...remaining.splice(remaining.indexOf(next), 1))
  }
  return ordered
}

/** Ends the name of the state in which a step keeps the values behind its distinct counts. */
export const DISTINCT_SUFFIX = "_distinct"

/** The path of an external state's table, where the code gives none. */
export const defaultPath = (pipeline: string, stateName: string): string =>
  `//${encodeURIComponent(pipeline)}${stateName}`

/** The path of the table behind an internal state. */
export const internalPath = (pipeline: string, stepId: string, stateName: string): string =>
  `//weir/internal/${encodeURIComponent(pipeline)}/${stepId}/${stateName}`

/** The schema of a stream once another part of the code has described it, perhaps with more columns. */
export const widen = (
  known: TableSchema.TableSchema | undefined,
  more: TableSchema.TableSchema,
): TableSchema.TableSchema =>
  known === undefined
    ? more
    : TableSchema.make([...known.columns, ...more.columns.filter(({ name }) => TableSchema.indexOf(known, name) < 0)])

const PLAIN_NAME = /^(?!(?:true|false|null)$)[A-Za-z_]\w*$/i

const inExpression = (name: string): string => {
  if (PLAIN_NAME.test(name)) return name
  return /[\]`\\]/.test(name)
    ? refuse(`the key column ${JSON.stringify(name)} cannot be named in a hash. Rename it`)
    : `[${name}]`
}

/**
 * The key with a `farm_hash` of its columns in front, as Flow needs it. A key that is empty, or has a computed column,
 * stays as it is. Throws `IllegalArgument` for a column that an expression cannot name.
 */
export const withHash = (key: TableSchema.TableSchema): TableSchema.TableSchema => {
  if (key.columns.length === 0 || key.columns.some(({ expression }) => expression !== undefined)) return key
  const names = TableSchema.names(key)
  let name = "hash"
  while (names.includes(name)) name = `key_${name}`
  const expression = `farm_hash(${names.map(inExpression).join(", ")})`
  return TableSchema.make([{ name, type: Column.Uint64.required.type, expression }, ...key.columns])
}
