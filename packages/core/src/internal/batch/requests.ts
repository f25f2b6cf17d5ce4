// Runs a batch that is given whole, as a Flow worker sends it: all messages, then all timers, then all visits.
import * as Effect from "effect/Effect"
import * as StateDescriptors from "../../StateDescriptors.ts"
import { BatchScope } from "./BatchScope.ts"
import type { Bindings } from "./Bindings.ts"
import { runByKey } from "./byKey.ts"
import { Call } from "./Call.ts"
import type { Failure, Group, Input, Kind, Message, Timer } from "./data.ts"
import { deadLetterGroup } from "./deadLetters.ts"
import { runLane } from "./lane.ts"
import { LoadedSlots, type LoadedState, type StateChange } from "./LoadedSlots.ts"
import { Watermarks } from "./Watermarks.ts"

/** One batch, with all the state that its handlers may read. */
export interface Request {
  readonly messages: ReadonlyArray<Message>
  readonly timers: ReadonlyArray<Timer>
  readonly visits?: ReadonlyArray<Input> | undefined
  /** A joiner is loaded for the keys that `joinKey` gives. Internal state has `StateDescriptors.internalSchema`. */
  readonly states: ReadonlyMap<string, LoadedState>
  /** In milliseconds, by stream. */
  readonly eventWatermarks: ReadonlyMap<string, number>
  /** Either empty, or for the same streams. */
  readonly systemWatermarks: ReadonlyMap<string, number>
  /** Whether to go on with the other inputs after one has failed. By default, only where failures are dead letters. */
  readonly continueAfterFailure?: boolean | undefined
  /** Lowers the timeout of each handler call. */
  readonly timeoutMillis?: number | undefined
}

/** All that the host must commit together. */
export interface Response<out E> {
  /** In the order of the inputs. An input that gave nothing has no group. */
  readonly groups: ReadonlyArray<Group>
  readonly failures: ReadonlyArray<Failure<E>>
  /** By state, the keys whose value now differs from what was loaded. */
  readonly changes: ReadonlyMap<string, ReadonlyArray<StateChange>>
}

const ABSENT_INTERNAL_STATE: LoadedState = { schema: StateDescriptors.internalSchema, get: () => null }

/** Gives the calls in the order of the inputs. Unless `goesOn`, they end with the first one that has failed. */
const runInputs = (
  scope: BatchScope,
  kind: Kind,
  inputs: ReadonlyArray<Input>,
  watermarks: Watermarks,
  goesOn: boolean,
): Effect.Effect<Array<Call>, never, unknown> => {
  const { takesList } = scope.bindings.handler(kind)
  const { concurrency } = scope.bindings.computation
  const calls: Array<Call> = []
  let limit = inputs.length

  if (takesList || concurrency === 1) {
    let next = 0
    const running = runLane({
      next: () =>
        next < limit
          ? new Call(scope, kind, inputs.slice(next, (next += takesList ? limit : 1)), watermarks)
          : undefined,
      done: (call) => {
        calls.push(call)
        if (call.cause !== undefined && !goesOn) limit = 0
      },
    })
    return Effect.as(running, calls)
  }

  // Calls before a failure still run, so that the first failure is the same however the calls interleave.
  const running = runByKey(
    {
      keys: inputs.map(({ key }) => key),
      next: (index) => (index < limit ? new Call(scope, kind, [inputs[index]], watermarks) : undefined),
      done: (index, call) => {
        calls[index] = call
        if (call.cause !== undefined && !goesOn) limit = Math.min(limit, index + 1)
      },
    },
    concurrency,
  )
  return Effect.map(running, () => {
    for (const call of calls.splice(limit).reverse()) call?.undo()
    return calls
  })
}

export const runRequest = Effect.fnUntraced(function* (
  bindings: Bindings,
  request: Request,
): Effect.fn.Return<Response<unknown>, never, unknown> {
  const { eventWatermarks, systemWatermarks, messages, timers, visits = [] } = request
  const streamIds = [...eventWatermarks.keys()]
  const systemMillis = streamIds.flatMap((id) => systemWatermarks.get(id) ?? [])
  const watermarks = new Watermarks(streamIds, [...eventWatermarks.values()], systemMillis)
  // A Flow worker leaves out an internal state that has nothing for the batch.
  const absent = (bindings.setup.internalStates ?? []).map((name) => [name, ABSENT_INTERNAL_STATE] as const)
  const states = new Map([...absent, ...request.states].map(([name, loaded]) => [name, new LoadedSlots(loaded)]))
  const scope = new BatchScope(bindings, states, request)
  const goesOn = request.continueAfterFailure ?? Boolean(bindings.computation.failurePolicy?.deadLetter)

  const groups: Array<Group> = []
  const letters: Array<Group> = []
  const failures: Array<Failure<unknown>> = []
  for (const [kind, inputs] of [
    ["message", messages],
    ["timer", timers],
    ["visit", visits],
  ] as const) {
    if (failures.length > 0 && !goesOn) break
    for (const call of yield* runInputs(scope, kind, inputs, watermarks, goesOn)) {
      for (const group of call.groups) groups.push(group)
      if (call.cause === undefined) continue
      const failure = { kind, parents: call.parents, cause: call.cause }
      const letter = deadLetterGroup(bindings, failure)
      if (letter !== undefined) letters.push(letter)
      failures.push({ ...failure, isInStream: letter !== undefined })
    }
  }
  const changes = new Map([...states].map(([name, slots]) => [name, slots.changes()]))
  return { groups: [...groups, ...letters], failures, changes }
})
