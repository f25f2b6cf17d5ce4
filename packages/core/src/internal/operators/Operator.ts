// What a built-in operator is, and how it becomes a computation.
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type * as Column from "../../Column.ts"
import * as Computation from "../../Computation.ts"
import type { FlowStream } from "../../FlowStreams.ts"
import type { Message, Timer } from "../../Input.ts"
import type * as StateDescriptors from "../../StateDescriptors.ts"
import type { Work } from "../batch/SortedState.ts"
import { expected } from "../failures.ts"
import { OperatorCall } from "./OperatorCall.ts"

export type AnyMessage = Message<string, any, any>

/** Hands a row, with its event time, to whatever follows an operator. */
export type Emit = (call: OperatorCall, row: any, time: number) => void

/** What becomes of a row that an operator cannot take. By default it is a dead letter. */
export type Late<A = unknown> = "drop" | FlowStream<string, A> | undefined

export interface Operator {
  readonly states: ReadonlyArray<StateDescriptors.Any>
  readonly onMessage: (call: OperatorCall, message: AnyMessage) => Work
  readonly onTimer?: ((call: OperatorCall) => Work) | undefined
  /** Set if `onTimer` is there only for `OperatorCall.resume`. */
  readonly onlyResumes?: boolean | undefined
  readonly isPure?: boolean | undefined
  /** Every policy that it may apply. */
  readonly late?: ReadonlyArray<Late> | undefined
  readonly order?: "eventTime" | undefined
  /** With `"wall"`, a row counts under the time at which it is handled, and timers go by that clock. */
  readonly clock?: Computation.Clock | undefined
  readonly notOnFlow?: string | undefined
  readonly needsWholeSeconds?: string | undefined
  readonly needsArrivalOrder?: string | undefined
}

/** Where an operator stands in its pipeline. */
export interface Placement {
  readonly id: string
  readonly inputs: ReadonlyArray<FlowStream>
  readonly outputs: ReadonlyArray<FlowStream>
  readonly key: Column.Columns | undefined
  readonly tables?: Computation.Any["tables"]
  readonly concurrency?: number | undefined
}

const formatTime = (millis: number): string => new Date(millis).toISOString()

/** Applies a policy to the call's row. */
export const refuseRow = (call: OperatorCall, late: Late, reason: string, behindMillis?: number): void => {
  if (late === undefined) call.call.setAside({ reason, behindMillis })
  else if (late !== "drop") call.send(late, (call.keyed as AnyMessage).payload, call.time)
}

/** Applies the policy, and gives `true`, if the watermark has reached `deadline`. */
export const isRefusedAsLate = (call: OperatorCall, late: Late, deadline: number): boolean => {
  const { watermark, time } = call
  if (watermark < deadline) return false
  const reason = `The row is late: its event time is ${formatTime(time)}, and the watermark is at ${formatTime(watermark)}.`
  refuseRow(call, late, reason, watermark - deadline + 1)
  return true
}

/** For an operator that takes rows in the order of their times if they have any, and otherwise as they arrive. */
export const takingInOrder = (isTimed: boolean, late: Late, purpose: string, instead: string): Partial<Operator> =>
  isTimed
    ? {
        order: "eventTime",
        late: [late],
        notOnFlow: `to ${purpose}, it takes rows in event-time order, and Flow gives them as they arrive. Use ${instead}, or an input with no \`time\``,
      }
    : { needsArrivalOrder: "move this step before that one" }

/** For an operator that emits a result for each row, over the rows so far. A late row still counts, when it comes. */
export const emittingInOrder = (isOrdered: boolean): Partial<Operator> =>
  isOrdered
    ? {
        order: "eventTime",
        notOnFlow:
          'it emits its results in event-time order, and Flow gives rows as they arrive. Give it `emit: "arrival"`',
      }
    : {}

export const checkLate = (late: Late): void => {
  if (late !== undefined && late !== "drop" && typeof late?.id !== "string")
    expected('a stream or "drop" in `late`', late)
}

/** The caller knows the errors, the services and the ids of the streams, so the result leaves them open. */
export const toComputation = (
  operator: Operator,
  { id, outputs, ...placement }: Placement,
): Computation.Computation<never, never, never, never> => {
  const {
    states,
    onMessage,
    onTimer,
    onlyResumes,
    isPure,
    late = [],
    order,
    clock = "event",
    notOnFlow,
    needsWholeSeconds,
    needsArrivalOrder,
  } = operator
  late.forEach(checkLate)
  const handle = (message: AnyMessage, now?: number): Effect.Effect<unknown, unknown, unknown> => {
    const call = new OperatorCall(message)
    if (now !== undefined) call.time = now
    return onMessage(call, message) ?? Effect.void
  }
  const computation = Computation.make(id, {
    ...placement,
    outputs: [...new Set([...outputs, ...late.filter((each) => typeof each === "object")])],
    states,
    order,
    // The batch function runs a handler's Effect at once, so these need not put their work off.
    onMessage:
      clock === "wall"
        ? (message: AnyMessage) => Effect.flatMap(Clock.currentTimeMillis, (now) => handle(message, now))
        : (message: AnyMessage) => handle(message),
    onTimer: onTimer && ((timer: Timer<unknown>) => onTimer(new OperatorCall(timer)) ?? Effect.void),
  } as never) as Computation.Computation<never, never, never, never>
  const watches = placement.inputs.map((stream) => stream.id)
  const need =
    clock === "wall" ? ({ timeType: "current_time" } as const) : ({ timeType: "event_time", watches } as const)
  return {
    ...computation,
    isOperator: true,
    onlyResumes,
    isPure,
    timerNeeds: onTimer ? [need] : [],
    setsRowsAside: late.includes(undefined),
    notOnFlow,
    needsWholeSeconds,
    needsArrivalOrder,
  }
}
