// What `npm install git+…` runs in its temporary clone: builds the packages, and lays them out in dist/.
//
// The root manifest depends on each as `file:dist/NAME`, so npm links node_modules/@weir/NAME to it, and never asks a
// registry for one. npm settles the tree before dist/ exists, so the root also lists all that the packages depend on.
import { existsSync, rmSync } from "node:fs"
import { join } from "node:path"
import { pnpm, root, shortName } from "./packaging/workspace.js"

const TAKEN_BY_ROOT = ["bin", "dependencies", "peerDependencies", "peerDependenciesMeta"]

const modules = join(root, "node_modules")

const layOut = async () => {
  // npm has filled it with other versions than the lock file's.
  rmSync(modules, { recursive: true, force: true })
  // The build needs its tools even for `npm install --omit=dev`.
  delete process.env.NODE_ENV
  pnpm("install", "--frozen-lockfile", "--filter=weir", "--filter=@weir/cli...")
  pnpm("exec", "turbo", "run", "build", "--filter=@weir/cli...", "--output-logs=errors-only")

  const { registryTarballs, unpack } = await import("./packaging/tarballs.js")
  for (const { name, file } of registryTarballs()) {
    unpack(file, join(root, "dist", shortName(name)), (manifest) => ({
      ...Object.fromEntries(Object.entries(manifest).filter(([field]) => !TAKEN_BY_ROOT.includes(field))),
      private: true,
    }))
  }
}

// Only just after npm has installed. pnpm runs this script at every install of the workspace, and npm runs it twice.
if (existsSync(join(modules, ".package-lock.json")) && !existsSync(join(modules, ".pnpm"))) await layOut()
