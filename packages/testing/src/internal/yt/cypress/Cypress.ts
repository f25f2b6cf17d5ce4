import type { Yson } from "@weir/yson"
import { Code, fail, notModelled, quote } from "../errors.ts"
import { newGuid } from "../ids.ts"
import { DynamicTable } from "../tables/DynamicTable.ts"
import type { StaticTable } from "../tables/StaticTable.ts"
import { escape, type Path } from "./paths.ts"

export type Content =
  | { readonly type: "map_node"; readonly children: Map<string, Node> }
  | { readonly type: "link"; readonly target: Path }
  | { readonly type: "table"; readonly table: DynamicTable | StaticTable }
  /** A document, or a scalar or list that `set` made. */
  | { readonly type: "document" | "value"; value: Yson.Value }

export interface Node {
  readonly id: string
  readonly parent: Node | undefined
  readonly key: string
  /** Without links. */
  readonly path: string
  readonly content: Content
  readonly attributes: Map<string, Yson.Value>
  readonly created: Date
  modified: Date
  revision: number
}

/** The last node on a path that exists, and the names that are left. */
export interface Reached {
  readonly node: Node
  readonly rest: ReadonlyArray<string>
}

const MAX_LINKS = 64

export const emptyMap = (): Content => ({ type: "map_node", children: new Map() })

export const missing = (path: Path, { node, rest }: Reached): never =>
  fail(`Error resolving path ${path.text}: node ${node.path} has no child with key ${quote(rest[0])}`, Code.noSuchPath)

export class Cypress {
  private readonly byId = new Map<string, Node>()
  private revision = 0
  private readonly root = this.attach(undefined, "", emptyMap())

  /** With `followLast` false, a link at the end of the path is the result. */
  walk(path: Path, followLast = true, links = { count: 0 }): Reached {
    const start = path.id === undefined ? this.root : this.byId.get(path.id)
    let node = start ?? fail(`No such object ${path.id}`, Code.noSuchPath)
    for (const [index, { name, follow }] of path.steps.entries()) {
      const child = node.content.type === "map_node" ? node.content.children.get(name) : undefined
      if (child === undefined) return { node, rest: path.steps.slice(index).map((step) => step.name) }
      node = child
      if (child.content.type !== "link" || !follow || (!followLast && index === path.steps.length - 1)) continue
      if (++links.count > MAX_LINKS) fail(`The path ${quote(path.text)} passes through too many links`)
      const target = this.walk(child.content.target, true, links)
      node = target.rest.length === 0 ? target.node : missing(path, target)
    }
    return { node, rest: [] }
  }

  node(path: Path): Node {
    const reached = this.walk(path)
    return reached.rest.length === 0 ? reached.node : missing(path, reached)
  }

  /** Puts a node at `path`, in place of any that is there. `make` gets its path, and may fail with no effect. */
  put(path: Path, recursive: boolean, make: (path: string) => Content): Node {
    if (path.attribute !== undefined) fail(`The path ${quote(path.text)} names an attribute, not a node`)
    const reached = this.walk(path, false)
    const names = reached.rest.length === 0 ? [reached.node.key] : reached.rest
    let parent = reached.rest.length === 0 ? (reached.node.parent ?? fail("The root cannot be replaced")) : reached.node
    if (parent.content.type !== "map_node") fail(`Node ${parent.path} cannot have children`)
    if (names.length > 1 && !recursive) missing(path, reached)
    const content = make([parent.path, ...names.map(escape)].join("/"))
    if (reached.rest.length === 0) this.remove(reached.node)
    for (const name of names.slice(0, -1)) parent = this.attach(parent, name, emptyMap())
    return this.attach(parent, names.at(-1)!, content)
  }

  attach(parent: Node | undefined, key: string, content: Content): Node {
    const now = new Date()
    const node: Node = {
      id: newGuid(),
      parent,
      key,
      path: parent === undefined ? "/" : `${parent.path}/${escape(key)}`,
      content,
      attributes: new Map(),
      created: now,
      modified: now,
      revision: ++this.revision,
    }
    this.byId.set(node.id, node)
    if (parent?.content.type === "map_node") parent.content.children.set(key, node)
    return node
  }

  touch(node: Node): void {
    node.modified = new Date()
    node.revision = ++this.revision
  }

  remove(node: Node): void {
    const { content, parent } = node
    if (parent?.content.type !== "map_node") return notModelled("removing the root")
    if (content.type === "map_node") for (const child of content.children.values()) this.remove(child)
    if (content.type === "table" && content.table instanceof DynamicTable) content.table.removed = true
    parent.content.children.delete(node.key)
    this.byId.delete(node.id)
  }
}
