// Runs the pnpm that package.json pins, through npm, so that a machine needs only Node and npm.
import { spawnSync } from "node:child_process"
import { readFileSync } from "node:fs"

const root = new URL("..", import.meta.url)
const { packageManager } = JSON.parse(readFileSync(new URL("package.json", root), "utf8"))

const npmArguments = ["exec", "--yes", "--loglevel=error", `--package=${packageManager}`, "--", "pnpm"]
const { status, error } = spawnSync("npm", [...npmArguments, ...process.argv.slice(2)], {
  cwd: root,
  stdio: "inherit",
  shell: process.platform === "win32",
  env: { TURBO_TELEMETRY_DISABLED: "1", TURBO_NO_UPDATE_NOTIFIER: "1", ...process.env },
})
if (error) console.error(`Could not start npm: ${error.message}`)
process.exit(status ?? 1)
