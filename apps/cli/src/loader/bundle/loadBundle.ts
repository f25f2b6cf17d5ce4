// Node takes longer to find, read and compile the modules of `weir run` than a small run takes. So they are bundled on
// first use, with whichever version of Effect is installed, and later runs load one script that is already compiled.
import { createRequire } from "node:module"
import { dirname, join } from "node:path"
import { fileURLToPath } from "node:url"
import { Script } from "node:vm"
import { isMainThread } from "node:worker_threads"
import { bundled, type Exports } from "../bundled.ts"
import type * as Hooks from "../registerHooks.ts"
import { onBehalf } from "../rules.ts"
import { cacheFile, read, write } from "./cache.ts"

/** With these flags of Node's, modules may be loaded already, or be found elsewhere than the bundler finds them. */
const CHANGES_LOADING = /(^|\s)(-r|-C|--(import|require|(experimental.)?loader|conditions|preserve.symlinks))\b/

/** What the bundle's modules call, in place of `import.meta` and `import()`. */
const host = {
  add: (url: string, exports: Exports): void => void bundled.set(url, exports),
  meta: (url: string): ImportMeta => ({
    url,
    filename: fileURLToPath(url),
    dirname: dirname(fileURLToPath(url)),
    resolve: (specifier) => import.meta.resolve(onBehalf({ specifier, parentURL: url })),
  }),
  import: (parentURL: string, specifier: string, options?: ImportCallOptions): Promise<unknown> =>
    import(onBehalf({ specifier, parentURL }), options),
}

const evaluate = async (): Promise<void> => {
  const file = cacheFile()
  const cached = read(file) ?? (await (await import("./build.ts")).build())
  // There is no such file, but the name marks the lines of a stack as the command's.
  const filename = join(import.meta.dirname, "bundle.js")
  const script = new Script(cached.source, { filename, cachedData: cached.cachedData })
  script.runInThisContext()(host, createRequire(import.meta.url))
  if (script.cachedDataRejected === false || !isMainThread) return
  const save = (): void => write(file, { ...cached, cachedData: script.createCachedData() })
  save()
  // V8 compiles a function when it is first called, so a run that ends has more of them to keep.
  process.once("exit", save)
}

/**
 * Has this thread's imports of Effect and Weir lead to the bundle, whether they name a package or a file. Call it before
 * any such import, or not at all. If there can be no bundle, it does nothing, and modules load from their files.
 */
export const loadBundle = async (): Promise<void> => {
  const flags = [...process.execArgv, process.env.NODE_OPTIONS].join(" ")
  // Windows has no user ids, by which to tell who can write to the cache.
  if (process.env.WEIR_NO_CACHE || CHANGES_LOADING.test(flags) || process.getuid === undefined) return
  try {
    await evaluate()
  } catch {
    return bundled.clear()
  }
  const hooks = bundled.get(new URL("../registerHooks.js", import.meta.url).href) as typeof Hooks
  hooks.registerHooks()
}
