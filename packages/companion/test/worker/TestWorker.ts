// Makes Weir's engine act as a Flow worker: its batches go over gRPC to a companion, and every reply is held against
// Flow's rules, and against what the engine's own batch function gives.
import type { Cell, Key, Pipeline, TableSchema } from "@weir/core"
import { Batch, Plan } from "@weir/core/unstable"
import { Interceptor } from "@weir/runtime/unstable"
import type { Config } from "@weir/spec"
import { ByteString, type Yson } from "@weir/yson"
import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Random from "effect/Random"
import { expect } from "vitest"
import { Connection } from "./Connection.ts"
import { JobSpec } from "./JobSpec.ts"
import type { Outcome } from "./reply.ts"
import type * as Worker from "./request.ts"
import { fromCell, fromCells, type Row, toCell, toCells, type Value } from "./rows.ts"
import { type Server, serveHere } from "./servers.ts"
import { WorkerJob } from "./WorkerJob.ts"

export interface Options {
  /** By default, a server in this process. */
  readonly serve?: (pipeline: Pipeline.Any, context: Context.Context<never>) => Promise<Server>
  /** Whether to restart the companion before this batch. They are counted from 1. */
  readonly restartsAt?: (batch: number) => boolean
  readonly losesReplies?: boolean
  /** Called with each job as it ends. */
  readonly onJobEnd?: (job: WorkerJob) => void
}

const shapeOf = (config: Config.Config, step: Plan.Step, { states }: Batch.Request): Worker.Shape => {
  const setup = Plan.setupOf(step)
  const written = ["spec", "computations", step.id].reduce(
    (map, key) => map.get(key) as Yson.Dictionary,
    config.document,
  )
  const tables = [...setup.managers, ...(setup.joiners?.keys() ?? [])]
  return {
    spec: new JobSpec(written),
    streams: Object.fromEntries([...setup.inputs, ...setup.outputs]),
    tables: Object.fromEntries(tables.map((name) => [name, setup.messageTypes?.get(name) ?? states.get(name)!.schema])),
  }
}

/** Carries one batch from the engine's form to the worker's, and its outcome back. */
const translate = (step: Plan.Step, shape: Worker.Shape, request: Batch.Request) => {
  const inputs = new Map<string, Batch.Input>()
  const keys = new Map<Row, Key.Key>()
  const keyRow = (key: Key.Key): Row => {
    const row = fromCells(key.layout.schema, key.cells)
    keys.set(row, key)
    return row
  }
  const joiners = Object.keys(shape.spec.joiners).map(
    (name) => [name, Batch.joinKey(Plan.setupOf(step), name)] as const,
  )
  const toWorker = (input: Batch.Input): Worker.Input => {
    const { id, streamId: stream, eventTime, systemTime } = input
    inputs.set(id, input)
    const joins = Object.fromEntries(joiners.map(([name, keyOf]) => [name, keyOf(input) && keyRow(keyOf(input)!)]))
    return { id, stream, key: keyRow(input.key), eventTime, systemTime, joins }
  }
  const toStored = (name: string, row: Cell.Row): Worker.Stored =>
    typeof shape.tables[name] === "object"
      ? Object.fromEntries(shape.tables[name].columns.map(({ name, type }, at) => [name, fromCell(type, row[at])]))
      : Buffer.from(ByteString.toBytes(row[0] as string))
  const fromStored = (schema: TableSchema.TableSchema, stored: Worker.Stored): Cell.Row =>
    Buffer.isBuffer(stored)
      ? [ByteString.fromBytes(stored)]
      : schema.columns.map(({ name, type }) => toCell(type, stored[name] as Value))

  const batch: Worker.Batch = {
    messages: request.messages.map((each) => ({
      ...toWorker(each),
      row: fromCells(shape.streams[each.streamId], each.row),
    })),
    timers: request.timers.map((each) => ({ ...toWorker(each), trigger: each.trigger })),
    visits: (request.visits ?? []).map(toWorker),
    watermarks: Object.fromEntries(request.eventWatermarks),
    load: (name, key) => {
      const row = request.states.get(name)!.get(keys.get(key)!)
      return row === null ? undefined : toStored(name, row)
    },
  }
  const toResponse = ({ groups, changes }: Outcome) =>
    ({
      failures: [],
      groups: groups.map(({ parents, messages, timers }) => ({
        parents: parents.map(({ id }) => inputs.get(id)!),
        messages: messages.map(({ stream, row, eventTime, distribute, suffix }) => {
          return { streamId: stream, row: toCells(shape.streams[stream], row), eventTime, distribute, idSuffix: suffix }
        }),
        timers: timers.map(({ stream, key, ...times }) => ({ streamId: stream, key: keys.get(key)!, ...times })),
      })),
      changes: new Map(
        [...request.states].map(([name, { schema }]) => [
          name,
          changes
            .filter(({ state }) => state === name)
            .map(({ key, value }) => ({ key: keys.get(key)!, row: value && fromStored(schema, value) })),
        ]),
      ),
    }) as unknown as Batch.Response<never>
  return { batch, toResponse }
}

