// Where a pipeline's imports lead, and which of its files are compiled.
import { statSync } from "node:fs"
import { fileURLToPath, pathToFileURL } from "node:url"
import type { TransformOptions } from "esbuild"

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

export interface Import {
  readonly specifier: string
  readonly parentURL: string | undefined
}

const ON_BEHALF = "weir-import:"

/** A specifier that leads where the given import does, whichever module imports it. */
export const onBehalf = (given: Import): string => ON_BEHALF + JSON.stringify(given)

/** What to resolve for an import, and what if that fails. */
export const redirect = (given: Import): { readonly first: Import; readonly fallback?: Import } => {
  const { specifier, parentURL } = given
  if (specifier.startsWith(ON_BEHALF)) return redirect(JSON.parse(specifier.slice(ON_BEHALF.length)) as Import)
  if (SHARED.test(specifier)) return { first: { specifier, parentURL: import.meta.url }, fallback: given }
  const isRelative = specifier.startsWith(".") && parentURL?.startsWith("file:") && TYPESCRIPT.test(parentURL)
  const source = isRelative ? sourceFor(new URL(specifier, parentURL)) : undefined
  return { first: source === undefined ? given : { specifier: pathToFileURL(source).href, parentURL } }
}

export type Compilation = TransformOptions & { readonly sourcefile: string }

/** Gives nothing for a module that Node loads by itself. */
export const compilation = (url: string): Compilation | undefined => {
  if (!url.startsWith("file:")) return undefined
  const sourcefile = fileURLToPath(url)
  const isTypeScript = TYPESCRIPT.test(sourcefile)
  if (!isTypeScript && !isPipelineScript(sourcefile)) return undefined
  const target = `node${process.versions.node}`
  return { loader: isTypeScript ? "ts" : "js", format: "esm", target, sourcefile, sourcemap: "inline" }
}
