import { Batch, Key } from "@weir/core"
import * as Effect from "effect/Effect"
import { CallError, refusing } from "../CallError.ts"
import type { Job } from "../Job.ts"
import { briefKey } from "../shortened.ts"
import type * as Wire from "../wire/messages.ts"
import { BatchKeys } from "./BatchKeys.ts"
import { readInputs, toTime } from "./inputs.ts"
import { writeResults } from "./results.ts"
import { readStates } from "./states.ts"

const handlerError = (job: Job, inputs: Batch.Request, failure: Batch.Failure<unknown>): CallError => {
  const [first] = failure.parents
  const kind = inputs.messages.includes(first as Batch.Message) ? "message" : "trigger" in first ? "timer" : "visit"
  const key = briefKey(first.key)
  const explained = Batch.explain(failure, { computationId: job.code.id, kind, showKey: true })
  return new CallError({
    blame: "handler",
    message: explained.split(Key.format(first.key)).join(key),
    attributes: {
      computation_id: job.code.id,
      stream_id: first.streamId,
      message_id: first.id,
      key,
    },
  })
}

/** A batch succeeds or fails whole. */
export const runBatch: (job: Job, request: Wire.ProcessBatchRequest) => Effect.Effect<Wire.Results, CallError> =
  Effect.fnUntraced(function* (job, request) {
    const { batch, process, inputs } = yield* refusing("request", job.code.id, () => {
      const streams = job.streamsOf(request)
      const keys = new BatchKeys(job.spec)
      const given = readInputs(request, streams, keys)
      const states = readStates(job, request, keys)
      const inputs: Batch.Request = {
        ...given,
        states: new Map([...states.internal, ...states.external, ...states.joined]),
        eventWatermarks: new Map(request.watermarks.map(({ streamId, time }) => [streamId, toTime(time)])),
        systemWatermarks: new Map(),
      }
      const process = job.prepare(streams, [...request.externalStates, ...request.joinedStates])
      return { batch: { spec: job.spec, streams, keys, states }, process, inputs }
    })
    const response = yield* process(inputs)
    if (response.failures.length > 0) return yield* handlerError(job, inputs, response.failures[0])
    return yield* refusing("handler", job.code.id, () => writeResults(batch, response))
  })
