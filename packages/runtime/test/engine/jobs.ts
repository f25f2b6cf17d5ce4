// Builds small pipelines with their configs. Every stream has rows of a key, a time and a value.
import {
  type Cell,
  Column,
  Computation,
  FlowStreams,
  type Keyed,
  type Message as MessageOf,
  type Timer as TimerOf,
  OutputCollector,
  Pipeline,
  RuntimeContext,
  StateDescriptors,
  UnixTime,
} from "@weir/core"
import { Config } from "@weir/spec"
import { Effect } from "effect"

export const COLUMNS = { key: Column.String, time: Column.Uint64Number, value: Column.Int64Number }

interface Key {
  readonly key: string
}

export type Message = MessageOf<string, Key & { readonly time: number; readonly value: number }, Key>
type Timer = TimerOf<Key>
type Work = Effect.Effect<unknown, unknown, unknown>

export const Total = StateDescriptors.external("/total", { total: Column.Int64Number })

const streams = new Map<string, FlowStreams.FlowStream>()

export const stream = (id: string): FlowStreams.FlowStream =>
  streams.get(id) ?? streams.set(id, FlowStreams.typed(id, COLUMNS)).get(id)!

export interface Part {
  readonly id: string
  readonly spec: string
  readonly code?: Computation.Any
  readonly streams?: ReadonlyArray<FlowStreams.FlowStream>
}

export interface Job {
  readonly pipeline: Pipeline.Pipeline<unknown>
  readonly config: Config.Config
}

export const QUEUE = `{source_class_name = "NYT::NFlow::TQueueSource"}`

/** Passes a source on to `output`, with the event time from the column `time`. */
export const reader = (output: string, { generator = "", strategy = "" } = {}): Part => ({
  id: `${output}_reader`,
  streams: [stream(output)],
  spec: `
    computation_class_name = "NYT::NFlow::TSwiftPassthroughOrderedSourceComputation";
    source_streams = {queue = ${QUEUE}};
    output_stream_ids = [${output}];
    watermark_strategy = {event_timestamp_assigner = {column = time}; watermark_generator = {${generator}}; ${strategy}};`,
})

export interface StepOptions {
  readonly inputs?: ReadonlyArray<string>
  readonly outputs?: ReadonlyArray<string>
  /** Each has the table `//state/ID`, with its name appended for all but the first. */
  readonly states?: ReadonlyArray<StateDescriptors.Any>
  readonly groupBy?: string
  /** More of its spec. */
  readonly spec?: string
  readonly onMessage: (message: Message) => Work
  readonly onTimer?: (timer: Timer) => Work
}

const BY_KEY = `{name = hash; type = uint64; required = %true; expression = "farm_hash(key)"}; {name = key; type = string}`

/** A computation by `key`, from `in` to `out` unless told otherwise. */
export const step = (id: string, options: StepOptions): Part => {
  const { inputs = ["in"], outputs = ["out"], states = [], groupBy = BY_KEY, spec = "", onMessage, onTimer } = options
  const managers = states.map(
    ({ name }, index) => `"${name}" = {parameters = {path = "//state/${id}${index === 0 ? "" : name}"}}`,
  )
  const code = { inputs: inputs.map(stream), outputs: outputs.map(stream), states, onMessage, onTimer }
  return {
    id,
    code: Computation.make(id, { ...code, key: { key: Column.String } } as never),
    spec: `
      computation_class_name = "NYT::NFlow::NCompanion::TTransformCompanionComputation";
      input_stream_ids = [${inputs.join(";")}];
      output_stream_ids = [${outputs.join(";")}];
      group_by_schema = [${groupBy}];
      external_state_managers = {${managers.join(";")}};
      ${spec}`,
  }
}

export interface Tuning {
  readonly batch?: number
  /** `batch_duration`. With 0, every epoch is committed. */
  readonly commitMillis?: number
  readonly cacheBytes?: number
  readonly timerLimit?: number
  /** Schemas for the spec's `streams`. */
  readonly streams?: string
  /** More of each computation's dynamic spec, by its id. */
  readonly dynamic?: Record<string, string>
}

