import { Parameters, TableSchema } from "@weir/core"
import type { Plan } from "@weir/core/unstable"
import type { Config } from "@weir/spec"
import { Classes, type Model, RichPath } from "@weir/spec/unstable"
import * as Result from "effect/Result"
import type { Graph, GraphEdge, GraphNode } from "./Graph.ts"

type Unplaced<Node> = Node extends unknown ? Omit<Node, "id"> : never

const shortClass = (className: string): string => className.split("::").at(-1)!

const columns = (schema: TableSchema.TableSchema | undefined): string =>
  schema === undefined ? "" : TableSchema.names(schema).join(", ")

const describeComputation = (spec: Model.ComputationSpec): string => {
  if (Classes.computation(spec.computation_class_name)?.passthrough) return "passthrough"
  const key = spec.group_by_schema.columns.filter((column) => column.expression === undefined)
  return key.length === 0 ? "" : `by ${key.map((column) => column.name).join(", ")}`
}

const internalStates = (spec: Model.ComputationSpec): Array<string> => {
  const listed = Parameters.toPlain(spec.parameters.get("internal_states") ?? null)
  return Array.isArray(listed) ? listed.filter((name) => typeof name === "string") : []
}

/** It draws any config that loads, even one that cannot run. A plan adds what only the code knows. */
export const graphOf = (config: Config.Config, plan?: Plan.Plan): Graph => {
  const { computations, streams } = config.value.spec
  const tables = plan?.steps.flatMap((step) => step.tables) ?? []
  const nodes = new Map<string, GraphNode>()
  const edges = new Map<string, GraphEdge>()

  const place = (node: Unplaced<GraphNode>, owner = "computationId" in node ? node.computationId : ""): string => {
    const identity = JSON.stringify([node.kind, owner, node.name])
    if (!nodes.has(identity)) nodes.set(identity, { ...node, id: `n${nodes.size}` })
    return nodes.get(identity)!.id
  }
  const link = (from: string, to: string, kind: GraphEdge["kind"] = "flow"): void =>
    void edges.set(`${from} ${to} ${kind}`, { from, to, kind })

  const stream = (name: string): string =>
    place({ kind: "stream", name, detail: columns(plan?.streams.get(name) ?? streams[name]?.schema) })

  const externalTable = (
    computationId: string,
    state: string,
    { parameters }: Pick<Model.SourceSpec, "parameters">,
  ) => {
    const path = Result.getOrUndefined(RichPath.parse(parameters.get("path") ?? null))?.path
    if (path === undefined) return place({ kind: "table", name: state, detail: "no path" }, computationId)
    const table = tables.find((each) => each.path === path && each.values !== undefined)
    const states = plan?.steps.find(({ id }) => id === table?.computationId)?.code?.states
    const sorted = states?.find(({ name }) => name === table?.stateName)?.sorted
    const detail = sorted ? `${columns(sorted.position)}, ${columns(sorted.values)}` : columns(table?.values)
    return place({ kind: "table", name: path, detail })
  }

  const internalTable = (computationId: string, state: string): string => {
    const planned = tables.find(
      (table) => table.kind === "internal" && table.computationId === computationId && table.stateName === state,
    )
    return place({ kind: "table", name: planned?.path ?? state, detail: "internal state" }, computationId)
  }

  for (const [computationId, spec] of Object.entries(computations)) {
    const self = place({ kind: "computation", name: computationId, detail: describeComputation(spec) })
    for (const [name, source] of Object.entries(spec.source_streams))
      link(place({ kind: "source", computationId, name, detail: shortClass(source.source_class_name) }), self)
    for (const name of spec.input_stream_ids) link(stream(name), self)
    for (const name of spec.output_stream_ids) link(self, stream(name))
    for (const [name, timer] of Object.entries(spec.timer_streams))
      link(self, place({ kind: "timer", computationId, name, detail: timer.time_type.replace("_", " ") }), "owns")
    for (const name of Object.keys(spec.key_visitor_streams))
      link(place({ kind: "visitor", computationId, name, detail: "key visitor" }), self)
    for (const [name, manager] of Object.entries(spec.external_state_managers))
      link(self, externalTable(computationId, name, manager), "owns")
    for (const name of internalStates(spec)) link(self, internalTable(computationId, name), "owns")
    for (const [name, joiner] of Object.entries(spec.external_state_joiners))
      link(externalTable(computationId, name, joiner), self, "joins")
    for (const joiner of Object.values(spec.state_joiners))
      link(internalTable(joiner.computation_id, joiner.state_name.replace(/^\//, "")), self, "joins")
    for (const [name, sink] of Object.entries(spec.sinks)) {
      const node = place({ kind: "sink", computationId, name, detail: shortClass(sink.sink_class_name) })
      for (const input of sink.input_stream_ids) link(stream(input), node)
    }
  }
  return { nodes: [...nodes.values()], edges: [...edges.values()] }
}
