// What a built package lets users name or reach: its public modules, and every internal declaration that those mention.
import { readdirSync, readFileSync } from "node:fs"
import { dirname, join, relative, sep } from "node:path"
import { parseSync } from "oxc-parser"
import { walk } from "../structure/source.js"

const EVERYTHING = "*"

/** The fields of a node that hold a reference to a declaration. */
const REFERENCES = ["typeName", "exprName", "expression", "superClass", "local"]

const dotted = (node) => {
  if (node?.type === "Identifier") return [node.name]
  if (node?.type === "TSQualifiedName") return [...dotted(node.left), node.right.name]
  return node?.type === "MemberExpression" ? [...dotted(node.object), node.property.name] : []
}

const isPrivate = ({ accessibility, kind, key }) =>
  (accessibility === "private" && kind !== "constructor") || key?.type === "PrivateIdentifier"

const declaredNames = (statement) => {
  const node = statement.declaration ?? statement
  const ids = node.declarations?.map(({ id }) => id) ?? node.specifiers?.map((each) => each.exported ?? each.local)
  return (ids ?? [node.id ?? node.exported]).flatMap(dotted)
}

/** One .d.ts file, and those of its statements that users can reach. */
class Module {
  reached = new Set()

  constructor(file) {
    this.text = readFileSync(file, "utf8")
    const { program, comments, errors } = parseSync(file, this.text)
    if (errors.length > 0) throw new Error(`${file}: ${errors[0].message}`)
    this.statements = program.body
    this.hidden = [...comments, ...[...walk(program)].filter(isPrivate)]
  }

  /** The reached statements, without comments and private members. */
  print() {
    const characters = this.text.split("")
    for (const { start, end } of this.hidden) characters.fill("", start, end)
    return this.statements
      .filter((statement) => this.reached.has(statement))
      .flatMap(({ start, end }) => characters.slice(start, end).join("").split("\n"))
      .filter((line) => line.trim() !== "" && line !== "export {};")
      .map((line) => `${line.trimEnd()}\n`)
      .join("")
  }
}

export const packageReport = (folder) => {
  const dist = join(folder, "dist")
  const modules = new Map()
  const asked = new Set()

  const reachFrom = (file, { value }, names) => {
    if (value.startsWith(".")) reach(join(dirname(file), value.replace(/\.[jt]s$/, ".d.ts")), names)
  }

  const reachMentioned = (file, statement) => {
    for (const node of walk(statement)) {
      if (node.type === "TSImportType") reachFrom(file, node.source, dotted(node.qualifier))
      const fields = node.computed ? [...REFERENCES, "key"] : REFERENCES
      for (const names of fields.map((field) => dotted(node[field]))) if (names.length > 0) reach(file, names)
    }
  }

  /** `names` is a dotted name. With none, all of the module's exports are reached. */
  const reach = (file, names) => {
    const question = [file, ...names].join("\0")
    if (asked.has(question)) return
    asked.add(question)
    if (!modules.has(file)) modules.set(file, new Module(file))
    const { statements, reached } = modules.get(file)
    const [name = EVERYTHING, ...rest] = names
    for (const statement of statements) {
      const { type, source, specifiers = [], exported } = statement
      const isWanted = name === EVERYTHING ? type.startsWith("Export") : declaredNames(statement).includes(name)
      if (type === "ExportAllDeclaration" && !exported) reachFrom(file, source, names)
      if (!isWanted) continue
      if (type !== "ImportDeclaration") reached.add(statement)
      if (!source) reachMentioned(file, statement)
      else if (exported) reachFrom(file, source, rest)
      for (const each of source ? specifiers : []) {
        if (name !== EVERYTHING && (each.exported ?? each.local).name !== name) continue
        const isNamespace = each.type === "ImportNamespaceSpecifier"
        reachFrom(file, source, isNamespace ? rest : [(each.imported ?? each.local).name, ...rest])
      }
    }
  }

  // By the source, since dist may hold what an earlier build left. The `unstable` subpaths promise nothing.
  const publicModules = readdirSync(join(folder, "src")).filter(
    (name) => name.endsWith(".ts") && name !== "unstable.ts",
  )
  for (const name of publicModules) reach(join(dist, name.replace(/\.ts$/, ".d.ts")), [])

  const { name, exports } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"))
  const sections = [...modules]
    .map(([file, module]) => [
      relative(dist, file)
        .replaceAll(sep, "/")
        .replace(/\.d\.ts$/, ""),
      module.print(),
    ])
    .filter(([, text]) => text !== "")
    .map(([path, text]) => `// ${path}\n${text}`)
  return [`// ${name} exports ${JSON.stringify(exports)}\n`, ...sections.sort()].join("\n")
}
