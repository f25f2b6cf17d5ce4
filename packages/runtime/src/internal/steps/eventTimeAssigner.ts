import type { Cell, TableSchema, UnixTime } from "@weir/core"
import { EventTime, type Plan } from "@weir/core/unstable"

/** Gives an output row's event time. Throws `IllegalArgument`, naming the column. */
export type Assigner = (row: Cell.Row, inherited: UnixTime.UnixTime, systemTime: UnixTime.UnixTime) => UnixTime.UnixTime

export const makeAssigner = ({ eventTime, capsEventTime }: Plan.Step, schema: TableSchema.TableSchema): Assigner => {
  const read = eventTime && EventTime.reader(eventTime, schema)
  return (row, inherited, systemTime) => {
    const time = read ? (Math.max(1, Math.floor(read(row) / 1000)) as UnixTime.UnixTime) : inherited
    return capsEventTime && time > systemTime ? systemTime : time
  }
}
