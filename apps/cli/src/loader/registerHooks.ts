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

/** From Node 24 on they run in this thread, which saves the memory of another. */
export const registerHooks = (): void => {
  if (Number.parseInt(process.versions.node) >= 24) (Module as unknown as Since24).registerHooks({ resolve, load })
  else Module.register("./hooks.js", import.meta.url)
}
