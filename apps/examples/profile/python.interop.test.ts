import { execFileSync, spawnSync } from "node:child_process"
import { join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import { repository } from "../../../test-support/files.ts"
import { example, lines, workspace } from "../test/support.ts"

const python = join(repository, ".cache/python/bin/python")
const noPython = spawnSync(python, ["-c", "import google.protobuf, yt.yson"]).status !== 0

describe.skipIf(noPython)("Python's protobuf", () => {
  it("R16: loads the descriptor_set of the completed config, and decodes stored profiles with it", async () => {
    // 200 views make a varint, and so a message, that is not UTF-8.
    const views = `${"ann,échecs,1714557600\n".repeat(200)}ann,jazz,1714557660\nbob,golf,1714557661\n`
    const { ok, path, write } = workspace({ "views.csv": `user,topic,time\n${views}`, "requests.csv": "user\n" })
    const files = ["--input", "view=views.csv", "--input", "request=requests.csv", "--output", "recommendation=r.jsonl"]
    await ok("run", example("profile"), "--store", "s.db", "--create-tables", ...files)
    write(
      "completed.yson",
      await ok("spec", "show", example("profile/pipeline.yson"), "--pipeline", example("profile")),
    )

    const script = [example("profile/read_profiles.py"), path("completed.yson"), path("s.db")]
    expect(lines(execFileSync(python, script, { encoding: "utf8" })).map((line) => JSON.parse(line))).toEqual([
      {
        user: "ann",
        interests: [
          { topic: "échecs", views: "200" },
          { topic: "jazz", views: "1" },
        ],
        lastSeen: "2024-05-01T10:01:00Z",
      },
      { user: "bob", interests: [{ topic: "golf", views: "1" }], lastSeen: "2024-05-01T10:01:01Z" },
    ])
  })
})
