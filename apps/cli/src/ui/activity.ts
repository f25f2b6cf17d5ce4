// Finds the figures of each node of the graph in a status.
import { basename } from "node:path"
import type { Status } from "@weir/runtime"
import type { Graph, GraphNode } from "../graph/Graph.ts"
import { plural } from "../terminal.ts"
import type { History } from "./History.ts"
import type { Activity } from "./protocol.ts"

const holdsBackTimers = (node: GraphNode, timers: Status.Timers, status: Status.Status): boolean => {
  const hold = timers.heldBy
  if (hold === null) return false
  switch (node.kind) {
    case "source":
      return (
        hold.kind === "partition" &&
        hold.partition.computationId === node.computationId &&
        hold.partition.sourceId === node.name
      )
    case "stream":
      return hold.through.includes(node.name)
    case "computation":
      return (
        node.name === timers.computationId ||
        status.streams.some(({ id, writer }) => writer === node.name && hold.through.includes(id))
      )
    case "timer":
      return node.computationId === timers.computationId && node.name === timers.streamId
    default:
      return false
  }
}

const figuresOf = (node: GraphNode, status: Status.Status, history: History): Omit<Activity, "holds"> => {
  switch (node.kind) {
    case "source": {
      const own = status.partitions.filter(
        ({ computationId, sourceId }) => computationId === node.computationId && sourceId === node.name,
      )
      if (own.length === 0) return {}
      return { detail: own.length === 1 ? basename(own[0].name) : plural(own.length, "partition") }
    }
    case "stream":
      return { perSecond: history.perSecond(({ streams }) => streams.find(({ id }) => id === node.name)?.messages) }
    case "computation":
      return {
        perSecond: history.perSecond(({ computations }) => computations.find(({ id }) => id === node.name)?.messagesIn),
      }
    case "timer": {
      const timers = status.timers.find(
        ({ computationId, streamId }) => computationId === node.computationId && streamId === node.name,
      )
      return { size: timers?.pending }
    }
    case "table": {
      // Where a table has one row for each key, the engine keeps a sorted state's entries beside it.
      const at = (wanted: string): Status.Table | undefined => status.tables.find(({ path }) => path === wanted)
      return { size: (at(node.name) ?? at(`${node.name}_entries`))?.rows }
    }
    default:
      return {}
  }
}

export const activityOf = ({ nodes }: Graph, status: Status.Status, history: History): Record<string, Activity> =>
  Object.fromEntries(
    nodes.map((node) => [
      node.id,
      {
        ...figuresOf(node, status, history),
        holds: status.timers.some((timers) => holdsBackTimers(node, timers, status)),
      },
    ]),
  )
