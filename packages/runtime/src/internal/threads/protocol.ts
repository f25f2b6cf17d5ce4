// What crosses between the main thread and a handler thread. Tasks and answers are tuples, since `postMessage` would
// copy the names of an object's fields with each of them.
import type { Cell, TableSchema } from "@weir/core"
import type { Batch } from "@weir/core/unstable"
import type * as LogLevel from "effect/LogLevel"
import type { MetricUpdate } from "./metrics.ts"
import type { LoggedValue } from "./loggedValues.ts"

export interface ThreadData {
  /** The URL of the module that exports the pipeline, and the name of that export. */
  readonly module: string
  readonly exportName: string
  /** The config as YSON. */
  readonly config: string | undefined
  readonly logLevel: LogLevel.LogLevel
}

/** One row for each of a job's states. */
export type StateRows = ReadonlyArray<Cell.Row | null>

/** One call to make. Tasks of one `chain` have one key, and each starts from the state that the one before has left. */
export type Task = readonly [
  chain: number,
  kind: Batch.Kind,
  id: string,
  streamId: string,
  key: Cell.Row,
  eventMillis: number,
  systemMillis: number,
  isLate: boolean | undefined,
  row: Cell.Row | undefined,
  triggerMillis: number | undefined,
  timerName: string | undefined,
  states: StateRows,
  eventWatermarks: ReadonlyArray<number>,
  systemWatermarks: ReadonlyArray<number>,
  dueThrough: ReadonlyArray<number>,
]

export interface Job {
  readonly id: number
  readonly stepId: string
  readonly states: ReadonlyArray<{
    readonly name: string
    readonly schema: TableSchema.TableSchema
    readonly isWritten: boolean
  }>
  /** The streams that the watermarks are of. */
  readonly streamIds: ReadonlyArray<string>
  readonly tasks: ReadonlyArray<Task>
  /** The thread ends the job early once its answers are this large. */
  readonly maxBytes: number
  /** Shared memory, which the main thread sets to 1 when it needs no more answers. */
  readonly isCancelled: Int32Array
}

type SentMessage = readonly [streamId: string, row: Cell.Row, eventMillis: number]

/** A cancellation has only a name. */
type TimerChange = readonly [name: string | undefined, streamId?: string, triggerMillis?: number, eventMillis?: number]

/** What a call has done. It is `null` if the call has failed or was not made, so that the main thread has to make it. */
export type Answer =
  | readonly [
      states: StateRows,
      messages: ReadonlyArray<SentMessage>,
      timers: ReadonlyArray<TimerChange>,
      watermarksSeen: Batch.Call["watermarksSeen"],
      metrics: ReadonlyArray<MetricUpdate> | undefined,
    ]
  | null

/** The answers to a job's next tasks. */
export interface Answers {
  readonly type: "answers"
  readonly jobId: number
  readonly answers: ReadonlyArray<Answer>
  /** The mean time of the job's calls so far. */
  readonly callMillis: number
  readonly isLast: boolean
}

export interface LogEntry {
  readonly type: "log"
  readonly level: LogLevel.Severity
  readonly message: ReadonlyArray<LoggedValue>
  readonly annotations: Record<string, LoggedValue>
  readonly spans: ReadonlyArray<[label: string, elapsedMillis: number]>
}

export type Request = Job | "close"

export type Reply = Answers | LogEntry | { readonly type: "ready" }

/** A thread holds answers back for at most this long after a call, since each message to the main thread has its cost. */
export const ANSWER_MILLIS = 0.5
