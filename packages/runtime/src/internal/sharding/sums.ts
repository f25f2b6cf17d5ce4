// An instance's figures, from those of its shards.
import type { WaitingTimers } from "../run/timerReports.ts"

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
