// A pipeline as a picture. It is plain data, which `weir spec graph` prints and the page draws.

interface Named {
  /** Unique in its graph, and made of letters and digits alone. */
  readonly id: string
  /** As the spec has it. For a table, its path if that is known. */
  readonly name: string
  /** One line more about it, such as its class or its columns. It may be empty. */
  readonly detail: string
}

export type GraphNode =
  | (Named & { readonly kind: "computation" | "stream" | "table" })
  | (Named & { readonly kind: "source" | "timer" | "visitor" | "sink"; readonly computationId: string })

export interface GraphEdge {
  readonly from: string
  readonly to: string
  /** Messages flow one way. A computation both reads and writes what it owns, and only reads what it joins. */
  readonly kind: "flow" | "owns" | "joins"
}

export interface Graph {
  readonly nodes: ReadonlyArray<GraphNode>
  readonly edges: ReadonlyArray<GraphEdge>
}
