import { spawnSync } from "node:child_process"
import { join } from "node:path"
import { expect, it } from "@effect/vitest"
import { repository } from "../../../test-support/files.ts"

it("R13, R15: the compiler types protobuf states, and rejects each marked mistake", () => {
  const tsc = join(repository, "node_modules", "typescript", "bin", "tsc")
  const cwd = join(repository, "packages", "core", "test", "types", "protobuf")
  const { status, stdout } = spawnSync(process.execPath, [tsc, "--pretty", "false"], { cwd, encoding: "utf8" })
  expect({ status, stdout }).toEqual({ status: 0, stdout: "" })
})
