// What each RPC does. Every reply takes its ids from its request.
import type { Pipeline } from "@weir/core"
import { Names } from "@weir/core/unstable"
import { Yson } from "@weir/yson"
import * as Effect from "effect/Effect"
import * as Metric from "effect/Metric"
import { runBatch } from "./batch/run.ts"
import { type CallError, refusing } from "./CallError.ts"
import { Job } from "./Job.ts"
import * as Metrics from "./metrics.ts"
import { refuse } from "./refusal.ts"
import type { Resources } from "./Resources.ts"
import * as Wire from "./wire/messages.ts"
import { Status } from "./wire/schema.ts"

type Call<Request> = (request: Request, millisLeft: number) => Effect.Effect<object, CallError>

export interface Service {
  readonly CompanionInfo: Call<unknown>
  readonly PutJob: Call<Wire.PutJobRequest>
  readonly ProcessBatch: Call<Wire.ProcessBatchRequest>
  readonly RemoveJob: Call<Wire.RemoveJobRequest>
  readonly ListJobs: Call<Wire.ListJobsRequest>
  readonly ResourceExecute: Call<Wire.ResourceExecuteRequest>
  readonly GetJfr: Call<unknown>
}

/** A worker removes its jobs, so this is only a bound. Losing a job costs one resend. */
const MAX_JOBS = 100_000

const GENERIC_ERROR = 1

const NO_METRICS = { allocatedBytes: 0, cpuNanos: 0 }

/** The optional `computation_type` is left out: the spec decides whether a computation is a source. */
const infoPayload = ({ computations }: Pipeline.Any): Uint8Array => {
  const described = computations.map(({ id }): [string, Yson.Value] => [
    id,
    new Map<string, Yson.Value>([
      ["computation_id", id],
      ["supported_state_formats", ["simple_row", "proto"]],
    ]),
  ])
  return Yson.toBinary(
    new Map<string, Yson.Value>([
      ["pid", BigInt(process.pid)],
      ["computations", new Map(described)],
    ]),
  )
}

export const makeService = (pipeline: Pipeline.Any, resources: Resources): Service => {
  const jobs = new Map<string, Job>()
  const countJobs = Effect.suspend(() => Metric.update(Metrics.jobs, jobs.size))

  const register = (jobId: Wire.Guid, computationId: string, info: Wire.JobInfo): Effect.Effect<void, CallError> =>
    refusing("request", computationId, () => {
      const ids = pipeline.computations.map(({ id }) => id)
      const code =
        pipeline.computations[ids.indexOf(computationId)] ??
        refuse(`the pipeline "${pipeline.name}" has no code for it. ${Names.hint(computationId, ids)}`)
      // If the new spec is refused, no batch may go on under the old one.
      jobs.delete(Wire.guidText(jobId))
      jobs.set(Wire.guidText(jobId), new Job(jobId, code, info))
      if (jobs.size > MAX_JOBS) jobs.delete(jobs.keys().next().value!)
    }).pipe(Effect.andThen(countJobs))

  const processBatch = Effect.fnUntraced(function* (request: Wire.ProcessBatchRequest, millisLeft: number) {
    const { requestId, jobId, computationId, jobInfo } = request
    if (jobInfo !== null) yield* register(jobId, computationId, jobInfo)
    const job = jobs.get(Wire.guidText(jobId))
    if (job?.code.id !== computationId) return { requestId, jobId, metrics: NO_METRICS, status: Status.jobNotFound }
    const services = yield* resources.lease(job.resources)
    if (services === undefined) return { requestId, jobId, metrics: NO_METRICS, status: Status.resourceNotInitialized }

    const [started, cpuBefore] = [performance.now(), process.cpuUsage()]
    const results = yield* Effect.provideContext(runBatch(job, request, millisLeft), services)
    // Batches that wait for I/O overlap, and then each counts the others' time too.
    const { user, system } = process.cpuUsage(cpuBefore)
    const labels = { computation: computationId }
    const count = request.messages.length + request.timers.length + request.visits.length
    yield* Metric.update(Metric.withAttributes(Metrics.inputs, labels), count)
    yield* Metric.update(Metric.withAttributes(Metrics.batchSeconds, labels), (performance.now() - started) / 1000)
    return {
      requestId,
      jobId,
      results,
      metrics: { allocatedBytes: 0, cpuNanos: (user + system) * 1000 },
      status: Status.ok,
    }
  }, Effect.scoped)

  return {
    CompanionInfo: () => Effect.sync(() => ({ payload: infoPayload(pipeline), status: Status.ok })),
    PutJob: ({ requestId, jobId, computationId, jobInfo }) =>
      Effect.as(register(jobId, computationId, jobInfo), { requestId, jobId, metrics: NO_METRICS, status: Status.ok }),
    ProcessBatch: processBatch,
    RemoveJob: ({ requestId, jobId }) =>
      Effect.sync(() => jobs.delete(Wire.guidText(jobId))).pipe(
        Effect.andThen(countJobs),
        Effect.as({ requestId, jobId, status: Status.ok }),
      ),
    ListJobs: ({ requestId }) =>
      Effect.sync(() => ({
        requestId,
        jobIds: [...jobs.values()].map(({ id }) => id),
        processId: process.pid,
        status: Status.ok,
      })),
    ResourceExecute: (request) =>
      Effect.map(resources.execute(request), ({ status, error }) => ({
        requestId: request.requestId,
        status,
        error: error === undefined ? undefined : { code: GENERIC_ERROR, message: error.toWellFormed() },
      })),
    GetJfr: () =>
      Effect.succeed({
        status: Status.error,
        errorMessage: "This companion runs on Node, which has no Java Flight Recorder.",
      }),
  }
}
