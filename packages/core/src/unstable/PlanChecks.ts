/** Checks that apply to a plan whichever way it was written. */
import * as TableSchema from "../TableSchema.ts"
import * as Plan from "./Plan.ts"
import * as RowCodec from "./RowCodec.ts"

/** Why a table that exists cannot hold its state. */
export const checkTable = (table: Plan.Table, actual: TableSchema.TableSchema): Array<Plan.Problem> => {
  const key = TableSchema.keyOf(actual)
  const values = TableSchema.valuesOf(actual)
  const subject = `The table ${table.path}`
  const messages: Array<string> = []
  if (!TableSchema.sameColumns(key, table.key)) {
    const use = table.joinOn?.key ? "joins it by" : "is keyed by"
    messages.push(
      `${subject} has the key ${TableSchema.format(key)}, but "${table.computationId}" ${use} ${TableSchema.format(table.key)}. They must be the same.`,
    )
  }
  if (values.columns.length === 0) messages.push(`${subject} has no column besides its key.`)
  if (table.values !== undefined) {
    const state = `the state ${JSON.stringify(table.stateName)} of "${table.computationId}"`
    for (const each of RowCodec.mismatches(table.values.columns, values))
      messages.push(`${subject} does not fit ${state}. ${each}`)
    const missing = RowCodec.unfilled(values, table.values)
    if (missing.length > 0 && Plan.isWritten(table))
      messages.push(`${subject} requires ${missing.join(", ")}, which ${state} does not have.`)
  }
  return messages.map((message) => ({ place: { part: "table", table }, message }))
}
