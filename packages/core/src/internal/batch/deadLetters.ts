// Sends inputs that have failed, or were set aside, to a computation's dead-letter stream.
import * as Cell from "../../Cell.ts"
import * as Key from "../../Key.ts"
import * as UnixTime from "../../UnixTime.ts"
import type { DeadLetterStream } from "../deadLetterStream.ts"
import type { Bindings } from "./Bindings.ts"
import type { Failure, Group, Input, Kind, Message, OutputMessage, Timer } from "./data.ts"
import { describeCause } from "./explain.ts"

const LONGEST_ERROR = 10_000

const payloadOf = ({ setup }: Bindings, { streamId, row }: Message): Map<string, unknown> =>
  new Map(setup.inputs.get(streamId)!.columns.map(({ name, type }, index) => [name, Cell.toYson(type)(row[index])]))

/** Gives nothing if the input's stream may not feed that stream. Throws if the letter does not fit it. */
export const deadLetterMessage = (
  bindings: Bindings,
  stream: DeadLetterStream,
  kind: Kind,
  input: Input,
  error: string,
): OutputMessage | undefined => {
  const { streamId, eventMillis } = input
  if (!bindings.setup.dependencies.get(stream.id)?.includes(streamId)) return undefined
  const row = bindings.output(stream).encode({
    computation_id: bindings.computation.id,
    kind,
    stream_id: streamId,
    message_id: input.id,
    key: Key.format(input.key),
    payload: kind === "message" ? payloadOf(bindings, input as Message) : null,
    event_time: UnixTime.fromMillis(eventMillis),
    trigger: kind === "timer" ? UnixTime.fromMillis((input as Timer).triggerMillis) : null,
    error: error.slice(0, LONGEST_ERROR).toWellFormed(),
  })
  return { streamId: stream.id, row, eventMillis, distribute: true }
}

/** Gives nothing if the policy has no such stream, the input's stream may not feed it, or the letter does not fit it. */
export const deadLetterGroup = (bindings: Bindings, { parents, kind, cause }: Failure<unknown>): Group | undefined => {
  const stream = bindings.computation.failurePolicy?.deadLetter
  if (typeof stream !== "object") return undefined
  try {
    const message = deadLetterMessage(bindings, stream, kind, parents[0], describeCause(cause))
    return message && { parents, messages: [message], timers: [] }
  } catch {
    // The host then treats the failure as one that no stream has taken.
    return undefined
  }
}
