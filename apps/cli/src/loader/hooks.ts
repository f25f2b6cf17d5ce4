// Module hooks for Node before 24. They run in a thread of their own.
import type { InitializeHook, LoadHook, ResolveHook } from "node:module"
import { type ExportNames, standIn } from "./bundled.ts"
import { compile } from "./compiler.ts"
import { compilation, redirect } from "./rules.ts"

let exportNames: ExportNames = new Map()

export const initialize: InitializeHook<ExportNames> = (given) => void (exportNames = given)

export const resolve: ResolveHook = async (specifier, context, next) => {
  const { first, fallback } = redirect({ specifier, parentURL: context.parentURL })
  try {
    return await next(first.specifier, { ...context, parentURL: first.parentURL })
  } catch (error) {
    if (fallback === undefined) throw error
    return next(fallback.specifier, { ...context, parentURL: fallback.parentURL })
  }
}

export const load: LoadHook = async (url, context, next) => {
  const names = exportNames.get(url)
  if (names) return { format: "module", source: standIn(url, names), shortCircuit: true }
  const options = compilation(url)
  return options ? { format: "module", source: await compile(options), shortCircuit: true } : next(url, context)
}
