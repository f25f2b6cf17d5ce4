/** What goes into the batch function and what comes out, over encoded rows. It is shaped as Flow's companion call is. */
import type { Yson } from "@weir/yson"
import type * as Cause from "effect/Cause"
import type * as Cell from "../../Cell.ts"
import type * as Key from "../../Key.ts"
import type { IdSuffix } from "../../OutputCollector.ts"
import type { TableSchema } from "../../TableSchema.ts"
import type { UnixTime } from "../../UnixTime.ts"

/** A read-only state, with its `join_on`: the `key_schema_override` and the `key_provider_streams`. */
export interface Joiner {
  /** Whether it is one of `state_joiners`, which read internal state. */
  readonly isInternal: boolean
  readonly keySchema?: TableSchema | undefined
  readonly keyProviders?: ReadonlyArray<string> | undefined
}

/** What the spec says about a computation. */
export interface Setup {
  readonly keySchema: TableSchema
  /** For a source computation, its source streams. */
  readonly inputs: ReadonlyMap<string, TableSchema>
  readonly outputs: ReadonlyMap<string, TableSchema>
  readonly timerStreams: ReadonlyArray<string>
  /** The completed `streams_dependency`: for each output and timer stream, whose inputs may add to it. */
  readonly dependencies: ReadonlyMap<string, ReadonlyArray<string>>
  /** The names in `external_state_managers`. */
  readonly managers: ReadonlyArray<string>
  readonly joiners?: ReadonlyMap<string, Joiner> | undefined
  readonly internalStates?: ReadonlyArray<string> | undefined
  /** The full name of the message in each external state that holds protobuf. */
  readonly messageTypes?: ReadonlyMap<string, string> | undefined
  readonly isSource?: boolean | undefined
  readonly parameters: Yson.Dictionary
  readonly dynamicParameters: Yson.Dictionary
}

/** What messages, timers and visits share. A visit has nothing more. */
export interface Input {
  readonly id: string
  readonly streamId: string
  readonly key: Key.Key
  readonly eventTime: UnixTime
  readonly systemTime: UnixTime
}

/** Its `row` has the columns of its stream in `Setup.inputs`. */
export interface Message extends Input {
  readonly row: Cell.Row
}

/** One that is due. The host decides that, and removes it afterwards. */
export interface Timer extends Input {
  readonly trigger: UnixTime
}

/** One state, loaded for every key of the batch. */
export interface LoadedState {
  /** The value columns. Codecs are kept by the identity of this object, so pass the same one each time. */
  readonly schema: TableSchema
  readonly get: (key: Key.Key) => Cell.Row | null
}

/** One batch, with all the state that its handlers may read. */
export interface Request {
  readonly messages: ReadonlyArray<Message>
  readonly timers: ReadonlyArray<Timer>
  readonly visits?: ReadonlyArray<Input> | undefined
  /** A joiner is loaded for the keys that `joinKey` gives. Internal state has `StateDescriptors.internalSchema`. */
  readonly states: ReadonlyMap<string, LoadedState>
  readonly eventWatermarks: ReadonlyMap<string, UnixTime>
  readonly systemWatermarks: ReadonlyMap<string, UnixTime>
  /** Whether to go on with the other inputs after one has failed. By default, only where failures are dead letters. */
  readonly continueAfterFailure?: boolean | undefined
  /** Lowers the timeout of each handler call. */
  readonly timeoutMillis?: number | undefined
}

/** Its `row` has the columns of its stream in `Setup.outputs`, and has been checked. */
export interface OutputMessage {
  readonly streamId: string
  readonly row: Cell.Row
  readonly eventTime: UnixTime
  /** `false` for a source's row that only moves the watermark. */
  readonly distribute: boolean
  readonly idSuffix?: IdSuffix | undefined
}

/** One to be set. Equal ones are not collapsed here. */
export interface OutputTimer {
  readonly streamId: string
  readonly key: Key.Key
  readonly trigger: UnixTime
  readonly eventTime: UnixTime
}

/** Outputs and timers that have the same parents, in the order in which the handler gave them. */
export interface Group {
  readonly parents: ReadonlyArray<Input>
  readonly messages: ReadonlyArray<OutputMessage>
  readonly timers: ReadonlyArray<OutputTimer>
}

/** A failed handler leaves no output, timer or change of state behind. */
export interface Failure<out E> {
  readonly kind: "message" | "timer" | "visit"
  /** Whether the response has a row for it in the computation's dead-letter stream. */
  readonly isInStream?: boolean | undefined
  readonly parents: ReadonlyArray<Input>
  readonly cause: Cause.Cause<E>
}

/** The last value that a batch gave to one key. */
export interface StateChange {
  readonly key: Key.Key
  /** All value cells, or `null` where the row is to be deleted. */
  readonly row: Cell.Row | null
}

/** All that the host must commit together. */
export interface Response<out E> {
  /** In the order of the inputs. An input that gave nothing has no group. */
  readonly groups: ReadonlyArray<Group>
  readonly failures: ReadonlyArray<Failure<E>>
  /** By state, the keys whose value now differs from what was loaded. */
  readonly changes: ReadonlyMap<string, ReadonlyArray<StateChange>>
}
