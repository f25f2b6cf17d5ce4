// Exact text forms, which serve both to compare and to report.
import { Batch, type Cell, type TableSchema } from "@weir/core"
import type { Plan } from "@weir/spec"

const cellText = (cell: Cell.Cell): string =>
  typeof cell === "string" ? JSON.stringify(cell) : Object.is(cell, -0) ? "-0" : String(cell)

export const rowText = ({ columns }: TableSchema.TableSchema, row: Cell.Row | null): string =>
  row === null ? "no row" : `(${row.map((cell, index) => `${columns[index].name}=${cellText(cell)}`).join(", ")})`

export const keyText = ({ layout, plain }: Batch.Input["key"]): string => rowText(layout.plainSchema, plain)

/** What an input is, whenever and in whichever batch it comes. */
export const inputText = ({ setup }: Plan.Step, input: Batch.Input | Batch.Message | Batch.Timer): string =>
  "row" in input
    ? `message ${rowText(setup.inputs.get(input.streamId)!, input.row)} of "${input.streamId}"`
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
        `sends ${rowText(step.setup.outputs.get(streamId)!, row)} to "${streamId}", with event time ${eventTime}`,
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

const MOST_SHOWN = 3

/** The lines of `lines` that `others` lacks, with repeats counted. */
const without = (lines: ReadonlyArray<string>, others: ReadonlyArray<string>): Array<string> => {
  const counts = new Map<string, number>()
  for (const line of others) counts.set(line, (counts.get(line) ?? 0) + 1)
  return lines.filter((line) => {
    const count = counts.get(line) ?? 0
    counts.set(line, count - 1)
    return count <= 0
  })
}

const listed = (label: string, lines: ReadonlyArray<string>): Array<string> => [
  ...lines.slice(0, MOST_SHOWN).map((line) => `  ${label}: ${line}`),
  ...(lines.length > MOST_SHOWN ? [`  ${label}: ${lines.length - MOST_SHOWN} more`] : []),
]

/** What each side alone has, or nothing if they agree. */
export const difference = (
  [leftName, left]: readonly [string, ReadonlyArray<string>],
  [rightName, right]: readonly [string, ReadonlyArray<string>],
  { inOrder }: { readonly inOrder: boolean },
): string | undefined => {
  const at = left.findIndex((line, index) => line !== right[index])
  if (at < 0 && left.length === right.length) return undefined
  const lines = [
    ...listed(`only ${leftName}`, without(left, right)),
    ...listed(`only ${rightName}`, without(right, left)),
  ]
  if (lines.length > 0) return lines.join("\n")
  return inOrder
    ? `  number ${at + 1} ${leftName}: ${left[at]}\n  number ${at + 1} ${rightName}: ${right[at]}`
    : undefined
}
