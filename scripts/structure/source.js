import { readdirSync, readFileSync } from "node:fs"
import { join, relative } from "node:path"
import { parseSync } from "oxc-parser"
import { root } from "../packaging/workspace.js"

const NOT_SOURCE = /^(node_modules|dist|test|template|\..*)$|\.test\.ts$/

export const sourceFiles = (folder) =>
  readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !NOT_SOURCE.test(name))
    .flatMap((entry) => (entry.isDirectory() ? sourceFiles(join(folder, entry.name)) : [join(folder, entry.name)]))
    .filter((file) => /\.tsx?$/.test(file))

export const parse = (file) => {
  const text = readFileSync(file, "utf8")
  const { program, module, comments, errors } = parseSync(file, text)
  if (errors.length > 0) throw new Error(`${file}: ${errors[0].message}`)
  const place = ({ start }) => `${relative(root, file)}:${text.slice(0, start).split("\n").length}`
  return { text, statements: program.body, module, comments, place }
}
