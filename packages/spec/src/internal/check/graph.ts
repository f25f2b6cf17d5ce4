// The graph that watermarks flow along: dependencies between streams, and read delays.
import { Names } from "@weir/core/unstable"
import type { Path } from "../paths.ts"
import { quote } from "../wording.ts"
import { ALL_STREAM_FIELDS, type Checker, type Computation, globalId, knowsStreams, streamsOf } from "./Checker.ts"
import { checkStreamAmong } from "./streams.ts"

interface Edge {
  readonly from: string
  readonly to: string
  readonly path: Path
}

const DEPENDENTS = ["timer_streams", "key_visitor_streams", "output_stream_ids"] as const

/** Checks one dependency, and gives whether it is an edge of the graph. */
const checkDependency = (
  checker: Checker,
  computation: Computation,
  path: Path,
  stream: string,
  parent: string,
): boolean => {
  const { spec } = computation
  if (!checkStreamAmong(checker, computation, path, parent, ALL_STREAM_FIELDS)) return false
  if (!(stream in spec.timer_streams)) return true
  if (spec.output_stream_ids.includes(parent)) {
    checker.error(
      path,
      `The timer ${quote(stream)} cannot depend on the output ${quote(parent)}. Remove it from this list.`,
    )
    return false
  }
  if (
    parent === stream &&
    !spec.allow_timer_self_dependency &&
    checker.isSound(computation.at("allow_timer_self_dependency"))
  ) {
    checker.error(
      path,
      `The timer ${quote(stream)} depends on itself. Set allow_timer_self_dependency = %true to allow it.`,
    )
  }
  return parent !== stream
}

const dependencyEdges = (checker: Checker, computation: Computation): Array<Edge> => {
  const { spec, at } = computation
  const streams = streamsOf(computation)
  // An id with two roles has been reported, and would show here as a cycle.
  if (new Set(streams).size < streams.length || checker.isLost(at("streams_dependency"))) return []
  return Object.entries(spec.streams_dependency).flatMap(([stream, parents]) => {
    const entry = at("streams_dependency", stream)
    if (!checkStreamAmong(checker, computation, entry, stream, DEPENDENTS)) return []
    return parents.flatMap((parent) => {
      const path = checker.itemOf(checker.isWritten(entry) ? entry : at("input_stream_ids"), parent)
      const isEdge = checkDependency(checker, computation, path, stream, parent)
      return isEdge ? [{ from: globalId(computation, parent), to: globalId(computation, stream), path }] : []
    })
  })
}

export const globalStreams = (checker: Checker): Array<string> => [
  ...new Set(checker.computations.flatMap((each) => streamsOf(each).map((stream) => globalId(each, stream)))),
]

const delayEdges = (checker: Checker, computation: Computation): Array<Edge> => {
  const { spec, at } = computation
  const { watermark_generator: generator, watermark_alignment: alignment } = spec.watermark_strategy
  const sources = streamsOf(computation, ["source_streams"])
  const delays = at("watermark_strategy", "watermark_alignment", "read_delays")
  const blockers = Object.keys(alignment?.read_delays ?? {})
  if (sources.length === 0 && knowsStreams(checker, computation, ["source_streams"])) {
    const refuse = (path: Path): void =>
      checker.error(path, `${quote(path[path.length - 1])} needs a source. Move it to the computation that reads one.`)
    if (generator !== undefined) refuse(at("watermark_strategy", "watermark_generator"))
    if (blockers.length > 0) refuse(delays)
  }
  return blockers.flatMap((from) => {
    const path = [...delays, from]
    const known = globalStreams(checker)
    if (!known.includes(from) && checker.computations.every((each) => knowsStreams(checker, each))) {
      checker.error(path, `There is no stream ${quote(from)} to wait for. ${Names.hint(from, known)}`)
    }
    return sources.map((source) => ({ from, to: globalId(computation, source), path }))
  })
}

/** One cycle for each edge that closes one, in a depth-first walk. */
const findCycles = (edges: ReadonlyArray<Edge>): Array<Array<Edge>> => {
  const unwalked = new Map<string, Array<Edge>>()
  for (const edge of edges) unwalked.set(edge.from, [edge, ...(unwalked.get(edge.from) ?? [])])
  const cycles: Array<Array<Edge>> = []
  for (const start of unwalked.keys()) {
    const trail: Array<Edge> = []
    for (;;) {
      const edge = unwalked.get(trail.at(-1)?.to ?? start)?.pop()
      if (edge === undefined) {
        if (trail.pop() === undefined) break
        continue
      }
      trail.push(edge)
      const first = trail.findIndex(({ from }) => from === edge.to)
      if (first < 0) continue
      cycles.push(trail.slice(first))
      trail.pop()
    }
  }
  return cycles
}

export const checkGraph = (checker: Checker): void => {
  const edges = checker.computations.flatMap((each) => [
    ...dependencyEdges(checker, each),
    ...delayEdges(checker, each),
  ])
  const reported = new Set<string>()
  for (const cycle of findCycles(edges)) {
    // One loop of computations makes a cycle for each route through them, and one cut often breaks them all.
    if (cycle.some(({ from }) => reported.has(from))) continue
    for (const { from } of cycle) reported.add(from)
    const delay = cycle.findIndex(({ path }) => path.includes("read_delays"))
    const listed = cycle.findIndex(({ path }) => typeof path.at(-1) === "number")
    const start = delay >= 0 ? delay : Math.max(listed, 0)
    const route = [...cycle.slice(start), ...cycle.slice(0, start + 1)].map(({ from }) => quote(from)).join(" -> ")
    const advice = delay >= 0 ? "Remove this read delay." : 'Cut it by listing fewer parents in "streams_dependency".'
    checker.error(cycle[start].path, `The streams wait for one another in a cycle: ${route}. ${advice}`)
  }
}
