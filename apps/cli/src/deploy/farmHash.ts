// `FarmHash` loads a native addon to hash a string, and a bundle has none.
import { readFileSync } from "node:fs"
import type { Plugin } from "esbuild"

const REASON =
  "FarmHash cannot hash a string in a bundle, which has no native code. Read the hash from the input's key, or put the pipeline in the workers' image and give the companion manager an entrypoint."

/** The module of `@weir/core` that loads it. */
const MODULE = /[/\\]dist[/\\]internal[/\\]fingerprints\.js$/

/** Puts the reason in the place of Node's "Cannot find module". */
export const withoutAddon: Plugin = {
  name: "without-addon",
  setup: (bundler) => {
    bundler.onResolve({ filter: /^node:module$/ }, ({ importer }) =>
      MODULE.test(importer) ? { path: "farmhash", namespace: "addon" } : undefined,
    )
    bundler.onLoad({ filter: /./, namespace: "addon" }, () => ({
      contents: `export const createRequire = () => () => { throw new Error(${JSON.stringify(REASON)}) }`,
    }))
  },
}

const importsFarmHash = (text: string): boolean => text.includes("@weir/core") && /\bFarmHash\b/.test(text)

/** Only a warning, since numbers can be hashed. Without it, a dead-letter stream could quietly take every input. */
export const farmHashWarnings = (files: ReadonlyArray<string>): Array<string> =>
  files.filter((file) => importsFarmHash(readFileSync(file, "utf8"))).map((file) => `${file}: warning: ${REASON}`)
