// The data of a computation, which `Computation` and `FailurePolicy` make and export, and which a plan holds.
import type * as Duration from "effect/Duration"
import type * as Effect from "effect/Effect"
import type * as Schedule from "effect/Schedule"
import type * as Schema from "effect/Schema"
import type * as Column from "../Column.ts"
import type { HandlerTimeout, IllegalArgument, IllegalState, UnsupportedOperation } from "../Errors.ts"
import type { FlowStream } from "../FlowStreams.ts"
import type { Message, Timer, Visit } from "../Input.ts"
import type { OutputCollector } from "../OutputCollector.ts"
import type { RuntimeContext } from "../RuntimeContext.ts"
import type * as StateDescriptors from "../StateDescriptors.ts"
import type { DeadLetterStream } from "./deadLetterStream.ts"
import type { Settings } from "./settings.ts"

/** The errors that any handler may fail with. */
export type UsageError = IllegalArgument | IllegalState | UnsupportedOperation | HandlerTimeout

export type NonEmpty<A> = readonly [A, ...Array<A>]

type Handler<In, E, R> = (
  input: In,
  settings: Settings,
) => Effect.Effect<unknown, E | UsageError, R | RuntimeContext | OutputCollector>

/** The timers that windows or an expiring state rely on. The pipeline is checked for them before the first message. */
export interface TimerNeed {
  /** Unset where the computation itself has the need. */
  readonly state?: string | undefined
  readonly timeType: "event_time" | "current_time"
  /** Unset where it takes the only timer stream. */
  readonly streamId?: string | undefined
  /** The inputs whose watermarks the timers must wait for. */
  readonly watches?: ReadonlyArray<string> | undefined
}

/** Where a read-only state comes from, and how it is looked up. */
export interface JoinedTable {
  /** By default `//PIPELINE/STATE`, which is also where a state of the same name is written by default. */
  readonly path?: string | undefined
  /** The YTsaurus cluster that has the table, if it is not the store's own. */
  readonly cluster?: string | undefined
  /** The columns of an input by which to look a row up. By default, the computation's `key`. */
  readonly joinOn?: Column.Columns | undefined
  /** For how long a row that was looked up may be used again. By default it is read anew for each batch. */
  readonly cache?: Duration.Input | undefined
  /** The same for a key that has no row. By default, as `cache`. */
  readonly cacheMisses?: Duration.Input | undefined
  /** For `internalReadOnly`: the computation whose state is read. It is needed only if several have that state. */
  readonly computation?: string | undefined
}

/** What makes a timer due: the watermark of the computation's inputs, or the wall clock. */
export type Clock = "event" | "wall"

/** A periodic pass that calls `onVisit` for each stored key. */
export interface Visitor<out S = StateDescriptors.Any> {
  /** From the start of one pass to the start of the next. */
  readonly every: Duration.Input
  /** The states whose keys are visited. By default, all that the computation writes. */
  readonly states?: ReadonlyArray<S> | undefined
  /** With `false`, passes go on after the input has ended, and so does the run. */
  readonly finite?: boolean | undefined
  /** Whether one more pass is made once the input is complete. By default it is. */
  readonly fullFinalPass?: boolean | undefined
}

export type Values<P = Record<string, unknown>> = { readonly [Name in keyof P]?: unknown }

/** With nothing set there is no retry, and the first failure stops the run. */
export interface FailurePolicy {
  /** Calls the handler again while this goes on. Its input is what the handler failed with, or threw. */
  readonly retry?: Schedule.Schedule<unknown, any> | undefined
  /**
   * After any retries, sets the input aside and goes on. Without it, the run stops. Weir's engine keeps dead letters in
   * its store. A stream gets them too, and is the only way to have them on a Flow cluster.
   */
  readonly deadLetter?: boolean | DeadLetterStream | undefined
  /** A call that waits for longer fails with `HandlerTimeout`. By default, one minute. */
  readonly timeout?: Duration.Input | undefined
}

