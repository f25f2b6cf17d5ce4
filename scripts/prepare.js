// What `npm install git+…` runs in its temporary clone: builds the packages, and lays them out in dist/.
//
// The root manifest depends on each as `file:dist/NAME`, so npm links node_modules/@weir/NAME to it, and never asks a
// registry for one. npm settles the tree before dist/ exists, so the root also lists all that the packages depend on.
import { existsSync, renameSync, rmSync } from "node:fs"
import { join } from "node:path"
import { pnpm, root, shortName } from "./packaging/workspace.js"

const dist = join(root, "dist")

const layOut = async () => {
  // npm has filled it with other versions than the lock file's.
  rmSync(join(root, "node_modules"), { recursive: true, force: true })
  pnpm("install", "--frozen-lockfile", "--filter=weir", "--filter=@weir/cli...")
  pnpm("exec", "turbo", "run", "build", "--filter=@weir/cli...", "--output-logs=errors-only")

  const { registryTarballs, unpack } = await import("./packaging/tarballs.js")
  const unfinished = join(root, ".cache/dist")
  for (const { name, file } of registryTarballs()) {
    unpack(file, join(unfinished, shortName(name)), (manifest) => {
      const { bin, dependencies, peerDependencies, peerDependenciesMeta, ...rest } = manifest
      return { ...rest, private: true }
    })
  }
  renameSync(unfinished, dist)
}

// pnpm runs this script at every install of the workspace, and npm runs it twice.
if (process.env.npm_config_user_agent?.startsWith("npm/") && !existsSync(dist)) await layOut()
