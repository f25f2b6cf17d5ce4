// What a call is given and what it does, in the same form for the run and for its replay.
import type { Cell, Key } from "@weir/core"
import { Batch, Plan } from "@weir/core/unstable"
import type { EntryWrite } from "./EntryLog.ts"
import { keyText, rowText } from "./text.ts"

/** One key's row of one state. */
export interface StateRow {
  readonly table: Plan.Table
  readonly key: Key.Key
  readonly row: Cell.Row | null
}

/** The tables with one row for each key, without the one for the names of timers, which no handler can reach. */
export const rowTables = ({ tables }: Plan.Step): Array<Plan.Table> =>
  tables.filter(({ stateName, sorted }) => sorted === undefined && !stateName.startsWith("//"))

/** All such rows that the call's handler can reach, as they are now. */
export const statesOf = (step: Plan.Step, { parents, bindings, scope }: Batch.Call): Array<StateRow> =>
  rowTables(step).flatMap((table) =>
    parents.flatMap((input) => {
      const key = Plan.isWritten(table) ? input.key : bindings.joinKey(table.stateName)(input)
      return key === undefined ? [] : [{ table, key, row: scope.states.get(table.stateName)!.slot(key).row }]
    }),
  )

/** The rows of `before` that the call has changed, with their new values. */
export const changesOf = ({ scope }: Batch.Call, before: ReadonlyArray<StateRow>): Array<StateRow> =>
  before.flatMap(({ table, key, row: old }) => {
    if (!Plan.isWritten(table)) return []
    const slots = scope.states.get(table.stateName)!
    const { row } = slots.slot(key)
    return rowText(slots.schema, row) === rowText(slots.schema, old) ? [] : [{ table, key, row }]
  })

const timerChangeText = (change: Batch.Group["timers"][number]): string => {
  const timer = `${change.name === undefined ? "a timer" : `the timer "${change.name}"`} for ${keyText(change.key)}`
  return change.triggerMillis === undefined
    ? `cancels ${timer}`
    : `sets ${timer} in "${change.streamId}" at ${change.triggerMillis} ms, with event time ${change.eventMillis} ms`
}

/** All that a call has done, a line for each thing. */
export const resultText = (
  step: Plan.Step,
  call: Batch.Call,
  changes: ReadonlyArray<StateRow>,
  writes: ReadonlyArray<EntryWrite>,
): Array<string> => [
  ...call.groups.flatMap(({ messages, timers }) => [
    ...messages.map(
      ({ streamId, row, eventMillis }) =>
        `sends ${rowText(step.outputs.get(streamId)!, row)} to "${streamId}", with event time ${eventMillis} ms`,
    ),
    ...timers.map(timerChangeText),
  ]),
  ...(call.cause === undefined ? [] : [`fails: ${Batch.describeCause(call.cause)}`]),
  ...(call.aside === undefined ? [] : [`sets its row aside: ${call.aside.reason}`]),
  ...changes.map(
    ({ table: { stateName }, key, row }) =>
      `sets "${stateName}" of ${keyText(key)} to ${rowText(call.scope.states.get(stateName)!.schema, row)}`,
  ),
  ...writes.map(({ text }) => text),
]
