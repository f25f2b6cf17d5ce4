import * as Column from "../Column.ts"
import type { FlowStream } from "../FlowStreams.ts"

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
