// Gives every package a new version, and makes the changelog's Unreleased entries the section of that version.
import { writeFileSync } from "node:fs"
import { CHANGELOG, unreleasedEntries, withRelease } from "./packaging/changelog.js"
import { packageFolders, readManifest, root, writeManifest } from "./packaging/workspace.js"

const refuse = (message) => {
  console.error(`error: ${message}`)
  process.exit(2)
}

const [version = ""] = process.argv.slice(2)
const current = readManifest(root).version

if (!/^(0|[1-9]\d*)(\.(0|[1-9]\d*)){2}$/.test(version))
  refuse("Give a version, as in: npm run release:version -- 1.2.3")
if (version.localeCompare(current, "en", { numeric: true }) <= 0) refuse(`The version must be above ${current}.`)
if (unreleasedEntries() === "") refuse("CHANGELOG.md has no entries under Unreleased.")

writeFileSync(CHANGELOG, withRelease(version))
for (const folder of [root, ...packageFolders("packages", "apps")]) {
  writeManifest(folder, { ...readManifest(folder), version })
}
