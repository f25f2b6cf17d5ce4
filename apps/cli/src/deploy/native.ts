// Finds native code among a bundle's files. Packages load it by computed paths, which a bundler cannot follow.
import { existsSync, readFileSync } from "node:fs"
import { join } from "node:path"

const PACKAGE = /^(.*[/\\]node_modules[/\\]((?:@[^/\\]+[/\\])?[^/\\]+))[/\\]/
const PLATFORM_PACKAGE = /(linux|darwin|win32)-(x64|arm64)/

const isNative = (folder: string): boolean => {
  if (["binding.gyp", "prebuilds", "build/Release"].some((name) => existsSync(join(folder, name)))) return true
  const file = join(folder, "package.json")
  const manifest = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : {}
  const optional = Object.keys(manifest.optionalDependencies ?? {})
  return (
    Boolean(manifest.gypfile || manifest.napi || manifest.neon) || optional.some((name) => PLATFORM_PACKAGE.test(name))
  )
}

/** The names of the packages, and of the addons outside any package. */
export const nativeAmong = (files: ReadonlyArray<string>): Array<string> => {
  const nameOf = (file: string): string => PACKAGE.exec(file)?.[2] ?? file
  const folders = new Set(files.flatMap((file) => PACKAGE.exec(file)?.[1] ?? []))
  const addons = files.filter((file) => file.endsWith(".node"))
  return [...new Set([...addons, ...[...folders].filter(isNative).map((folder) => `${folder}/`)].map(nameOf))]
}
