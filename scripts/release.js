// Builds, checks and packs the packages, and shows what npm would publish. Only --publish sends anything.
import { rmSync } from "node:fs"
import { join } from "node:path"
import { parseArgs } from "node:util"
import { unreleasedEntries } from "./packaging/changelog.js"
import { output, packageFolders, pnpm, run } from "./packaging/workspace.js"

const USAGE = "Usage: npm run release [-- --dry-run | --publish [--from PACKAGE]]"

const refuse = (lines, code) => {
  console.error(lines.join("\n"))
  process.exit(code)
}

const readFlags = () => {
  const options = { "dry-run": { type: "boolean" }, publish: { type: "boolean" }, from: { type: "string" } }
  try {
    return parseArgs({ options }).values
  } catch (error) {
    return refuse([`error: ${error.message}`, USAGE], 2)
  }
}

const flags = readFlags()
// npm keeps a --dry-run that comes before the `--` for itself.
const isReal = flags.publish && !flags["dry-run"] && process.env.npm_config_dry_run !== "true"

const obstacles = [
  output("git", ["status", "--porcelain"]) !== "" && "There are changes that are not committed.",
  unreleasedEntries() !== "" &&
    "CHANGELOG.md has entries under Unreleased. Run `npm run release:version -- VERSION`, and commit.",
].filter(Boolean)
if (isReal && obstacles.length > 0) {
  refuse(
    obstacles.map((obstacle) => `error: ${obstacle}`),
    1,
  )
}

pnpm("install", "--frozen-lockfile")
// The output of a source file that has been moved stays in dist, and in turbo's cache, and would be packed.
for (const folder of packageFolders("packages", "apps")) rmSync(join(folder, "dist"), { recursive: true, force: true })
run("npm", ["run", "--silent", "build", "--", "--force"])
run("npm", ["run", "--silent", "api:check"])
run("npm", ["run", "--silent", "pack:check"])
if (isReal) run("npm", ["run", "--silent", "test:install"])

const { registryTarballs } = await import("./packaging/tarballs.js")
const tarballs = registryTarballs()
const first = flags.from === undefined ? 0 : tarballs.findIndex(({ name }) => name === flags.from)
if (first < 0) refuse([`error: There is no package ${flags.from}.`, USAGE], 2)

for (const { file } of tarballs.slice(first)) {
  run("npm", ["publish", file, ...(isReal ? [] : ["--dry-run", "--offline", "--loglevel=error"])])
}

for (const obstacle of obstacles) console.error(`warning: ${obstacle}`)
console.log(
  isReal ? `Published. Now run: git tag v${tarballs[0].version}` : "This was a dry run: nothing was published.",
)
