// Sends failed inputs to a computation's dead-letter stream.
import * as Cell from "../../Cell.ts"
import * as Column from "../../Column.ts"
import type { FlowStream } from "../../FlowStreams.ts"
import * as Key from "../../Key.ts"
import type { Bindings } from "./Bindings.ts"
import type { Failure, Group, Input, Message, Timer } from "./data.ts"
import { describeCause } from "./explain.ts"

export const DEAD_LETTER_COLUMNS = {
  computation_id: Column.String.required,
  /** `message`, `timer` or `visit`. */
  kind: Column.String.required,
  stream_id: Column.String.required,
  message_id: Column.String.required,
  /** For people, as in `(user="u1")`. */
  key: Column.String.required,
  /** A message's row, as a map. */
  payload: Column.Yson,
  event_time: Column.UnixTime.required,
  trigger: Column.UnixTime,
  error: Column.String.required,
}

/** Has a row for each failed input, with its key, payload and error. */
export type DeadLetterStream<Id extends string = string> = FlowStream<Id, Column.Row<typeof DEAD_LETTER_COLUMNS>>

const LONGEST_ERROR = 10_000

const payloadOf = ({ setup }: Bindings, { streamId, row }: Message): Map<string, unknown> =>
  new Map(setup.inputs.get(streamId)!.columns.map(({ name, type }, index) => [name, Cell.toYson(type)(row[index])]))

/** Gives nothing if the spec does not let the input's stream feed this one, or the letter does not fit it. */
export const deadLetterGroup = (
  bindings: Bindings,
  computationId: string,
  stream: DeadLetterStream,
  { parents, kind, cause }: Failure<unknown>,
): Group | undefined => {
  const [input] = parents as [Input]
  if (!bindings.setup.dependencies.get(stream.id)?.includes(input.streamId)) return undefined
  const { streamId, eventTime } = input
  try {
    const row = bindings.output(stream).encode({
      computation_id: computationId,
      kind,
      stream_id: streamId,
      message_id: input.id,
      key: Key.format(input.key),
      payload: kind === "message" ? payloadOf(bindings, input as Message) : null,
      event_time: eventTime,
      trigger: kind === "timer" ? (input as Timer).trigger : null,
      error: describeCause(cause).slice(0, LONGEST_ERROR).toWellFormed(),
    })
    return { parents, messages: [{ streamId: stream.id, row, eventTime, distribute: true }], timers: [] }
  } catch {
    // The host then treats the failure as one that no stream has taken.
    return undefined
  }
}
