// Writes a report of each package's public API, and of the command line, to api/. With --check it fails if one differs.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { weir } from "../apps/cli/dist/grammar.js"
import { commandReport } from "./api/commands.js"
import { packageReport } from "./api/declarations.js"

const root = fileURLToPath(new URL("..", import.meta.url))
const folder = join(root, "api")
const HEADING = "// Written by `npm run api`. A line that is changed or removed may break users.\n\n"

const packages = readdirSync(join(root, "packages")).filter((name) =>
  existsSync(join(root, "packages", name, "package.json")),
)
const reports = new Map([
  ...packages.map((name) => [`${name}.txt`, HEADING + packageReport(join(root, "packages", name))]),
  ["cli.txt", HEADING + commandReport(weir)],
])

const stored = (name) => (existsSync(join(folder, name)) ? readFileSync(join(folder, name), "utf8") : undefined)

const linesNotIn = (text = "", other = "") => {
  const others = new Set(other.split("\n"))
  return text.split("\n").filter((line) => !others.has(line))
}

mkdirSync(folder, { recursive: true })
const changed = [...new Set([...readdirSync(folder), ...reports.keys()])].filter(
  (name) => stored(name) !== reports.get(name),
)

if (!process.argv.includes("--check")) {
  for (const name of changed) {
    if (reports.has(name)) writeFileSync(join(folder, name), reports.get(name))
    else rmSync(join(folder, name))
  }
} else if (changed.length > 0) {
  for (const name of changed) {
    console.error(`api/${name} differs from the code:`)
    for (const line of linesNotIn(stored(name), reports.get(name))) console.error(`- ${line}`)
    for (const line of linesNotIn(reports.get(name), stored(name))) console.error(`+ ${line}`)
  }
  console.error("If the change is meant, run `npm run api` and commit api/.")
  process.exitCode = 1
}
