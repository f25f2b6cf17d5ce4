// Bundles what `weir run` loads, from the packages that are installed here.
import { existsSync, readFileSync } from "node:fs"
import { createRequire } from "node:module"
import { dirname, join } from "node:path"
import { pathToFileURL } from "node:url"
import type * as Esbuild from "esbuild"
import { SHARED } from "../rules.ts"
import { type Cached, type Stamps, stampOf } from "./cache.ts"

/** Whatever these import with `import()` stays outside the bundle, unless it is listed too. */
const ROOTS = ["../../program.js", "../../process/exit.js", "../../commands/run.js", "@weir/store-sqlite", "effect"]

/** The bundler would drop an import that nothing uses. */
const ENTRY = ROOTS.map((root, index) => `import * as $${index} from "${root}"; Object.keys($${index})`).join("\n")

/** The check for forgotten writes looks for this comment, and parses only the module that it needs. */
const BOUNDARY = "/*! weir: next module */"

const manifestOf = (folder: string): string => {
  const file = join(folder, "package.json")
  return existsSync(file) || dirname(folder) === folder ? file : manifestOf(dirname(folder))
}

/** A package manager changes these when it links another version, even if it leaves the files of the old one. */
const installFolders = (file: string): Array<string> =>
  Array.from(file.matchAll(/\/(node_modules|\.pnpm)(?=\/)/g), ({ index, 0: name }) =>
    file.slice(0, index + name.length),
  )

/** Has each module of Effect's and Weir's keep its own URL, and give its exports to the host. Stamps every file. */
const asModules = (stamps: Stamps): Esbuild.Plugin => ({
  name: "as-modules",
  setup: (bundler) => {
    const require = createRequire(import.meta.url)
    // The driver finds its native code by its own path.
    bundler.onResolve({ filter: /^@photostructure\/sqlite$/ }, ({ path, importer }) => ({
      path: createRequire(importer).resolve(path),
      external: true,
    }))
    bundler.onLoad({ filter: /./ }, ({ path }) => {
      const manifest = manifestOf(dirname(path))
      for (const each of [path, manifest, ...installFolders(path)]) stamps[each] ??= stampOf(each)
      if (!SHARED.test((require(manifest) as { name?: string }).name ?? "")) return undefined
      const url = JSON.stringify(pathToFileURL(path).href)
      const code = readFileSync(path, "utf8")
        .replace(/\bimport\.meta\b/g, () => `weirHost.meta(${url})`)
        .replace(/\bimport\(/g, () => `weirHost.import(${url}, `)
      const adding = `import * as weirSelf from ${JSON.stringify(path)}; weirHost.add(${url}, weirSelf)`
      return { contents: [BOUNDARY, code, adding].join("\n") }
    })
  },
})

/** The source is that of a function, which takes a host and `require`. */
export const build = async (): Promise<Cached> => {
  const esbuild = createRequire(import.meta.url)("esbuild") as typeof Esbuild
  const stamps: Stamps = {}
  try {
    const { outputFiles } = await esbuild.build({
      stdin: { contents: ENTRY, resolveDir: import.meta.dirname },
      bundle: true,
      write: false,
      platform: "node",
      format: "cjs",
      target: `node${process.versions.node}`,
      minifyWhitespace: true,
      minifySyntax: true,
      lineLimit: 200,
      tsconfigRaw: {},
      legalComments: "inline",
      banner: { js: '(function (weirHost, require) { "use strict";' },
      footer: { js: `${BOUNDARY} })` },
      logLevel: "silent",
      plugins: [asModules(stamps)],
    })
    return { source: outputFiles[0].text, stamps }
  } finally {
    await esbuild.stop()
  }
}
