// One key's state of any kind, for one batch.
import { expect } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import {
  type Cell,
  type InternalStateAccessor,
  RuntimeContext,
  type StateDescriptors,
  type TableSchema,
} from "../src/index.ts"
import { type Batch, StateCodec } from "../src/unstable.ts"
import { event, type EventMessage, type Given, handling, outcomeOf, prepare, request } from "./batches.ts"

/** The spec that declares the state in the section of its kind, and nothing else. */
export const declaring = ({ kind, name, messageType }: StateDescriptors.Any): Partial<Batch.Setup> => ({
  managers: kind === "external" ? [name] : [],
  internalStates: kind === "internal" ? [name] : [],
  joiners: new Map(kind.startsWith("joined") ? [[name, { isInternal: kind === "joinedInternal" }]] : []),
  messageTypes: new Map(messageType ? [[name, messageType.typeName]] : []),
})

/** With every operation, as an untyped program sees it. */
export type Handler = (
  state: InternalStateAccessor<any>,
  message: EventMessage,
) => Generator<Effect.Effect<unknown, unknown, unknown>, unknown, any>

export interface Start extends Given {
  /** What every key holds, as a value or as cells. */
  readonly value?: unknown
  readonly row?: Cell.Row
}

export interface Ending {
  readonly returned: ReadonlyArray<unknown>
  /** The values that were written, with `null` for a deleted one. */
  readonly written: ReadonlyArray<unknown>
  readonly failures: ReadonlyArray<string>
}

/** Calls each handler for one message of the key `a`, all in one batch. */
export const withState = async (
  descriptor: StateDescriptors.Any,
  start: Start,
  ...handlers: Array<Handler>
): Promise<Ending> => {
  const schema: TableSchema.TableSchema | undefined = start.table ?? descriptor.schema
  const codec = schema && StateCodec.make(descriptor, schema)
  const row = start.row ?? (start.value === undefined ? null : codec!.encode(start.value, null))
  const returned: Array<unknown> = []
  const computation = handling(function* (message) {
    const state = yield* RuntimeContext.getState(descriptor, message)
    returned.push(yield* handlers[message.payload.amount! - 1](state as InternalStateAccessor<unknown>, message))
  })
  const batch = request({
    messages: handlers.map((_, index) => event("a", index + 1)),
    states: new Map(schema ? [[descriptor.name, { schema, get: () => row }]] : []),
    continueAfterFailure: true,
    ...start,
  })
  const response = await Effect.runPromise(prepare(computation, { ...declaring(descriptor), ...start.setup })(batch))
  const written = (response.changes.get(descriptor.name) ?? []).map((change) => change.row && codec!.decode(change.row))
  return { returned, written, failures: outcomeOf(response).failures }
}

export const ending = (parts: Partial<Ending>): Ending => ({
  returned: [undefined],
  written: [],
  failures: [],
  ...parts,
})

/** Returns the value, or `null`. */
export const reading: Handler = function* (state) {
  return Option.getOrNull(yield* state.get)
}

export const defaulting: Handler = function* (state) {
  return yield* state.getOrDefault
}

export const setting = (value: unknown): Handler =>
  function* (state) {
    yield* state.set(value)
  }

export const clearing: Handler = function* (state) {
  yield* state.clear
}

/** The ending of one handler that fails so, at a place that names the computation and the state. */
export const failing = (error: string, { name }: StateDescriptors.Any, text: string): Ending => {
  const pattern = new RegExp(`^a1: ${error}: Computation "count", state "${name}"[^]*${text}`)
  return { returned: [], written: [], failures: [expect.stringMatching(pattern)] }
}
