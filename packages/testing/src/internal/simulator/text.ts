// Exact text forms, which serve both to compare and to report.
import type { Cell, TableSchema } from "@weir/core"
import { Batch, type Plan } from "@weir/core/unstable"

const cellText = (cell: Cell.Cell): string =>
  typeof cell === "string" ? JSON.stringify(cell) : Object.is(cell, -0) ? "-0" : String(cell)

export const rowText = ({ columns }: TableSchema.TableSchema, row: Cell.Row | null): string =>
  row === null ? "no row" : `(${row.map((cell, index) => `${columns[index].name}=${cellText(cell)}`).join(", ")})`

export const keyText = ({ layout, plain }: Batch.Input["key"]): string => rowText(layout.plainSchema, plain)

/** What an input is, whenever and in whichever batch it comes. */
export const inputText = ({ inputs }: Plan.Step, input: Batch.Input | Batch.Message | Batch.Timer): string =>
  "row" in input
    ? `message ${rowText(inputs.get(input.streamId)!, input.row)} of "${input.streamId}"`
    : "trigger" in input
      ? `timer "${input.streamId}" for ${keyText(input.key)} at ${input.trigger}`
      : `visit "${input.streamId}" to ${keyText(input.key)}`

/** All that a batch has done, a line for each thing. */
export const responseText = (
  step: Plan.Step,
  { states }: Batch.Request,
  { groups, failures, changes }: Batch.Response<unknown>,
): Array<string> => [
  ...groups.flatMap(({ messages, timers }) => [
    ...messages.map(
      ({ streamId, row, eventTime }) =>
        `sends ${rowText(step.outputs.get(streamId)!, row)} to "${streamId}", with event time ${eventTime}`,
    ),
    ...timers.map(
      (timer) => `sets a timer for ${keyText(timer.key)} at ${timer.trigger}, event time ${timer.eventTime}`,
    ),
  ]),
  ...failures.map(({ parents, cause }) => `fails on the ${inputText(step, parents[0])}: ${Batch.describeCause(cause)}`),
  ...[...changes].flatMap(([name, rows]) =>
    rows.map(({ key, row }) => `sets "${name}" of ${keyText(key)} to ${rowText(states.get(name)!.schema, row)}`),
  ),
]
