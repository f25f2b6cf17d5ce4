// Makes Weir's engine act as a Flow worker: the calls of each batch also go over gRPC to a companion, and every reply is
// checked against Flow's rules, and against what the engine's own calls have done. Sorted state has another form
// on Flow, so a pipeline that has any needs FlowCluster.ts.
import type { Pipeline } from "@weir/core"
import { Batch, Plan } from "@weir/core/unstable"
import { Interceptor } from "@weir/runtime/unstable"
import type { Config } from "@weir/spec"
import type { Yson } from "@weir/yson"
import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Random from "effect/Random"
import { expect } from "vitest"
import { actualOutcome, expectedOutcome, groupsOf, inBatches, type Recorded, statesOf, toWorker } from "./calls.ts"
import { Connection } from "./Connection.ts"
import { JobSpec } from "./JobSpec.ts"
import type * as Worker from "./request.ts"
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

const shapeOf = (config: Config.Config, step: Plan.Step, { states }: Batch.Scope): Worker.Shape => {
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

/** Records the step's calls, and hands them to `check` before the engine goes on from their batch. */
const recording = (
  step: Plan.Step,
  check: (calls: ReadonlyArray<Recorded>) => Promise<void>,
): Interceptor.StepInterceptor => {
  /** By the parents of each call that has not taken effect, its last attempt. */
  const started = new Map<unknown, Omit<Recorded, "after">>()
  const ended: Array<Recorded> = []
  const checkEnded = Effect.promise(async () => {
    for (const calls of inBatches(ended.splice(0))) await check(calls)
  })
  // A failure that ends the run never takes effect, and must fail in the companion too.
  const checkFailed = Effect.promise(async () => {
    const failed = [...started.values()].find(({ call }) => call.cause !== undefined)
    started.clear()
    if (failed !== undefined) await check([{ ...failed, after: failed.before }])
  })
  return {
    batch: (calls) =>
      calls.pipe(
        Effect.tapDefect(() => Effect.andThen(checkEnded, checkFailed)),
        Effect.andThen(checkEnded),
      ),
    start: (call) =>
      Effect.flatMap(Random.Random, (random) => {
        const isRandom = started.get(call.parents)?.isRandom ?? false
        const attempt = {
          call,
          watermarks: call.watermarks,
          before: statesOf(step, call),
          isRandom,
          usesWatermarks: false,
        }
        const isLate = call.isLate.bind(call)
        call.isLate = (message) => ((attempt.usesWatermarks = true), isLate(message))
        started.set(call.parents, attempt)
        return Effect.provideService(call.start(), Random.Random, {
          nextIntUnsafe: () => ((attempt.isRandom = true), random.nextIntUnsafe()),
          nextDoubleUnsafe: () => ((attempt.isRandom = true), random.nextDoubleUnsafe()),
        })
      }),
    ended: (call, watermarks) => {
      const attempt = started.get(call.parents)!
      const usesWatermarks = attempt.usesWatermarks || call.watermarksSeen !== undefined
      ended.push({ ...attempt, watermarks, usesWatermarks, after: statesOf(step, call) })
      started.delete(call.parents)
    },
  }
}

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

    // Only a call shows the schemas of the tables, so a job starts with its first.
    const startJob = async (step: Plan.Step, scope: Batch.Scope): Promise<WorkerJob> => {
      const job = new WorkerJob(new Connection(() => server.port), step.id, shapeOf(config!, step, scope))
      job.connection.attempts = server.attempts
      job.dynamicParameters = step.dynamicParameters
      job.losesReplies = options.losesReplies ?? false
      jobs.set(step.id, job)
      await job.start()
      return job
    }
    let batches = 0
    const check = async (step: Plan.Step, calls: ReadonlyArray<Recorded>): Promise<void> => {
      const [{ call, isRandom }] = calls
      const job = jobs.get(step.id) ?? (await startJob(step, call.scope))
      if (options.restartsAt?.(++batches)) await server.restart()
      const reply = job.process(toWorker(job.shape, calls))
      if (call.cause !== undefined && groupsOf(call).length === 0) {
        return expect(reply).rejects.toThrow(Batch.describeCause(call.cause))
      }
      const outcome = actualOutcome(job.shape, await reply)
      // Two runs of a handler that draws random numbers cannot be compared.
      if (!isRandom) expect(outcome).toEqual(expectedOutcome(calls))
    }

    return (step) => recording(step, (calls) => check(step, calls))
  })

export const layer = (options: Options = {}): Layer.Layer<never> =>
  Layer.succeed(Interceptor.Interceptor, interceptor(options))
