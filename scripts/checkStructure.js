// Checks that imports only point down, and that public exports have doc comments; and has knip look for dead code.
// Import cycles are oxlint's to find.
import { join } from "node:path"
import { packageFolders, root, run } from "./packaging/workspace.js"
import { docCommentProblems } from "./structure/docComments.js"
import { layerProblems } from "./structure/layers.js"

const problems = [
  ...packageFolders("packages", "apps").flatMap(layerProblems),
  ...packageFolders("packages").flatMap(docCommentProblems),
]
for (const problem of problems) console.error(problem)

run(process.execPath, [join(root, "scripts/node_modules/knip/bin/knip.js"), "--no-progress"])
if (problems.length > 0) process.exitCode = 1
