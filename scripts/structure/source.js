import { readdirSync, readFileSync } from "node:fs"
import { dirname, join, relative, resolve } from "node:path"
import { parseSync } from "oxc-parser"
import { root } from "../packaging/workspace.js"

const NOT_SOURCE = /^(node_modules|dist|test|template|\..*)$|\.test\.ts$/

const sourceFiles = (folder) =>
  readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !NOT_SOURCE.test(name))
    .flatMap((entry) => (entry.isDirectory() ? sourceFiles(join(folder, entry.name)) : [join(folder, entry.name)]))
    .filter((file) => /\.tsx?$/.test(file))

export const parse = (file) => {
  const text = readFileSync(file, "utf8")
  const { program, comments, errors } = parseSync(file, text)
  if (errors.length > 0) throw new Error(`${file}: ${errors[0].message}`)
  const place = ({ start }) => `${relative(root, file)}:${text.slice(0, start).split("\n").length}`
  return { text, statements: program.body, comments, place }
}

export function* walk(node) {
  if (typeof node !== "object" || node === null) return
  if (node.type !== undefined) yield node
  for (const child of Object.values(node)) yield* walk(child)
}

/** Every import and re-export in a package, of values or of types. A relative one has the file that it names as `target`. */
export const importsIn = (folder) =>
  sourceFiles(folder).flatMap((file) => {
    const { statements, place } = parse(file)
    return [...walk(statements)]
      .filter(({ source }) => typeof source?.value === "string")
      .map(({ source }) => ({
        file,
        specifier: source.value,
        target: source.value.startsWith(".") ? resolve(dirname(file), source.value) : undefined,
        place: place(source),
      }))
  })
