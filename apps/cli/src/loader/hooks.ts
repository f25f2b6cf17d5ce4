// Node's module hooks for a user's pipeline. They run in a thread of their own.
import { statSync } from "node:fs"
import { readFile } from "node:fs/promises"
import type { LoadHook, ResolveHook } from "node:module"
import { fileURLToPath, pathToFileURL } from "node:url"

/** Two copies of these would not recognise each other's classes, so every import gets the command's own. */
export const SHARED = /^(effect|@weir\/[^/]+)(\/|$)/

const TYPESCRIPT = /\.m?ts$/

/** It is a module even in a folder with no package.json, and esbuild, unlike Node, says where its syntax is wrong. */
const isPipelineScript = (path: string): boolean => /[/\\]pipeline\.m?js$/.test(path) && !path.includes("node_modules")

const isFile = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isFile() === true

/** What TypeScript would take a relative import to mean. */
const sourceFor = (url: URL): string | undefined => {
  const path = fileURLToPath(url)
  return [path, path.replace(/\.(m?)js$/, ".$1ts"), `${path}.ts`, `${path}.js`, `${path}/index.ts`].find((each) => {
    try {
      return isFile(each)
    } catch {
      return false
    }
  })
}

export const resolve: ResolveHook = async (specifier, context, next) => {
  const { parentURL } = context
  if (SHARED.test(specifier)) {
    try {
      return await next(specifier, { ...context, parentURL: import.meta.url })
    } catch {
      return next(specifier, { ...context, parentURL })
    }
  }
  if (specifier.startsWith(".") && parentURL?.startsWith("file:") && TYPESCRIPT.test(parentURL)) {
    const source = sourceFor(new URL(specifier, parentURL))
    if (source !== undefined) return next(pathToFileURL(source).href, context)
  }
  return next(specifier, context)
}

export const load: LoadHook = async (url, context, next) => {
  if (!url.startsWith("file:")) return next(url, context)
  const path = fileURLToPath(url)
  const isTypeScript = TYPESCRIPT.test(path)
  if (!isTypeScript && !isPipelineScript(path)) return next(url, context)
  const { transform } = await import("esbuild")
  const { code } = await transform(await readFile(path, "utf8"), {
    loader: isTypeScript ? "ts" : "js",
    format: "esm",
    target: `node${process.versions.node}`,
    sourcefile: path,
    sourcemap: "inline",
  })
  return { format: "module", source: code, shortCircuit: true }
}
