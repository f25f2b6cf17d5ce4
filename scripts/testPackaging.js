// Runs the packaging tests, and records a digest of the files that they depend on. With --if-due it runs them only if
// those files have changed since, or the record is old. A committed record needs no history, so any clone can tell.
import { createHash } from "node:crypto"
import { existsSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { output, root, run } from "./packaging/workspace.js"

const RECORD = ".ci/packaging.json"

/** Any source file can break an install in a way that these lists do not foresee, so a record expires. */
const MAX_AGE_DAYS = 30

/** Git pathspecs of the files whose contents matter. */
const CONTENTS = [
  "*package.json",
  "*tsconfig*.json",
  "pnpm-*.yaml",
  ".pnpmfile.cjs",
  "turbo.json",
  ...["checkPackages", "pack", "pnpm", "prepare", "release", "rootManifest"].map((name) => `scripts/${name}.js`),
  "scripts/packaging",
  ".ci/install",
  ...["bin", "scripts", "template", "src/origin.ts", "src/commands/init.ts", "src/loader"].map(
    (path) => `apps/cli/${path}`,
  ),
]

/** Of these only the names matter: the public modules, and the files that each tarball must have. */
const NAMES = [":(glob)packages/*/src/*.ts", ":(glob)*/*/README.md", "LICENSE"]

const filesAt = (pathspecs) =>
  output("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", ...pathspecs])
    .split("\0")
    .filter((file) => file !== "" && existsSync(join(root, file)))
    .sort()

const contents = filesAt(CONTENTS).map((file) => [file, readFileSync(join(root, file), "utf8")])
const digest = createHash("sha256")
  .update(JSON.stringify([contents, filesAt(NAMES)]))
  .digest("hex")

const last = existsSync(join(root, RECORD)) ? JSON.parse(readFileSync(join(root, RECORD), "utf8")) : {}
const isRecent = Math.abs(Date.now() - Date.parse(last.passedOn)) < MAX_AGE_DAYS * 86_400_000

if (process.argv.includes("--if-due") && last.digest === digest && isRecent) {
  console.log(`The packaging tests are skipped: they passed on ${last.passedOn}, and packaging has not changed.`)
} else {
  // The dry run includes pack:check.
  run("npm", ["run", "--silent", "release", "--", "--dry-run"])
  run("npm", ["run", "--silent", "test:install"])
  const record = { digest, passedOn: new Date().toISOString().slice(0, 10) }
  writeFileSync(join(root, RECORD), `${JSON.stringify(record, null, 2)}\n`)
  console.log(`The packaging tests passed. Commit ${RECORD}, so that CI can skip them.`)
}
