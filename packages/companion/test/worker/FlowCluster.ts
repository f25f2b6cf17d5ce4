// A small Flow cluster, in which a companion's replies alone drive the run. It follows the config that `weir deploy`
// would write: times are whole seconds, a key has one row in a table, watermarks lag and move only between batches, and
// rows keep their order only within a partition.
import { createHash } from "node:crypto"
import { type Cell, Key, Parameters, type Pipeline, TableSchema } from "@weir/core"
import { RowFormat } from "@weir/runtime"
import type { Config } from "@weir/spec"
import { Generator, Planner } from "@weir/spec/unstable"
import type { Yson } from "@weir/yson"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import * as Launcher from "../../src/Launcher.ts"
import { Connection } from "./Connection.ts"
import { JobSpec, schema } from "./JobSpec.ts"
import type { Batch, Input, Stored } from "./request.ts"
import { encodeRow, fromCell, fromCells, type Row, toCell, toCells, type Value } from "./rows.ts"
import { serveHere } from "./servers.ts"
import { WorkerJob } from "./WorkerJob.ts"

/** Rows as lines of JSON, by stream or by the path of a table. */
export type Lines = Readonly<Record<string, ReadonlyArray<string>>>

/** The rows of each stream that nothing reads, and those of each table without its hash column. All are sorted. */
export interface Results {
  readonly outputs: Lines
  readonly tables: Lines
}

export interface Options {
  /** By default, the generated one. */
  readonly config?: Config.Config
  /** Decides the sizes of batches, the order of partitions, and how far watermarks lag. */
  readonly seed?: number
  readonly maxBatchRows?: number
  /** What tables hold at the start. */
  readonly tables?: Lines
}

type Message = Batch["messages"][number]
type Timer = Batch["timers"][number]

/** A computation's spec, as plain data. */
type Spec = Record<string, any>

const PARTITIONS = 3

/** The cluster's time, which a source reports as its watermark once it has ended. */
const NOW = 4_000_000_000

const keyText = (key: Row): string => encodeRow(key).toString("hex")

const partitionOf = (key: Row): number => createHash("md5").update(encodeRow(key)).digest()[0] % PARTITIONS

const earliest = (inputs: ReadonlyArray<Input>, stream: string): number =>
  inputs.reduce((least, each) => (each.stream === stream ? Math.min(least, each.eventTime) : least), NOW)

const parseLines = (columns: TableSchema.TableSchema, lines: ReadonlyArray<string> = []): Array<Cell.Row> =>
  lines.map(RowFormat.fromJson(columns)).map((row) => Result.getOrThrow(row))

const TO_SECONDS: Record<string, (cell: Cell.Cell) => number> = {
  seconds: Number,
  milli_seconds: (cell) => Math.floor(Number(cell) / 1000),
  iso8601: (cell) => Math.floor(Date.parse(cell as string) / 1000),
}

class Table {
  readonly rows = new Map<string, { readonly key: Row; readonly value: Stored }>()
  readonly keys: Key.Layout
  readonly values: TableSchema.TableSchema

