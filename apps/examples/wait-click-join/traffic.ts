// Made-up traffic for the join, the same for the same options. The demo, the benchmark and the crash tests use it.
import { appendFileSync, writeFileSync } from "node:fs"

export interface TrafficOptions {
  /** Hits and actions together. */
  readonly events: number
  readonly hitsPerSecond: number
  readonly hitsFile: string
  readonly actionsFile: string
}

export interface Traffic {
  readonly hits: number
  readonly actions: number
  /** How many rows the join must give, and how many of those have a click. */
  readonly joined: number
  readonly clicked: number
}

const START = 1_714_215_000
const WINDOW_SECONDS = 10
const HITS_PER_WRITE = 20_000

const seededRandom = (): (() => number) => {
  let state = 1
  return () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647
}

/**
 * Writes two JSON Lines files. 80% of hits are shown within 2 s. 25% are clicked within 12 s, so some clicks miss the
 * window. Actions come up to 9 s out of order, which is within the example's bound.
 */
export const writeTraffic = ({ events, hitsPerSecond, hitsFile, actionsFile }: TrafficOptions): Traffic => {
  const random = seededRandom()
  const below = (limit: number): number => Math.floor(random() * limit)
  const totals = { hits: 0, actions: 0, joined: 0, clicked: 0 }
  const actionsByArrival = new Map<number, Array<string>>()
  let hitLines: Array<string> = []

  const addAction = (id: string, hitTime: number, delay: number, isClick: boolean): void => {
    const arrival = hitTime + delay + below(10)
    const lines = actionsByArrival.get(arrival) ?? []
    lines.push(`{"hit_id":"${id}","hit_time":${hitTime},"action_time":${hitTime + delay},"is_click":${isClick}}\n`)
    actionsByArrival.set(arrival, lines)
    totals.actions++
  }

  const writeBefore = (time: number): void => {
    appendFileSync(hitsFile, hitLines.join(""))
    hitLines = []
    const arrivals = [...actionsByArrival.keys()]
      .filter((arrival) => arrival < time)
      .sort((left, right) => left - right)
    appendFileSync(actionsFile, arrivals.flatMap((arrival) => actionsByArrival.get(arrival)!).join(""))
    for (const arrival of arrivals) actionsByArrival.delete(arrival)
  }

  writeFileSync(hitsFile, "")
  writeFileSync(actionsFile, "")
  const hasRoom = (): boolean => totals.hits + totals.actions < events
  while (hasRoom()) {
    const id = `hit-${totals.hits}`
    const time = START + Math.floor(totals.hits++ / hitsPerSecond)
    hitLines.push(`{"hit_id":"${id}","hit_time":${time},"hit_payload":"item=${below(1000)};position=${below(10)}"}\n`)
    const shown = random() < 0.8 && hasRoom()
    if (shown) addAction(id, time, below(3), false)
    const clickDelay = random() < 0.25 && hasRoom() ? below(13) : undefined
    if (clickDelay !== undefined) addAction(id, time, clickDelay, true)
    if (shown) totals.joined++
    if (shown && clickDelay !== undefined && clickDelay < WINDOW_SECONDS) totals.clicked++
    if (hitLines.length === HITS_PER_WRITE) writeBefore(time)
  }
  writeBefore(Infinity)
  return totals
}
