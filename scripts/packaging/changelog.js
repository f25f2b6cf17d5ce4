import { readFileSync } from "node:fs"
import { join } from "node:path"
import { root } from "./workspace.js"

export const CHANGELOG = join(root, "CHANGELOG.md")

const UNRELEASED = /^## Unreleased\n/m

const read = () => readFileSync(CHANGELOG, "utf8")

/** The text between the heading Unreleased and the next release. */
export const unreleasedEntries = () => (read().split(UNRELEASED)[1] ?? "").split(/^## /m)[0].trim()

/** The changelog with those entries under `version`, and an empty Unreleased section above them. */
export const withRelease = (version) => read().replace(UNRELEASED, `$&\n## ${version}\n`)
