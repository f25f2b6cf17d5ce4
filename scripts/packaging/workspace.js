import { spawnSync } from "node:child_process"
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { fileURLToPath } from "node:url"

export const root = fileURLToPath(new URL("../..", import.meta.url))

export const readManifest = (folder) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"))

export const writeManifest = (folder, manifest) =>
  writeFileSync(join(folder, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`)

export const isOurs = (name) => name.startsWith("@weir/")

export const shortName = (name) => name.slice("@weir/".length)

/** As npm and pnpm name it. */
export const tarballName = ({ name, version }) => `weir-${shortName(name)}-${version}.tgz`

export const packageFolders = (...parents) =>
  parents
    .flatMap((parent) => readdirSync(join(root, parent)).map((name) => join(root, parent, name)))
    .filter((folder) => existsSync(join(folder, "package.json")))

/** The manifests of the packages that are given out, each after those that it depends on. */
export const publicPackages = () => {
  const manifests = packageFolders("packages", "apps")
    .map(readManifest)
    .filter((manifest) => !manifest.private)
  const ordered = new Set()
  const add = (manifest) => {
    manifests.filter(({ name }) => manifest.dependencies?.[name]).forEach(add)
    ordered.add(manifest)
  }
  manifests.forEach(add)
  return [...ordered]
}

/** Gives the standard output, if it is piped. A failure ends this process, since the program has said why. */
export const run = (program, args, options = {}) => {
  const shell = process.platform === "win32" && program === "npm"
  const { status, error, stdout } = spawnSync(program, args, {
    cwd: root,
    stdio: "inherit",
    encoding: "utf8",
    shell,
    ...options,
  })
  if (status === 0) return stdout
  console.error(`${stdout ?? ""}error: ${[program, ...args].join(" ")} failed${error ? `: ${error.message}` : "."}`)
  process.exit(status ?? 1)
}

export const output = (program, args) => run(program, args, { stdio: ["ignore", "pipe", "inherit"] })

export const pnpm = (...args) => output(process.execPath, [join(root, "scripts/pnpm.js"), ...args])