  constructor(keys: Key.Layout, values: TableSchema.TableSchema, lines: ReadonlyArray<string> | undefined) {
    this.keys = keys
    this.values = values
    const width = keys.plainSchema.columns.length
    for (const cells of parseLines(this.#plainSchema, lines)) {
      const key = fromCells(keys.schema, keys.complete(cells.slice(0, width)))
      const value = values.columns.map(({ name, type }, at) => [name, fromCell(type, cells[width + at])])
      this.rows.set(keyText(key), { key, value: Object.fromEntries(value) })
    }
  }

  get lines(): Array<string> {
    const cellsOf = ({ key, value }: { key: Row; value: Stored }): Cell.Row => [
      ...this.keys.fromCells(toCells(this.keys.schema, key)).plain,
      ...this.values.columns.map(({ name, type }) => toCell(type, (value as Record<string, Value>)[name])),
    ]
    return [...this.rows.values()].map(cellsOf).map(RowFormat.toJson(this.#plainSchema)).sort()
  }

  get #plainSchema(): TableSchema.TableSchema {
    return TableSchema.make([...this.keys.plainSchema.columns, ...this.values.columns])
  }
}

interface Source {
  readonly stream: string
  readonly rows: Array<Cell.Row>
  readonly timeOf: (row: Cell.Row) => number
  readonly bound: number
  latest: number
}

interface Transform {
  readonly id: string
  readonly spec: Spec
  readonly job: WorkerJob
  readonly keys: Key.Layout
  /** By the name of each state. */
  readonly tables: ReadonlyMap<string, Table>
  readonly partitions: ReadonlyArray<{ readonly messages: Array<Message>; readonly timers: Map<string, Timer> }>
}

const timerId = ({ stream, key, trigger }: Omit<Timer, "id" | "systemTime">): string =>
  `${stream} ${keyText(key)} ${trigger}`

class Cluster {
  readonly #streams: Record<string, TableSchema.TableSchema>
  readonly #sources: Array<Source> = []
  readonly #transforms: Array<Transform> = []
  readonly #tables = new Map<string, Table>()
  readonly #outputs = new Map<string, Array<Row>>()
  /** By stream. That of a timer stream is under `COMPUTATION/STREAM`. */
  readonly #watermarks = new Map<string, number>()
  readonly #maxBatchRows: number
  #random: number
  #ids = 0

  constructor(pipeline: Pipeline.Any, config: Config.Config, inputs: Lines, options: Options, connection: Connection) {
    const { streams, computations } = config.value.spec
    this.#streams = Object.fromEntries(Object.entries(streams).map(([id, stream]) => [id, stream.schema]))
    this.#random = options.seed ?? 1
    this.#maxBatchRows = options.maxBatchRows ?? 20
    const written = (config.document.get("spec") as Yson.Dictionary).get("computations") as Yson.Dictionary
    // A table has the columns that its writer names, and one that is only joined those of its reader.
    const declared = Planner.clusterSteps(pipeline, config)
      .flatMap(({ tables }) => tables)
      .sort((one, other) => one.kind.localeCompare(other.kind))
    for (const { path, key, values } of declared) {
      if (this.#tables.has(path)) continue
      this.#tables.set(path, new Table(Result.getOrThrow(Key.layout(key)), values!, options.tables?.[path]))
    }
    for (const [id, document] of written as ReadonlyMap<string, Yson.Dictionary>) {
      const spec = Parameters.toPlain(document) as Spec
      if (spec.source_streams !== undefined) {
        this.#sources.push(this.#source(spec, inputs))
        continue
      }
      const own = declared.filter(({ computationId }) => computationId === id)
      const tables = new Map(own.map(({ stateName, path }) => [stateName, this.#tables.get(path)!]))
      const values = Object.fromEntries([...tables].map(([name, table]) => [name, table.values]))
      this.#transforms.push({
        id,
        spec,
        job: new WorkerJob(connection, id, { spec: new JobSpec(document), streams: this.#streams, tables: values }),
        keys: Result.getOrThrow(Key.layout(schema(document.get("group_by_schema")!))),
        tables,
        partitions: Array.from({ length: PARTITIONS }, () => ({ messages: [], timers: new Map() })),
      })
    }
    const read = Object.values(computations).flatMap(({ input_stream_ids }) => input_stream_ids)
    for (const id of Object.keys(streams)) if (!read.includes(id)) this.#outputs.set(id, [])
  }

  async run(): Promise<Results> {
    for (const { job } of this.#transforms) await job.start()
    const partitions = this.#transforms.flatMap((step) => step.partitions.map((partition) => ({ step, partition })))
    const hasWork = (): boolean =>
      this.#sources.some(({ rows }) => rows.length > 0) ||
      partitions.some(({ partition: { messages, timers } }) => messages.length + timers.size > 0)
    for (let idleRounds = 0; hasWork(); idleRounds++) {
      if (idleRounds > 1000) throw new Error("The pipeline is stuck: its timers never become due.")
      for (const source of this.#sources) {
        for (const row of source.rows.splice(0, this.#below(this.#maxBatchRows + 1))) {
          source.latest = Math.max(source.latest, source.timeOf(row))
          this.#publish(source.stream, fromCells(this.#streams[source.stream], row), source.timeOf(row))
          idleRounds = 0
        }
      }
      for (const { step, partition } of partitions) {
        if (this.#below(3) > 0 && (await this.#runEpoch(step, partition))) idleRounds = 0
        if (this.#below(2) === 0) this.#moveWatermarks()
      }
    }
    const linesOf = (id: string, rows: Array<Row>): Array<string> =>
      rows.map((row) => toCells(this.#streams[id], row)).map(RowFormat.toJson(this.#streams[id]))
    return {
      outputs: Object.fromEntries([...this.#outputs].map(([id, rows]) => [id, linesOf(id, rows).sort()])),
      tables: Object.fromEntries([...this.#tables].map(([path, { lines }]) => [path, lines])),
    }
  }

  #below(limit: number): number {
    this.#random = (Math.imul(this.#random, 1_664_525) + 1_013_904_223) >>> 0
    return Math.floor((this.#random / 2 ** 32) * limit)
  }

  #source({ output_stream_ids: [stream], watermark_strategy: strategy }: Spec, inputs: Lines): Source {
    const { column, format = "seconds" } = strategy?.event_timestamp_assigner ?? {}
    const at = column === undefined ? -1 : TableSchema.indexOf(this.#streams[stream], column)
    const [, bound, unit] = /^(\d+)([sm])$/.exec(strategy?.watermark_generator.out_of_orderness_bound ?? "0s")!
    return {
      stream,
      rows: parseLines(this.#streams[stream], inputs[stream]),
      timeOf: (row) => (at < 0 ? NOW : TO_SECONDS[format](row[at])),
      bound: Number(bound) * (unit === "m" ? 60 : 1),
      latest: 0,
    }
  }

  #publish(stream: string, row: Row, eventTime: number): void {
    this.#outputs.get(stream)?.push(row)
    const id = `message-${++this.#ids}`
    for (const { job, keys, partitions } of this.#transforms) {
      if (!job.shape.spec.inputs.includes(stream)) continue
      const { cells } = Key.extractor(keys, this.#streams[stream])(toCells(this.#streams[stream], row))
      const key = fromCells(keys.schema, cells)
      partitions[partitionOf(key)].messages.push({ id, stream, key, row, eventTime, systemTime: NOW })
    }
  }

  #watermarkOf({ id, job }: Transform, stream: string): number {
    return this.#watermarks.get(job.shape.spec.timerStreams.includes(stream) ? `${id}/${stream}` : stream) ?? 0
  }

  /** A stream waits for its parents, and for its own messages or timers that have not been handled. */
  #moveWatermarks(): void {
    const waiting = this.#transforms.flatMap(({ partitions }) => partitions.flatMap(({ messages }) => messages))
    const raise = (name: string, to: number): unknown =>
      this.#watermarks.set(name, Math.max(to, this.#watermarks.get(name) ?? 0))
    for (const { stream, rows, latest, bound } of this.#sources) {
      raise(stream, Math.min(rows.length === 0 ? NOW : latest - bound, earliest(waiting, stream)))
    }
    for (const step of this.#transforms) {
      const { timerStreams, outputs, dependencies } = step.job.shape.spec
      const ofParents = (stream: string): number =>
        Math.min(...dependencies[stream].filter((id) => id !== stream).map((id) => this.#watermarkOf(step, id)))
      const timers = step.partitions.flatMap((partition) => [...partition.timers.values()])
      for (const id of timerStreams) raise(`${step.id}/${id}`, Math.min(ofParents(id), earliest(timers, id)))
      for (const id of outputs) raise(id, Math.min(ofParents(id), earliest(waiting, id)))
    }
  }

  #isDue(step: Transform, { stream, trigger }: Timer): boolean {
    const { time_type: clock, streams = step.job.shape.spec.inputs } = step.spec.timer_streams[stream]
    // The wall clock passes a trigger only once the step has had all its rows.
    return streams.every((id: string) => this.#watermarkOf(step, id) >= (clock === "current_time" ? NOW : trigger))
  }

  /** Gives whether the partition had anything to do. */
  async #runEpoch(step: Transform, partition: Transform["partitions"][number]): Promise<boolean> {
    const { job, tables } = step
    const { inputs, timerStreams } = job.shape.spec
    const messages = partition.messages.splice(0, 1 + this.#below(this.#maxBatchRows))
    const timers = [...partition.timers.values()]
      .filter((timer) => this.#isDue(step, timer))
      .sort((one, other) => one.trigger - other.trigger)
      .slice(0, 1 + this.#below(this.#maxBatchRows))
    if (messages.length + timers.length === 0) return false
    for (const timer of timers) partition.timers.delete(timerId(timer))
    const { groups, changes } = await job.process({
      messages,
      timers,
      visits: [],
      watermarks: Object.fromEntries([...inputs, ...timerStreams].map((id) => [id, this.#watermarkOf(step, id)])),
      load: (state, key) => tables.get(state)!.rows.get(keyText(key))?.value,
    })
    for (const { state, key, value } of changes) {
      if (value === null) tables.get(state)!.rows.delete(keyText(key))
      else tables.get(state)!.rows.set(keyText(key), { key, value })
    }
    for (const group of groups) {
      for (const { stream, row, eventTime } of group.messages) this.#publish(stream, row, eventTime)
      for (const timer of group.timers) {
        if (timer.eventTime >= (partition.timers.get(timerId(timer))?.eventTime ?? Infinity)) continue
        partition.timers.set(timerId(timer), { ...timer, id: `timer-${++this.#ids}`, systemTime: NOW })
      }
    }
    return true
  }
}

/** The config that `weir deploy` would launch. It fails as that command would refuse. */
export const deployedConfig = (pipeline: Pipeline.Any, given?: Config.Config): Promise<Config.Config> =>
  Effect.gen(function* () {
    const config = given ?? (yield* Generator.generate(yield* Planner.preview(pipeline, undefined)))
    const launcher = { entrypoint: { executable: "./node", args: [] }, files: {} }
    return (yield* Launcher.complete(pipeline, config, launcher)).config
  }).pipe(Effect.runPromise)

/** Runs until the inputs have ended and all timers have fired. It rejects if a batch fails. */
export const runOnFlow = async (pipeline: Pipeline.Any, inputs: Lines, options: Options = {}): Promise<Results> => {
  const config = await deployedConfig(pipeline, options.config)
  const server = await serveHere(pipeline, Context.empty())
  const connection = new Connection(() => server.port)
  try {
    return await new Cluster(pipeline, config, inputs, options, connection).run()
  } finally {
    connection.close()
    await server.stop()
  }
}
