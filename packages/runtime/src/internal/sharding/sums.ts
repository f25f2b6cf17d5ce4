// An instance's figures, from those of its shards.
import type { Progress } from "../run/Tally.ts"
import type { WaitingTimers } from "../run/timerReports.ts"

export const sumProgress = (parts: ReadonlyArray<Progress>): Progress => {
  const sum = (field: Exclude<keyof Progress, "streams">): number =>
    parts.reduce((total, part) => total + part[field], 0)
  const streams = new Map<string, number>()
  for (const part of parts) for (const [id, sent] of part.streams) streams.set(id, (streams.get(id) ?? 0) + sent)
  return {
    epochs: sum("epochs"),
    commits: sum("commits"),
    rowsRead: sum("rowsRead"),
    streams,
    timersFired: sum("timersFired"),
    lateMessages: sum("lateMessages"),
    deadLetters: sum("deadLetters"),
    replayed: sum("replayed"),
  }
}

export const sumTimers = (parts: ReadonlyArray<WaitingTimers>): Array<WaitingTimers> => {
  const sums = new Map<string, WaitingTimers>()
  for (const part of parts) {
    const name = `${part.computationId}/${part.streamId}`
    const sum = sums.get(name)
    const earlier = sum !== undefined && sum.nextTrigger < part.nextTrigger ? sum : part
    sums.set(name, { ...earlier, count: part.count + (sum?.count ?? 0) })
  }
  return [...sums.values()]
}
