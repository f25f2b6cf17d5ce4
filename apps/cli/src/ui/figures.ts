// What the page shows of a status.
import { Status } from "@weir/runtime"
import type { Graph } from "../graph/Graph.ts"
import { activityOf } from "./activity.ts"
import { type History, rowsRead } from "./History.ts"
import type { Input, Live } from "./protocol.ts"

export type Figures = Omit<Live, "pipeline" | "store" | "phase" | "graph">

const MAX_INPUTS = 12

export const NO_FIGURES: Figures = {
  activity: {},
  samples: [],
  totals: { rowsRead: 0, commits: 0, timersFired: 0, lateMessages: 0, deadLettered: 0 },
  timers: [],
  inputs: [],
  inputCount: 0,
  tables: [],
}

const holderOf = ({ heldBy }: Status.Timers): Status.Partition | undefined =>
  heldBy?.kind === "partition" ? heldBy.partition : undefined

const identity = ({ computationId, sourceId, shard, id }: Status.Partition): string =>
  JSON.stringify([computationId, sourceId, shard, id])

/** Picks the most important entries and keeps their order, so that the page's rows do not jump about. */
const inputsOf = ({ partitions, timers }: Status.Status): Array<Input> => {
  const holders = new Set(timers.flatMap((each) => holderOf(each) ?? []).map(identity))
  const inputs = partitions.map((partition): Input => {
    const { name, computationId: computation, state, watermark, unread } = partition
    return { name, computation, state, watermark, unread, holds: holders.has(identity(partition)) }
  })
  const rank = ({ holds, state, watermark }: Input): number =>
    holds ? -1 : state === "closed" ? Number.MAX_VALUE : (watermark ?? 0)
  const chosen = new Set(inputs.toSorted((left, right) => rank(left) - rank(right)).slice(0, MAX_INPUTS))
  return inputs.filter((input) => chosen.has(input))
}

export const figuresOf = (graph: Graph, status: Status.Status, history: History): Figures => {
  const total = (counter: "timersFired" | "lateMessages"): number =>
    status.computations.reduce((sum, each) => sum + each[counter], 0)
  return {
    activity: activityOf(graph, status, history),
    samples: history.samples,
    totals: {
      rowsRead: rowsRead(status),
      commits: status.commits,
      timersFired: total("timersFired"),
      lateMessages: total("lateMessages"),
      deadLettered: status.deadLettered,
    },
    timers: status.timers.map((timers) => ({
      explanation: Status.explainTimers(status, timers),
      holder: holderOf(timers)?.name ?? null,
    })),
    inputs: inputsOf(status),
    inputCount: status.partitions.length,
    tables: Array.from(new Map(status.tables.map(({ path, rows }) => [path, rows])), ([path, size]) => ({
      path,
      size,
    })),
  }
}
