// Checks the tarballs that a release would publish, with publint, "Are the types wrong?" and rules of our own.
import { readFileSync } from "node:fs"
import { posix } from "node:path"
import { checkPackage, createPackageFromTarballData } from "@arethetypeswrong/core"
import { publint } from "publint"
import { formatMessage } from "publint/utils"
import { registryTarballs } from "./packaging/tarballs.js"

/** These are exported only so that their paths can be resolved. */
const NOT_FOR_IMPORT = [/\.yson$/, /^\.\/bin\//]

const lintProblems = async (bytes) => {
  const { messages, pkg } = await publint({ pack: { tarball: bytes.buffer }, strict: true })
  return messages.map((message) => `publint: ${formatMessage(message, pkg, { color: false })}`)
}

/** attw's `esm-only` profile: the packages are not for `require`, nor for resolvers that know no export maps. */
const typeProblems = async (contents) => {
  const analysis = await checkPackage(contents, { excludeEntrypoints: NOT_FOR_IMPORT })
  if (!analysis.types) return ["attw: it has no types"]
  return analysis.problems
    .filter(({ resolutionKind, resolutionOption }) => !/^node(10|16-cjs)$/.test(resolutionKind ?? resolutionOption))
    .map((problem) => `attw: ${JSON.stringify(problem)}`)
}

const contentProblems = (contents) => {
  const folder = `/node_modules/${contents.packageName}`
  const files = contents.listFiles()
  const manifest = JSON.parse(contents.readFile(`${folder}/package.json`))
  const sources = files
    .filter((file) => file.endsWith(".map"))
    .flatMap((map) => JSON.parse(contents.readFile(map)).sources.map((each) => posix.join(posix.dirname(map), each)))
  const maps = files.filter((file) => file.endsWith(".d.ts")).map((file) => file.replace(/\.d\.ts$/, ".js.map"))
  return [
    ...[...new Set([`${folder}/README.md`, `${folder}/LICENSE`, ...maps, ...sources])]
      .filter((file) => !files.includes(file))
      .map((file) => `it lacks ${posix.relative(folder, file)}`),
    ...["description", "license", "files", "exports", "engines"]
      .filter((field) => manifest[field] === undefined)
      .map((field) => `its package.json lacks "${field}"`),
  ]
}

const tarballs = registryTarballs()
for (const { name, file } of tarballs) {
  const bytes = new Uint8Array(readFileSync(file))
  const contents = createPackageFromTarballData(bytes)
  for (const problem of [
    ...(await lintProblems(bytes)),
    ...(await typeProblems(contents)),
    ...contentProblems(contents),
  ]) {
    console.error(`${name}: ${problem}`)
    process.exitCode = 1
  }
}
if (!process.exitCode) console.log(`${tarballs.length} packages are fit to publish.`)
