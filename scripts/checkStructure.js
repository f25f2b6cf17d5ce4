// Checks that imports point down and form no cycle, and that public exports have doc comments. knip looks for dead code.
import { join } from "node:path"
import { packageFolders, root, run } from "./packaging/workspace.js"
import { cycleProblems } from "./structure/cycles.js"
import { docCommentProblems } from "./structure/docComments.js"
import { folderProblems } from "./structure/folders.js"
import { layerProblems } from "./structure/layers.js"
import { importsIn } from "./structure/source.js"

/** The imports of files under these paths are not yet checked for cycles, or for the order of folders. */
const NOT_YET_CHECKED = [
  /^packages\/(core|runtime|spec|store-\w+|kafka)\//,
  /^packages\/testing\/(?!src\/internal\/yt\/)/,
]

const importProblems = (folder) => {
  const imports = importsIn(folder)
  const checked = imports.filter(({ place }) => !NOT_YET_CHECKED.some((path) => path.test(place)))
  return [...layerProblems(folder, imports), ...cycleProblems(folder, checked), ...folderProblems(folder, checked)]
}

const problems = [
  ...packageFolders("packages", "apps").flatMap(importProblems),
  ...packageFolders("packages").flatMap(docCommentProblems),
]
for (const problem of problems) console.error(problem)

run(process.execPath, [join(root, "scripts/node_modules/knip/bin/knip.js"), "--no-progress"])
if (problems.length > 0) process.exitCode = 1
