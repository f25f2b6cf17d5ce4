import { type Cell, IllegalArgument, TableSchema, UnixTime } from "@weir/core"
import type { Plan } from "@weir/core/unstable"

/** Gives an output row's event time. Throws `IllegalArgument`, naming the column. */
export type Assigner = (row: Cell.Row, inherited: UnixTime.UnixTime, systemTime: UnixTime.UnixTime) => UnixTime.UnixTime

const READERS: Record<Plan.EventTime["format"], (cell: never) => UnixTime.UnixTime> = {
  seconds: UnixTime.make,
  milliseconds: UnixTime.fromMillis,
  microseconds: (cell) => UnixTime.fromMillis(Math.floor(Number(cell) / 1000)),
  iso8601: UnixTime.parse,
}

export const makeAssigner = (step: Plan.Step, schema: TableSchema.TableSchema): Assigner => {
  const { eventTime, capsEventTime: limited } = step
  const limit = (time: UnixTime.UnixTime, systemTime: UnixTime.UnixTime): UnixTime.UnixTime =>
    limited && time > systemTime ? systemTime : time
  if (eventTime === undefined) return (_, inherited, systemTime) => limit(inherited, systemTime)

  const [column] = eventTime.path
  const position = TableSchema.indexOf(schema, column)
  const read = READERS[eventTime.format]
  const refuse = (why: string): never => {
    throw new IllegalArgument({ message: `Column ${JSON.stringify(column)}, the event time: ${why}` })
  }
  return (row, _, systemTime) => {
    const cell = row[position]
    let time = UnixTime.zero
    try {
      if (cell !== null) time = read(cell as never)
    } catch (error) {
      refuse((error as Error).message)
    }
    // Taking the present for a missing time would move the watermark there, and make all other rows late.
    return time === 0 ? refuse(cell === null ? "it has no value" : "0 stands for no time") : limit(time, systemTime)
  }
}
