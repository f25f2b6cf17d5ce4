// Checks that imports point down and form no cycle, and that public exports have doc comments. knip looks for dead code.
import { join } from "node:path"
import { packageFolders, root, run } from "./packaging/workspace.js"
import { cycleProblems } from "./structure/cycles.js"
import { docCommentProblems } from "./structure/docComments.js"
import { folderProblems } from "./structure/folders.js"
import { layerProblems } from "./structure/layers.js"
import { importsIn } from "./structure/source.js"

const importProblems = (folder) => {
  const imports = importsIn(folder)
  return [...layerProblems(folder, imports), ...cycleProblems(folder, imports), ...folderProblems(folder, imports)]
}

const problems = [
  ...packageFolders("packages", "apps").flatMap(importProblems),
  ...packageFolders("packages").flatMap(docCommentProblems),
]
for (const problem of problems) console.error(problem)

run(process.execPath, [join(root, "scripts/node_modules/knip/bin/knip.js"), "--no-progress"])
if (problems.length > 0) process.exitCode = 1
