// The direction of imports between the folders of a package's src/internal.
import { basename, join, relative, sep } from "node:path"

/**
 * By package. Each chain of `order` lists tiers of folders from the top down, and no folder imports from a tier above
 * its own. `only` names the folders that alone may import a package.
 */
const RULES = {
  runtime: {
    order: [
      [
        ["startup"],
        ["flow", "sharding", "status"],
        ["run"],
        ["sources"],
        ["steps"],
        ["threads"],
        ["state", "timers", "sinks", "deadLetters"],
        ["commit"],
      ],
      [["files"], ["formats"]],
    ],
    only: { "@weir/spec": ["flow", "startup"] },
  },
}

export const folderProblems = (folder, imports, { order = [], only = {} } = RULES[basename(folder)] ?? {}) => {
  /** It is ".." for a path outside src/internal. */
  const entryOf = (path) => relative(join(folder, "src/internal"), path).split(sep)[0]
  return imports.flatMap(({ file, specifier, target, place }) => {
    const from = entryOf(file)
    if (from === "..") return []
    if (target === undefined) {
      const allowed = Object.entries(only).find(([name]) => `${specifier}/`.startsWith(`${name}/`))?.[1]
      return allowed?.includes(from) === false ? `${place}: only ${allowed.join("/, ")}/ may import ${specifier}` : []
    }
    const to = entryOf(target)
    const pointsUp = order.some((tiers) => {
      const [fromTier, toTier] = [from, to].map((name) => tiers.findIndex((tier) => tier.includes(name)))
      return toTier >= 0 && toTier < fromTier
    })
    return pointsUp ? `${place}: ${from}/ imports ${to}/, which is above it` : []
  })
}
