// Imports only point down. Tests may reach up.
import { basename, dirname, join, resolve, sep } from "node:path"
import { isOurs, readManifest, shortName } from "../packaging/workspace.js"
import { parse, sourceFiles } from "./source.js"

const ENGINE = ["yson", "core", "spec", "runtime"]

const LIBRARIES = {
  yson: [],
  core: ["yson"],
  spec: ["yson", "core"],
  "yt-client": ["yson", "core"],
  companion: ["yson", "core", "spec"],
  runtime: ["yson", "core", "spec"],
  testing: ENGINE,
  kafka: ENGINE,
  "store-sqlite": ENGINE,
  "store-postgres": ENGINE,
  "store-ytsaurus": [...ENGINE, "yt-client"],
}

/** What each package may import. */
const BELOW = {
  ...LIBRARIES,
  examples: Object.keys(LIBRARIES),
  cli: [...Object.keys(LIBRARIES), "examples"],
  bench: [...Object.keys(LIBRARIES), "examples", "cli"],
}

const importsOf = (file) => {
  const { text, statements, module, place } = parse(file)
  const literals = [
    ...statements.flatMap(({ source }) => source ?? []),
    ...module.dynamicImports.map(({ moduleRequest }) => moduleRequest),
  ]
  return literals.map((each) => ({ file, specifier: text.slice(each.start + 1, each.end - 1), place: place(each) }))
}

export const layerProblems = (folder) => {
  const name = basename(folder)
  if (!(name in BELOW)) return [`${folder}: it has no place in scripts/structure/layers.js`]
  const dependencies = Object.keys(readManifest(folder).dependencies ?? {})
  return [
    ...dependencies.map((specifier) => ({ specifier, place: join(folder, "package.json") })),
    ...sourceFiles(folder).flatMap(importsOf),
  ].flatMap(({ file, specifier, place }) => {
    if (specifier.startsWith(".") && !resolve(dirname(file), specifier).startsWith(folder + sep)) {
      return `${place}: ${specifier} is outside the package`
    }
    const isAllowed = !isOurs(specifier) || BELOW[name].includes(shortName(specifier).split("/")[0])
    return isAllowed ? [] : `${place}: ${specifier} is not below ${name}`
  })
}
