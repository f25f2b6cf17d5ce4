// Imports between packages only point down. Tests may reach up.
import { basename, join, sep } from "node:path"
import { isOurs, readManifest, shortName } from "../packaging/workspace.js"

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

export const layerProblems = (folder, imports) => {
  const name = basename(folder)
  if (!(name in BELOW)) return [`${folder}: it has no place in scripts/structure/layers.js`]
  const dependencies = Object.keys(readManifest(folder).dependencies ?? {})
  return [...dependencies.map((specifier) => ({ specifier, place: join(folder, "package.json") })), ...imports].flatMap(
    ({ specifier, target, place }) => {
      if (target !== undefined && !target.startsWith(folder + sep)) {
        return `${place}: ${specifier} is outside the package`
      }
      const isAllowed = !isOurs(specifier) || BELOW[name].includes(shortName(specifier).split("/")[0])
      return isAllowed ? [] : `${place}: ${specifier} is not below ${name}`
    },
  )
}
