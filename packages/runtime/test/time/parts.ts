// Small changes to the parts of engine/jobs.ts, and a way to stop a run from inside.
import type { Computation } from "@weir/core"
import { Deferred, Effect } from "effect"
import { type Part, QUEUE, step, type StepOptions } from "../engine/jobs.ts"

export const withOptions = (part: Part, options: Partial<Computation.Any>): Part => ({
  ...part,
  code: { ...part.code!, ...options },
})

/** A source step with code. Its source goes by the name of its output. */
export const sourceStep = (output: string, onMessage: StepOptions["onMessage"]): Part => ({
  ...withOptions(step("read", { inputs: ["queue"], outputs: [output], onMessage }), { key: undefined }),
  spec: `
    computation_class_name = "NYT::NFlow::NCompanion::TTransformOrderedSourceCompanionComputation";
    source_streams = {queue = ${QUEUE}};
    output_stream_ids = [${output}];
    watermark_strategy = {event_timestamp_assigner = {column = time}};`,
})

/** `request` is for a handler to call, and `stop` is the run's option. */
export const stopper = () => {
  const requested = Deferred.makeUnsafe<void>()
  return { request: Effect.asVoid(Deferred.succeed(requested, undefined)), stop: Deferred.await(requested) }
}
