// No cycle of imports, types included: neither between files, nor between the entries of a folder in src/internal.
import { join, relative, sep } from "node:path"
import { root } from "../packaging/workspace.js"

/** The shortest chain of edges from `start` back to it, if there is one. */
const cycleThrough = (start, edgesFrom) => {
  const chains = new Map([[start, []]])
  for (const [node, chain] of chains) {
    for (const edge of edgesFrom.get(node) ?? []) {
      if (edge.to === start) return [...chain, edge]
      if (!chains.has(edge.to)) chains.set(edge.to, [...chain, edge])
    }
  }
  return undefined
}

/** Enough cycles to name each node that lies on one. */
const cyclesIn = (edges) => {
  const edgesFrom = new Map()
  for (const edge of edges) edgesFrom.set(edge.from, [...(edgesFrom.get(edge.from) ?? []), edge])
  const cycles = []
  for (const node of edgesFrom.keys()) {
    const isNamed = cycles.some((cycle) => cycle.some(({ from }) => from === node))
    const cycle = isNamed ? undefined : cycleThrough(node, edgesFrom)
    if (cycle !== undefined) cycles.push(cycle)
  }
  return cycles
}

/** The same import, between the two entries of the deepest folder that holds both its ends. */
const betweenSiblings = (edge) => {
  const [from, to] = [edge.from.split(sep), edge.to.split(sep)]
  const depth = from.findIndex((name, index) => name !== to[index]) + 1
  return { ...edge, from: from.slice(0, depth).join(sep), to: to.slice(0, depth).join(sep) }
}

const describe = (kind, cycle) =>
  [`A cycle of ${kind}:`, ...cycle.map(({ place, to }) => `  ${place} imports ${relative(root, to)}`)].join("\n")

export const cycleProblems = (folder, imports) => {
  const edges = imports.flatMap(({ file, target, place }) => (target ? [{ from: file, to: target, place }] : []))
  const isInternal = (path) => path.startsWith(join(folder, "src/internal") + sep)
  const siblings = edges.filter(({ from, to }) => isInternal(from) && isInternal(to)).map(betweenSiblings)
  const hasFolder = (cycle) => cycle.some(({ to }) => !/\.tsx?$/.test(to))
  return [
    ...cyclesIn(edges).map((cycle) => describe("files", cycle)),
    ...cyclesIn(siblings)
      .filter(hasFolder)
      .map((cycle) => describe("folders", cycle)),
  ]
}
