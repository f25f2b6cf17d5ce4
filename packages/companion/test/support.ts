// A companion with one computation, and a test worker's job on it.
import { Column, type Computation, FlowStreams, Pipeline } from "@weir/core"
import * as Context from "effect/Context"
import * as References from "effect/References"
import { onTestFinished } from "vitest"
import { Connection } from "./worker/Connection.ts"
import { CLASSES, JobSpec, type Kind, map, schema } from "./worker/JobSpec.ts"
import type { Outcome } from "./worker/reply.ts"
import type { Batch, Input, Shape } from "./worker/request.ts"
import { type Row, uint } from "./worker/rows.ts"
import { serveHere } from "./worker/servers.ts"
import { WorkerJob } from "./worker/WorkerJob.ts"

export const In = FlowStreams.typed("in", { user: Column.String, text: Column.String })
export const Out = FlowStreams.typed("out", { text: Column.String })

const KEY = `group_by_schema = [
  {name = hash; type = uint64; required = %true; expression = "farm_hash(user)"}; {name = user; type = string}]`

export interface Setting {
  readonly kind?: Kind
  /** Fields to lay over those of a computation that reads `in` by `user` and writes `out`. */
  readonly spec?: string
  readonly streams?: Record<string, string>
  /** A schema, or the name of a protobuf message. */
  readonly tables?: Record<string, string>
}

export const shapeOf = ({ kind = "transform", spec = "", streams = {}, tables = {} }: Setting = {}): Shape => {
  const reads = kind.endsWith("Source")
    ? 'source_streams = {in = {source_class_name = "NYT::NFlow::TQueueSource"}}'
    : `input_stream_ids = [in]; ${KEY}`
  const usual = map(`computation_class_name = "${CLASSES[kind]}"; ${reads}; output_stream_ids = [out]`)
  const schemas = (texts: Record<string, string>) =>
    Object.fromEntries(Object.entries(texts).map(([id, text]) => [id, text.startsWith("[") ? schema(text) : text]))
  return {
    spec: new JobSpec(new Map([...usual, ...map(spec)])),
    streams: { in: In.schema!, out: Out.schema!, ...(schemas(streams) as Shape["streams"]) },
    tables: schemas(tables),
  }
}

/** It is stopped when the running test ends. */
export const serve = async (...computations: Array<Computation.Any>) => {
  const quiet = Context.make(References.MinimumLogLevel, "None")
  const server = await serveHere(Pipeline.make("test", { computations }), quiet)
  onTestFinished(() => server.stop())
  const connect = (): Connection => {
    const connection = new Connection(() => server.port)
    onTestFinished(() => connection.close())
    return connection
  }
  const newJob = (setting?: Setting, id = computations[0].id) => new WorkerJob(connect(), id, shapeOf(setting))
  return { server, connect, newJob }
}

export const startJob = async (code: Computation.Any, setting?: Setting): Promise<WorkerJob> => {
  const job = (await serve(code)).newJob(setting)
  await job.start()
  return job
}

/** The companion takes a key's hash as it is given, so any number will do. */
export const keyOf = (user: string): Row => [uint(2n ** 64n - 1n - BigInt(user.length)), user]

let inputs = 0

export const input = (stream: string, user: string, rest?: Partial<Input>): Input => ({
  id: `id-${++inputs}`,
  stream,
  key: keyOf(user),
  eventTime: 1000,
  systemTime: 2000,
  ...rest,
})

export const message = (user: string, text: string | null = null, rest?: Partial<Batch["messages"][number]>) => ({
  row: [user, text],
  ...input("in", user, rest),
})

export const batch = (messages: Batch["messages"], rest?: Partial<Batch>): Batch => ({
  messages,
  timers: [],
  visits: [],
  watermarks: {},
  load: () => undefined,
  ...rest,
})

export const rowsOf = ({ groups }: Outcome): Array<Row> =>
  groups.flatMap(({ messages }) => messages.map(({ row }) => row))
