import type { Graph, GraphEdge, GraphNode } from "./Graph.ts"

const BRACKETS: Record<GraphNode["kind"], readonly [string, string]> = {
  source: ["[/", "/]"],
  computation: ["[", "]"],
  stream: ["([", "])"],
  timer: ["{{", "}}"],
  visitor: [">", "]"],
  table: ["[(", ")]"],
  sink: ["[\\", "\\]"],
}

const ARROWS: Record<GraphEdge["kind"], string> = { flow: "-->", owns: "<-.->", joins: "-.->" }

// Mermaid reads a label as Markdown and HTML, and finds directives and `direction TB` even between quotes. So only what
// is known to be inert stays: words, slashes, commas, marks inside a word, and single spaces.
const INERT = /[\p{L}\p{N}/,]|(?<=[\p{L}\p{N}])[_.-](?=[\p{L}\p{N}])|(?<=\S)(?<!direction) /u
const CHARACTER = new RegExp(`(${INERT.source})|.`, "gsu")

const asText = (text: string): string =>
  text.replaceAll(CHARACTER, (character, inert: string | undefined) => inert ?? `#${character.codePointAt(0)};`)

const declare = ({ id, kind, name, detail }: GraphNode): string => {
  const [open, close] = BRACKETS[kind]
  // An empty label is a syntax error.
  const title = asText(name || " ")
  return `${id}${open}"${title}${detail === "" ? "" : `<br>${asText(detail)}`}"${close}`
}

/** The lines of a Mermaid flowchart. */
export const toMermaid = ({ nodes, edges }: Graph): Array<string> => [
  "flowchart LR",
  ...nodes.map((node) => `  ${declare(node)}`),
  ...edges.map(({ from, to, kind }) => `  ${from} ${ARROWS[kind]} ${to}`),
]
