import { readFile } from "node:fs/promises"
import Module, { type LoadHook, type ResolveHook } from "node:module"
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
  const options = compilation(url)
  return options ? { format: "module", source: compileSync(options), shortCircuit: true } : next(url, context)
}

interface Since24 {
  readonly registerHooks: (hooks: { readonly resolve: ResolveHook; readonly load: LoadHook }) => void
}

const ALL_OF_EFFECT = /\bfrom\s*["'](effect)["']/

/** From Node 24 on they run in this thread, which saves the memory of another. */
export const registerHooksFor = async (file: string): Promise<void> => {
  if (Number.parseInt(process.versions.node) >= 24) {
    return (Module as unknown as Since24).registerHooks({ resolve, load })
  }
  // Its hundreds of modules would each wait for the hooks' thread, which takes a fifth of a short run.
  const wanted = ALL_OF_EFFECT.exec(await readFile(file, "utf8"))?.[1]
  // A literal here would put all of Effect into the bundle of `weir deploy`.
  if (wanted !== undefined) await import(wanted)
  Module.register("./hooks.js", import.meta.url)
}