/** What gives the stored state of a built-in operator its meaning. The store remembers it, and a run compares. */
export interface Definition {
  /** Such as `window`. */
  readonly operator: string
  /** A number is a duration in milliseconds. An option that is not set is left out. */
  readonly options: Readonly<Record<string, string | number>>
  /** By name, what each computes, such as `sum(amount)`. */
  readonly aggregates?: Readonly<Record<string, string>> | undefined
  /** The aggregates that have no result for a window in which they have seen no row. */
  readonly aggregatesNeedingRows?: ReadonlyArray<string> | undefined
}

/** `E` and `R` are the handlers' own errors and services. `In` and `Out` are the ids of its streams. */
export interface Computation<
  out E = never,
  out R = never,
  out In extends string = string,
  out Out extends string = string,
> {
  readonly id: string
  readonly inputs: ReadonlyArray<FlowStream<In>>
  readonly outputs: ReadonlyArray<FlowStream<Out>>
  readonly states: ReadonlyArray<StateDescriptors.Any>
  readonly key: Column.Columns | undefined
  readonly hashKey?: boolean | undefined
  readonly tables?: Readonly<Record<string, string | JoinedTable | undefined>> | undefined
  readonly timers?: Readonly<Record<string, Clock>> | undefined
  readonly visitors?: Readonly<Record<string, Visitor>> | undefined
  readonly dependsOn?: Readonly<Record<string, ReadonlyArray<string> | undefined>> | undefined
  readonly parameterValues?: Values | undefined
  readonly dynamicParameterValues?: Values | undefined
  readonly parameters: Schema.Decoder<unknown> | undefined
  readonly dynamicParameters: Schema.Decoder<unknown> | undefined
  readonly onMessage: Handler<Message<string, unknown, unknown>, E, R> | undefined
  readonly onTimer: Handler<Timer<unknown>, E, R> | undefined
  readonly onVisit: Handler<Visit<unknown>, E, R> | undefined
  readonly onMessages: Handler<NonEmpty<Message<string, unknown, unknown>>, E, R> | undefined
  readonly onTimers: Handler<NonEmpty<Timer<unknown>>, E, R> | undefined
  readonly onVisits: Handler<NonEmpty<Visit<unknown>>, E, R> | undefined
  readonly concurrency: number
  readonly order?: "eventTime" | undefined
  readonly namedTimers?: boolean | undefined
  /** Set by `FailurePolicy.apply`. */
  readonly failurePolicy?: FailurePolicy | undefined
  /** Set by a step whose row handler may make dead letters with `Call.setAside`. */
  readonly setsRowsAside?: boolean | undefined
  /** Set by a built-in operator, whose handlers reach their call through their input, and so need no services. */
  readonly isOperator?: boolean | undefined
  /** Set by a built-in operator that keeps nothing and runs only plain functions, so its calls may run in any order. */
  readonly isPure?: boolean | undefined
  /** Set by a built-in operator whose timers only go on with long work, and so wait for no time. */
  readonly onlyResumes?: boolean | undefined
  /** Set by a built-in operator whose results would differ on a Flow cluster: why, and what to do, with no full stop. */
  readonly notOnFlow?: string | undefined
  /** As `notOnFlow`, but it applies only if the event times of its rows may have fractions of a second. */
  readonly needsWholeSeconds?: string | undefined
  /** Set by a built-in operator whose results depend on the order in which rows arrive: what would avoid that. */
  readonly needsArrivalOrder?: string | undefined
  /** Set for a step of a `DataStream` that has no key: whether Flow may spread its rows, or has to keep their order. */
  readonly partitioning?: "spread" | "single" | undefined
  /**
   * Set by a step of a `DataStream` whose key does not split state. It has one state for `"all"` rows, or `"none"` of its
   * own, and then its key only spreads its calls or names a row to look up.
   */
  readonly stateByKey?: "all" | "none" | undefined
  readonly definition?: Definition | undefined
  readonly timerNeeds?: ReadonlyArray<TimerNeed> | undefined
}

/** A computation with whatever errors and services. */
export type Any = Computation<unknown, unknown>
