import type { JSX } from "preact"
import type { GraphNode } from "../../../graph/Graph.ts"
import type { Activity } from "../../protocol.ts"
import { compact, size } from "../format.ts"
import type { Layout } from "./layout.ts"

type Props = Layout["nodes"][number] & {
  readonly activity: Activity | undefined
  /** The names of the nodes that its edges lead to. */
  readonly next: ReadonlyArray<string>
}

const figureOf = ({ kind }: GraphNode, activity: Activity | undefined): string => {
  if (activity?.perSecond !== undefined) return `${compact(activity.perSecond)}/s`
  return activity?.size ? size(activity.size, kind === "timer" ? "timer" : "row") : ""
}

export const NodeView = ({ node, box, activity, next }: Props): JSX.Element => {
  const detail = activity?.detail ?? node.detail
  const isTight = box.width < 150
  // A rate goes beside the kind where there is room. Any other figure takes the place of the detail.
  const isBelow = isTight || activity?.perSecond === undefined
  const figure = figureOf(node, activity)
  // The end of a path is its most telling part.
  const name = node.kind === "table" ? node.name.split("/").at(-1) : node.name
  return (
    <li
      class={`node ${node.kind} ${isTight ? "tight" : ""} ${activity?.holds ? "holds" : ""}`}
      style={Object.fromEntries(Object.entries(box).map(([side, pixels]) => [side, `${pixels}px`]))}
      title={`${node.name}\n${detail}`}
    >
      <span class="top">
        <span class="kind">{node.kind}</span> {!isBelow && <span class="figure">{figure}</span>}
      </span>{" "}
      <span class="name">{name}</span>{" "}
      {isBelow && figure ? <span class="figure">{figure}</span> : <span class="detail">{detail}</span>}
      <span class="for-readers">
        {activity?.holds && ". On the path that holds the timers"}
        {next.length > 0 && `. Leads to ${next.join(", ")}`}
      </span>
    </li>
  )
}
