import { readFile } from "node:fs/promises"
import Module, { type LoadHook, type ResolveHook } from "node:module"
import { fileURLToPath } from "node:url"
import { bundled, exportNames, standIn } from "./bundled.ts"
import { compileSync } from "./compiler.ts"
import { compilation, redirect } from "./rules.ts"

// Given a `next` that returns at once, these do too.
const resolve: ResolveHook = (specifier, context, next) => {
  const { first, fallback } = redirect({ specifier, parentURL: context.parentURL })
  try {
    return next(first.specifier, { ...context, parentURL: first.parentURL })
  } catch (error) {
    if (fallback === undefined) throw error
    return next(fallback.specifier, { ...context, parentURL: fallback.parentURL })
  }
}

const load: LoadHook = (url, context, next) => {
  const exports = bundled.get(url)
  if (exports) return { format: "module", source: standIn(url, Object.keys(exports)), shortCircuit: true }
  const options = compilation(url)
  return options ? { format: "module", source: compileSync(options), shortCircuit: true } : next(url, context)
}

interface Since24 {
  readonly registerHooks: (hooks: { readonly resolve: ResolveHook; readonly load: LoadHook }) => void
}

interface Compiling {
  _compile: (this: Compiling, source: string, file: string, format?: string) => unknown
}

/**
 * `require` of an ES module bypasses the hooks' thread, and would load the files of bundled modules. So the first such
 * call is preceded by loading every stand-in, in the way that `require` would load its file.
 */
const guardRequire = (): void => {
  const prototype = Module.prototype as unknown as Compiling
  const compile = prototype._compile
  let isGuarded = false
  prototype._compile = function (source, file, format) {
    if (format === "module" && !isGuarded) {
      isGuarded = true
      for (const [url, names] of exportNames()) {
        const path = fileURLToPath(url)
        compile.call(new Module(path) as unknown as Compiling, standIn(url, names), path, format)
      }
    }
    return compile.call(this, source, file, format)
  }
}

let isRegistered = false

/** From Node 24 on they run in this thread, which saves the memory of another. */
export const registerHooks = (): void => {
  if (isRegistered) return
  isRegistered = true
  if (Number.parseInt(process.versions.node) >= 24) {
    return (Module as unknown as Since24).registerHooks({ resolve, load })
  }
  if (bundled.size > 0) guardRequire()
  Module.register("./hooks.js", import.meta.url, { data: exportNames() })
}

const ALL_OF_EFFECT = /\bfrom\s*["'](effect)["']/

export const registerHooksFor = async (file: string): Promise<void> => {
  // Its hundreds of modules would each wait for the hooks' thread, which takes a fifth of a short run.
  const wanted = ALL_OF_EFFECT.exec(await readFile(file, "utf8"))?.[1]
  // A literal here would put all of Effect into the bundle of `weir deploy`.
  if (wanted !== undefined) await import(wanted)
  registerHooks()
}
