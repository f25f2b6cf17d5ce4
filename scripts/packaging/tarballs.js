// Every way of giving out the packages starts from the tarballs that the registry would get, and changes only manifests.
import { mkdirSync, mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { create, extract } from "tar"
import { pnpm, publicPackages, readManifest, tarballName, writeManifest } from "./workspace.js"

const scratch = mkdtempSync(join(tmpdir(), "weir-pack-"))
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }))

const scratchFolder = () => mkdtempSync(join(scratch, "step-"))

/** Packs what is built. pnpm adds the licence, and puts versions in the place of `workspace:` and `catalog:`. */
export const registryTarballs = () => {
  const folder = scratchFolder()
  const packages = publicPackages()
  pnpm(...packages.map(({ name }) => `--filter=${name}`), "pack", "--pack-destination", folder)
  return packages.map(({ name, version }) => ({ name, version, file: join(folder, tarballName({ name, version })) }))
}

export const unpack = (file, folder, editManifest) => {
  mkdirSync(folder, { recursive: true })
  extract({ file, cwd: folder, strip: 1, sync: true })
  const { devDependencies: _tools, scripts: _scripts, ...manifest } = readManifest(folder)
  writeManifest(folder, editManifest(manifest))
}

/** With no times in it, so that the same code gives the same bytes, and users' lock files stay true. */
export const repack = (from, to, editManifest) => {
  const cwd = scratchFolder()
  unpack(from, join(cwd, "package"), editManifest)
  create({ file: to, cwd, gzip: true, portable: true, noMtime: true, sync: true }, ["package"])
}
