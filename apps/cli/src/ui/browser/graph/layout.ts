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
const BACK_EDGE_OFFSET = 20

const SHAPES: ReadonlyArray<Shape> = [
  ...[208, 184, 164, 144, 124].map((nodeWidth) => ({ isAcross: true, nodeWidth })),
  ...[208, 164, 132, 104].map((nodeWidth) => ({ isAcross: false, nodeWidth })),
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
  placed.setGraph({ rankdir: isAcross ? "LR" : "TB", ranksep: nodeWidth < 140 ? 24 : 36, nodesep: isAcross ? 14 : 8 })
  for (const { id } of nodes) placed.setNode(id, { width: nodeWidth, height: NODE_HEIGHT })
  for (const { from, to, kind } of edges) placed.setEdge(from, to, { weight: kind === "flow" ? 3 : 1 })
  dagre.layout(placed)

  const [along, aside] = isAcross ? (["x", "y"] as const) : (["y", "x"] as const)
  const moved = (point: Point, forward: number, sideways = 0): Point => ({
    ...point,
    [along]: point[along] + forward,
    [aside]: point[aside] + sideways,
  })

  const route = ({ from, to }: GraphEdge): Array<Point> => {
    const [start, end]: Array<Point> = [placed.node(from), placed.node(to)]
    const reach = (Math.sign(end[along] - start[along]) * (isAcross ? nodeWidth : NODE_HEIGHT)) / 2
    // Every other inner point is in a rank of nodes, where the edge must keep to its lane all the way through.
    const inner: Array<Point> = placed.edge(from, to).points.slice(1, -1)
    const lanes = inner.filter((_, index) => index % 2 === 1).flatMap((at) => [moved(at, -reach), moved(at, reach)])
    // An edge that runs back would otherwise end where the others begin.
    const offset = reach > 0 ? 0 : BACK_EDGE_OFFSET * (Math.sign((lanes.at(-1) ?? start)[aside] - end[aside]) || 1)
    return [moved(start, reach, offset), ...lanes, moved(end, -reach, offset)]
  }

  const routes = edges.map(route)
  const corners = nodes.map(({ id }): Point => {
    const { x, y }: Point = placed.node(id)
    return { x: x - nodeWidth / 2, y: y - NODE_HEIGHT / 2 }
  })
  // Dagre's own size leaves out an edge that passes outside the nodes.
  const all = [...routes.flat(), ...corners, ...corners.map(({ x, y }) => ({ x: x + nodeWidth, y: y + NODE_HEIGHT }))]
  const [xs, ys] = [all.map(({ x }) => x), all.map(({ y }) => y)]
  const [left, top] = [Math.min(...xs) - MARGIN, Math.min(...ys) - MARGIN]

  const boxes = nodes.map((node, index) => ({
    node,
    box: { left: corners[index].x - left, top: corners[index].y - top, width: nodeWidth, height: NODE_HEIGHT },
  }))
  return {
    width: Math.max(...xs) + MARGIN - left,
    height: Math.max(...ys) + MARGIN - top,
    // A screen reader follows the flow.
    nodes: boxes.toSorted((one, other) => (isAcross ? one.box.left - other.box.left : one.box.top - other.box.top)),
    edges: edges.map((edge, index) => {
      const points = routes[index].map(({ x, y }) => ({ x: x - left, y: y - top }))
      return { edge, path: curve(points, isAcross) }
    }),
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
