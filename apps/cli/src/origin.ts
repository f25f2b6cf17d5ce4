// Where this copy of Weir came from. The names `weir` and `@weir/*` on the registry are not ours, so a new project must
// get Weir from the same place, and never by a version.
import { existsSync, readFileSync } from "node:fs"
import { basename, dirname, join, resolve } from "node:path"
import { pathToFileURL } from "node:url"

export type Dependencies = Readonly<Record<string, string>>

/** What a project's own code is likely to import. The command's tarball brings the other packages with it. */
const DIRECT = ["cli", "core", "testing"]

interface Lock {
  readonly packages?: Record<string, { readonly resolved?: string } | undefined>
}

const readLock = (project: string): Lock => {
  try {
    return JSON.parse(readFileSync(join(project, "node_modules/.package-lock.json"), "utf8")) as Lock
  } catch {
    return {}
  }
}

/** What npm has recorded for the package in this folder of a project, if that is a repository or a file. */
const recorded = (project: string, name: string): string | undefined => {
  const resolved = readLock(project).packages?.[`node_modules/${name}`]?.resolved
  if (resolved?.startsWith("file:")) return `file:${resolve(project, resolved.slice("file:".length))}`
  return resolved?.startsWith("git+") ? resolved : undefined
}

const allOrNone = (entries: ReadonlyArray<readonly [string, string | undefined]>): Dependencies | undefined =>
  entries.every(([, source]) => source !== undefined) ? (Object.fromEntries(entries) as Dependencies) : undefined

/** `cli` is the real folder of the command's package. Gives nothing if npm has left no record, as in a global install. */
export const weirDependencies = (cli: string): Dependencies | undefined => {
  const above = resolve(cli, "../..")
  switch (basename(dirname(cli))) {
    // CLONE/apps/cli
    case "apps":
      return existsSync(join(above, ".git")) ? { weir: `git+${pathToFileURL(above).href}` } : undefined
    // PROJECT/node_modules/weir/dist/cli
    case "dist":
      return allOrNone([["weir", recorded(resolve(above, "../.."), "weir")]])
    // PROJECT/node_modules/@weir/cli
    default:
      return allOrNone(DIRECT.map((name) => [`@weir/${name}`, recorded(dirname(above), `@weir/${name}`)]))
  }
}
