// Places the graph in a given width: across if it fits, and otherwise downwards.
import dagre from "@dagrejs/dagre"
import type { Graph, GraphEdge, GraphNode } from "../../../graph/Graph.ts"

interface Point {
  readonly x: number
  readonly y: number
}

export interface Layout {
  readonly width: number
  readonly height: number
  readonly nodes: ReadonlyArray<{
    readonly node: GraphNode
    readonly box: Readonly<Record<"left" | "top" | "width" | "height", number>>
  }>
  readonly edges: ReadonlyArray<{ readonly edge: GraphEdge; readonly path: string }>
}

interface Shape {
  readonly isAcross: boolean
  readonly nodeWidth: number
}

const NODE_HEIGHT = 66
const MARGIN = 4

const SHAPES: ReadonlyArray<Shape> = [
  ...[208, 184, 164, 144].map((nodeWidth) => ({ isAcross: true, nodeWidth })),
  ...[208, 164, 132, 100].map((nodeWidth) => ({ isAcross: false, nodeWidth })),
]

/** A curve that leaves and meets each point along the flow. */
const curve = ([first, ...rest]: ReadonlyArray<Point>, isAcross: boolean): string =>
  rest.reduce((path, to, index) => {
    const from = index === 0 ? first : rest[index - 1]
    const [x, y] = [(from.x + to.x) / 2, (from.y + to.y) / 2]
    return `${path}C${isAcross ? `${x} ${from.y} ${x} ${to.y}` : `${from.x} ${y} ${to.x} ${y}`} ${to.x} ${to.y}`
  }, `M${first.x} ${first.y}`)

const arrange = ({ nodes, edges }: Graph, { isAcross, nodeWidth }: Shape): Layout => {
  const placed = new dagre.graphlib.Graph()
  placed.setGraph({
    rankdir: isAcross ? "LR" : "TB",
    ranksep: 36,
    nodesep: isAcross ? 14 : 8,
    marginx: MARGIN,
    marginy: MARGIN,
  })
  for (const { id } of nodes) placed.setNode(id, { width: nodeWidth, height: NODE_HEIGHT })
  for (const { from, to, kind } of edges) placed.setEdge(from, to, { weight: kind === "flow" ? 3 : 1 })
  dagre.layout(placed)

  /** The middle of the node's side that faces the other one. */
  const port = (id: string, other: string): Point => {
    const [{ x, y }, far]: Array<Point> = [placed.node(id), placed.node(other)]
    return isAcross
      ? { x: x + (Math.sign(far.x - x) * nodeWidth) / 2, y }
      : { x, y: y + (Math.sign(far.y - y) * NODE_HEIGHT) / 2 }
  }
  // Every other inner point is in a rank of nodes, where the edge must keep to its lane all the way through.
  const lanes = ({ from, to }: GraphEdge): Array<Point> => {
    const points: Array<Point> = placed.edge(from, to).points
    const [start, end] = [points[0], points.at(-1)!]
    const [dx, dy] = isAcross
      ? [(Math.sign(end.x - start.x) * nodeWidth) / 2, 0]
      : [0, (Math.sign(end.y - start.y) * NODE_HEIGHT) / 2]
    return points
      .slice(1, -1)
      .filter((_, index) => index % 2 === 1)
      .flatMap(({ x, y }) => [
        { x: x - dx, y: y - dy },
        { x: x + dx, y: y + dy },
      ])
  }

  const boxes = nodes.map((node) => {
    const { x, y }: Point = placed.node(node.id)
    return { node, box: { left: x - nodeWidth / 2, top: y - NODE_HEIGHT / 2, width: nodeWidth, height: NODE_HEIGHT } }
  })
  const along = isAcross ? "left" : "top"
  return {
    width: placed.graph().width,
    height: placed.graph().height,
    // A screen reader follows the flow.
    nodes: boxes.toSorted((one, other) => one.box[along] - other.box[along]),
    edges: edges.map((edge) => ({
      edge,
      path: curve([port(edge.from, edge.to), ...lanes(edge), port(edge.to, edge.from)], isAcross),
    })),
  }
}

/** The roomiest shape that fits, or else the tightest, which then scrolls. */
export const layOut = (graph: Graph, room: number): Layout => {
  for (const shape of SHAPES.slice(0, -1)) {
    const layout = arrange(graph, shape)
    if (layout.width <= room) return layout
  }
  return arrange(graph, SHAPES.at(-1)!)
}