export const job = (parts: ReadonlyArray<Part>, tuning: Tuning = {}): Job => {
  const { batch = 1000, commitMillis = 1000, cacheBytes = 1e8, timerLimit = 250_000, streams = "" } = tuning
  const dynamic = `max_rows_per_batch = ${batch}; batch_duration = ${commitMillis}; timer_store_count_limit = ${timerLimit}`
  const text = `
    spec = {computations = {${parts.map(({ id, spec }) => `${id} = {${spec}}`).join(";")}}; streams = {${streams}}};
    dynamic_spec = {
      computations = {${parts.map(({ id }) => `${id} = {${dynamic}; ${tuning.dynamic?.[id] ?? ""}}`).join(";")}};
      job_tracker = {state_cache = {uncompressed_cache_weight = ${cacheBytes}}};
    }`
  const pipeline = Pipeline.make("test", {
    computations: parts.flatMap((part) => part.code ?? []),
    streams: parts.flatMap((part) => part.streams ?? []),
  })
  return { pipeline: pipeline as Job["pipeline"], config: Effect.runSync(Config.parse(text)) }
}

export const SHARD = { pipeline: "test", shard: 0 }

export const emit = (output: string, key: string, time: number, value: number): Work =>
  OutputCollector.addMessage(stream(output), { key, time, value })

export const forward = ({ payload }: Message, output = "out"): Work =>
  emit(output, payload.key, payload.time, payload.value)

export const setTimer = (trigger: number, streamId?: string): Work =>
  OutputCollector.addTimer({ trigger: UnixTime.make(trigger), streamId })

/** Gives the key's new total. */
export const addToTotal = Effect.fnUntraced(function* (input: Keyed, amount: number) {
  const state = yield* RuntimeContext.getState(Total, input)
  const total = ((yield* state.getOrDefault).total ?? 0) + amount
  yield* state.set({ total })
  return total
})

export const clearTotal = (input: Keyed): Work =>
  Effect.flatMap(RuntimeContext.getState(Total, input), (state) => state.clear)

/** Emits each key's running total. A value of 0 clears it. */
export const summing = (before: (message: Message) => Work = () => Effect.void): Part =>
  step("sum", {
    states: [Total],
    onMessage: Effect.fnUntraced(function* (message) {
      const { key, time, value } = message.payload
      yield* before(message)
      if (value === 0) return yield* clearTotal(message)
      yield* emit("out", key, time, yield* addToTotal(message, value))
    }),
  })

/** Sets a timer at each message's value. A timer emits its key, its trigger and its event time. */
export const alarm = (timerSpec = "", options: Partial<StepOptions> = {}): Part =>
  step("alarm", {
    spec: `timer_streams = {timer = {${timerSpec}}}`,
    onMessage: ({ payload }) => (payload.value === 0 ? Effect.void : setTimer(payload.value)),
    onTimer: ({ key, trigger, eventTime }) => emit(options.outputs?.[0] ?? "out", key.key, trigger, eventTime),
    ...options,
  })

/** Emits each message with the watermark of its epoch for a value. */
export const watching = (...inputs: Array<string>): Part =>
  step("watch", {
    inputs,
    onMessage: ({ payload }) =>
      Effect.flatMap(RuntimeContext.getEpochInputEventWatermark, (mark) =>
        emit("out", payload.key, payload.time, mark),
      ),
  })

export const range = (count: number): Array<number> => Array.from({ length: count }, (_, index) => index + 1)

/** One row for each letter, with times from 1 and the value 1. */
export const ones = (keys: string): Array<Cell.Row> => [...keys].map((key, index) => [key, index + 1, 1])

export const values = (rows: ReadonlyArray<Cell.Row>): Array<Cell.Cell> => rows.map((row) => row[2])

export const times = (rows: ReadonlyArray<Cell.Row>): Array<Cell.Cell> => rows.map((row) => row[1])

export const sorted = (rows: ReadonlyArray<Cell.Row>): Array<string> => rows.map((row) => row.join(" ")).sort()
