// Turns a random program into a pipeline with its config.
import {
  Column,
  Computation,
  FailurePolicy,
  FlowStreams,
  OutputCollector,
  RuntimeContext,
  StateDescriptors,
} from "@weir/core"
import type { Keyed } from "@weir/core"
import { Effect, Schema } from "effect"
import { type Part, QUEUE, Total } from "../engine/jobs.ts"
import {
  fuelOfTimer,
  type Program,
  react,
  reactInSource,
  type Reaction,
  type Seen,
  type SourceSpec,
  type StepSpec,
} from "./programs.ts"

const COLUMNS = { key: Column.String, time: Column.Int64Number, fuel: Column.Int32, note: Column.String }

const streams = new Map<string, FlowStreams.FlowStream>()

const stream = (id: string): FlowStreams.FlowStream =>
  streams.get(id) ?? streams.set(id, FlowStreams.typed(id, COLUMNS)).get(id)!

const BY_KEY = `group_by_schema = [{name = hash; type = uint64; required = %true; expression = "farm_hash(key)"}; {name = key; type = string}]`

const stateOf = (id: string): string => `external_state_managers = {"/total" = {parameters = {path = "//state/${id}"}}}`

const entries = (pairs: ReadonlyArray<readonly [string, string]>): string =>
  `{${pairs.map(([name, value]) => `${name} = ${value}`).join(";")}}`

/** A source step can have only internal state. */
const Own = StateDescriptors.yson("own", Schema.Struct({ total: Schema.Number }), () => ({ total: 0 }))

const perform = Effect.fnUntraced(function* (descriptor, input: Keyed, decide: (state: number) => Reaction) {
  const accessor = yield* RuntimeContext.getState(descriptor as typeof Total, input)
  const { state, actions, fails, sleepMillis } = decide((yield* accessor.getOrDefault).total ?? 0)
  if (sleepMillis > 0) yield* Effect.sleep(sleepMillis)
  yield* state === 0 ? accessor.clear : accessor.set({ total: state })
  for (const action of actions) {
    if ("cancel" in action) yield* OutputCollector.cancelTimer(action.cancel, { parents: input })
    else if ("set" in action) {
      const { set: streamId, trigger: triggerMillis, eventMillis, name } = action
      yield* OutputCollector.addTimer({ streamId, triggerMillis, eventMillis, name })
    } else {
      const [key, time, fuel, note] = action.row
      const options = { parents: input, eventMillis: action.eventMillis, distribute: !action.isSilent }
      yield* OutputCollector.addMessage(stream(action.send), { key, time, fuel, note }, options)
    }
  }
  if (fails) yield* Effect.fail("It fails on purpose.")
})

const withDeadLetters = (id: string, options: object): Computation.Any =>
  FailurePolicy.apply(Computation.make(id, options as never), { deadLetter: true })

const sourcePart = (source: SourceSpec): Part => {
  const { id, output, hasCode, lateness } = source
  const assigner = hasCode ? "" : "event_timestamp_assigner = {column = time; format = milli_seconds}"
  const spec = `
    source_streams = {queue = ${QUEUE}};
    output_stream_ids = [${output}];
    watermark_strategy = {watermark_generator = {out_of_orderness_bound = ${lateness}}; ${assigner}};
    computation_class_name =`
  if (!hasCode) {
    return { id, streams: [stream(output)], spec: `${spec} "NYT::NFlow::TSwiftPassthroughOrderedSourceComputation"` }
  }
  const onMessage = (message) => {
    const { key, time, fuel, note } = message.payload
    return perform(Own, message, (state) => reactInSource(source, message.id, [key, time, fuel, note], state))
  }
  return {
    id,
    code: withDeadLetters(id, { inputs: [stream("queue")], outputs: [stream(output)], states: [Own], onMessage }),
    spec: `${spec} "NYT::NFlow::NCompanion::TTransformOrderedSourceCompanionComputation";
      parameters = {internal_states = [own]}`,
  }
}

const codeOf = (step: StepSpec, calls: Record<string, number>): Computation.Any => {
  const watched = step.readsWatermarks ? [...step.inputs, ...step.timers.map(({ id }) => id)] : []
  const handle = (input, describe: (context, state: number) => Pick<Seen, "time" | "fuel" | "details">) =>
    RuntimeContext.RuntimeContext.use((context) =>
      perform(Total, input, (state) => {
        calls[step.id] = (calls[step.id] ?? 0) + 1
        const watermarks = watched.map((id) => context.epochEventWatermarks.get(id)!)
        const { streamId, key, eventMillis } = input
        return react(step, { streamId, key: key.key, eventMillis, watermarks, ...describe(context, state) }, state)
      }),
    )
  const onMessage = (message) =>
    handle(message, (context) => ({
      time: message.eventMillis,
      fuel: message.payload.fuel,
      details: `${message.id} ${context.isLate(message) ? "late" : "timely"} ${message.payload.note}`,
    }))
  return withDeadLetters(step.id, {
    inputs: step.inputs.map(stream),
    outputs: step.outputs.map(stream),
    states: [Total],
    key: { key: Column.String },
    concurrency: step.concurrency,
    order: step.isOrdered ? "eventTime" : undefined,
    namedTimers: step.namesTimers,
    ...(step.takesLists ? { onMessages: (list) => Effect.forEach(list, onMessage) } : { onMessage }),
    onTimer: (timer) =>
      handle(timer, (_, state) => ({
        time: timer.triggerMillis,
        fuel: fuelOfTimer(timer.triggerMillis, timer.eventMillis, state),
        details: `${timer.name}`,
      })),
  })
}

const stepPart = (step: StepSpec, calls: Record<string, number>): Part => {
  const { id, inputs, outputs, timers, parents } = step
  const spec = `
    input_stream_ids = [${inputs.join(";")}];
    output_stream_ids = [${outputs.join(";")}];
    streams_dependency = ${entries(Object.entries(parents).map(([child, ids]) => [child, `[${ids.join(";")}]`]))};
    ${BY_KEY};
    computation_class_name =`
  if (!step.hasCode) return { id, streams: outputs.map(stream), spec: `${spec} "NYT::NFlow::TPassthroughComputation"` }
  const timerStreams = timers.map(({ id, watches, deduplicates }) => {
    const delays = entries(watches.map(([watched, delay]) => [watched, String(delay)]))
    return [id, `{streams_with_delays = ${delays}; deduplicate_equal_timestamps = %${deduplicates}}`] as const
  })
  return {
    id,
    code: codeOf(step, calls),
    spec: `${spec} "NYT::NFlow::NCompanion::TTransformCompanionComputation"; ${stateOf(id)};
      timer_streams = ${entries(timerStreams)}; allow_timer_self_dependency = %true`,
  }
}

/** The handlers count their calls in `calls`, by step. */
export const partsOf = ({ sources, steps }: Program, calls: Record<string, number>): Array<Part> => [
  ...sources.map(sourcePart),
  ...steps.map((step) => stepPart(step, calls)),
]
