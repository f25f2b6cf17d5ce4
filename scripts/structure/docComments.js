// Each name that a public module exports has a doc comment. A type and a value of one name, or overloads, share one.
import { readdirSync } from "node:fs"
import { dirname, join } from "node:path"
import { parse } from "./source.js"

const namesIn = (statement) => {
  const node = statement.declaration ?? statement
  const ids = node.declarations?.map(({ id }) => id) ?? node.specifiers?.map((each) => each.exported ?? each.local)
  return (ids ?? [node.id]).flatMap((id) => id?.name ?? [])
}

/** Follows a name that is only passed on to where it is declared. */
const isDocumented = (file, name, seen = new Set()) => {
  if (seen.has(`${file} ${name}`)) return false
  seen.add(`${file} ${name}`)
  const { text, statements, comments } = parse(file)
  const hasComment = ({ start }) =>
    comments.some(
      ({ type, value, end }) =>
        type === "Block" && value.startsWith("*") && end <= start && /^\s*(\/\/.*\s*)*$/.test(text.slice(end, start)),
    )
  return statements
    .filter((statement) => namesIn(statement).includes(name))
    .some((statement) => {
      if (hasComment(statement)) return true
      const { source, specifiers = [] } = statement
      const specifier = specifiers.find((each) => (each.exported ?? each.local).name === name)
      if (specifier === undefined) return false
      if (source && !source.value.startsWith(".")) return true
      const from = source ? join(dirname(file), source.value) : file
      return isDocumented(from, (specifier.imported ?? specifier.local).name, seen)
    })
}

export const docCommentProblems = (folder) =>
  readdirSync(join(folder, "src"))
    .filter((name) => name.endsWith(".ts"))
    .map((name) => join(folder, "src", name))
    .flatMap((file) => {
      const { statements, place } = parse(file)
      const exported = statements.filter(({ type }) => type === "ExportNamedDeclaration")
      return [...new Map(exported.flatMap((statement) => namesIn(statement).map((name) => [name, statement])))]
        .filter(([name]) => !isDocumented(file, name))
        .map(([name, statement]) => `${place(statement)}: ${name} has no doc comment`)
    })