const comparable = ({ groups, changes }: Batch.Response<unknown>) => ({
  groups: groups.map(({ parents, messages, timers }) => ({
    parents: parents.map(({ id }) => id),
    messages: messages.map((message) => ({ ...message, idSuffix: message.idSuffix ?? "sequenceNumber" })),
    timers: timers.map((timer) => ({ ...timer, key: timer.key.plain })),
  })),
  changes: [...changes].flatMap(([name, list]) => list.map(({ key, row }) => [name, key.plain, row])),
})

/** Two runs of a handler that draws random numbers cannot be compared. */
const runOwn = Effect.fnUntraced(function* (own: Interceptor.Process, request: Batch.Request) {
  const random = yield* Random.Random
  let isRandom = false
  const expected = yield* Effect.provideService(own(request), Random.Random, {
    nextIntUnsafe: () => ((isRandom = true), random.nextIntUnsafe()),
    nextDoubleUnsafe: () => ((isRandom = true), random.nextDoubleUnsafe()),
  })
  return { expected, isRandom }
})

const interceptor = (options: Options): Interceptor.Interceptor =>
  Effect.fnUntraced(function* ({ pipeline, config }) {
    const context = yield* Effect.context<never>()
    const server = yield* Effect.acquireRelease(
      Effect.promise(() => (options.serve ?? serveHere)(pipeline, context)),
      (started) => Effect.promise(() => started.stop()),
    )
    const jobs = new Map<string, WorkerJob>()
    const endJob = async (job: WorkerJob): Promise<void> => {
      await job.remove().finally(() => job.connection.close())
      options.onJobEnd?.(job)
    }
    yield* Effect.addFinalizer(() => Effect.promise(() => Promise.all([...jobs.values()].map(endJob))))

    // Only a batch shows the schemas of the tables, so a job starts with its first.
    const startJob = async (step: Plan.Step, request: Batch.Request): Promise<WorkerJob> => {
      const job = new WorkerJob(new Connection(() => server.port), step.id, shapeOf(config!, step, request))
      job.connection.attempts = server.attempts
      job.dynamicParameters = step.dynamicParameters
      job.losesReplies = options.losesReplies ?? false
      jobs.set(step.id, job)
      await job.start()
      return job
    }
    let batches = 0
    const send = async (step: Plan.Step, request: Batch.Request): Promise<Batch.Response<never>> => {
      const job = jobs.get(step.id) ?? (await startJob(step, request))
      if (options.restartsAt?.(++batches)) await server.restart()
      const { batch, toResponse } = translate(step, job.shape, request)
      return toResponse(await job.process(batch))
    }

    return (step, own) =>
      Effect.fnUntraced(function* (request) {
        // A worker never sends an empty batch.
        if (request.messages.length + request.timers.length + (request.visits?.length ?? 0) === 0)
          return yield* own(request)
        const { expected, isRandom } = yield* runOwn(own, request)
        const [failure] = expected.failures
        if (failure !== undefined) {
          yield* Effect.promise(() => expect(send(step, request)).rejects.toThrow(Batch.describeCause(failure.cause)))
          return expected
        }
        const response = yield* Effect.promise(() => send(step, request))
        if (!isRandom) expect(comparable(response)).toEqual(comparable(expected))
        return response
      })
  })

export const layer = (options: Options = {}): Layer.Layer<never> =>
  Layer.succeed(Interceptor.Interceptor, interceptor(options))
