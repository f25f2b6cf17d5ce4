// The modules that this thread has from the bundle. Node must not load their files, which would make second copies.

export type Exports = Readonly<Record<string, unknown>>

/** The names that each module exports, by its URL. */
export type ExportNames = ReadonlyMap<string, ReadonlyArray<string>>

const KEY = "@weir/cli/bundled"

/** By URL. It is global, because stand-ins read it, and this module is loaded both inside the bundle and outside. */
export const bundled: Map<string, Exports> = ((globalThis as Record<symbol, Map<string, Exports>>)[Symbol.for(KEY)] ??=
  new Map())

export const exportNames = (): ExportNames => new Map(Array.from(bundled, ([url, all]) => [url, Object.keys(all)]))

/** The source of a module that exports the bundle's values. They are copied once, so it would miss an assignment. */
export const standIn = (url: string, names: ReadonlyArray<string>): string =>
  [
    `const all = globalThis[Symbol.for("${KEY}")].get(${JSON.stringify(url)})`,
    `const { ${names.map((name, index) => `"${name}": $${index}`).join()} } = all`,
    `export { ${names.map((name, index) => `$${index} as "${name}"`).join()} }`,
  ].join("\n")
